"""Desktop notifications, and what they share with webhooks. The text is always passed as data, never as code."""

from __future__ import annotations

import html
import os
import shutil
import subprocess
import sys

from agentlife.errors import AgentlifeError

TIMEOUT = 15
"""How long a channel may take, in seconds."""
_POWERSHELL_TOAST = r"""
$ErrorActionPreference = 'Stop'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$toast = $manager::GetTemplateContent([Windows.UI.Notifications.ToastTemplateType]::ToastText02)
$lines = $toast.GetElementsByTagName('text')
$lines.Item(0).InnerText = $env:AGENTLIFE_TITLE
$lines.Item(1).InnerText = $env:AGENTLIFE_TEXT
$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'
$manager::CreateToastNotifier($app).Show([Windows.UI.Notifications.ToastNotification]::new($toast))
"""
_APPLESCRIPT = [
    "on run words_",
    "display notification (item 2 of words_) with title (item 1 of words_)",
    "end run",
]


class UncertainDelivery(AgentlifeError):
    """A channel failed in such a way that the message may still have arrived."""


def desktop_command(platform: str, title: str, text: str) -> list[str]:
    """Return the command that shows a notification. On Windows it reads both texts from the environment."""
    if platform == "win32":
        # Windows shows toasts only for a registered program, which PowerShell is.
        return [
            "powershell",
            "-NoProfile",
            "-NonInteractive",
            "-Command",
            "; ".join(_POWERSHELL_TOAST.strip().split("\n")),
        ]
    if platform == "darwin":
        return ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), "--", title, text]
    # The body may be read as markup, and notify-send reads backslashes in it.
    body = html.escape(text, quote=False).replace("\\", "\\\\")
    return ["notify-send", "--app-name=agentlife", "--", title, body]


def to_desktop(title: str, text: str) -> None:
    """Show a notification on this machine."""
    title, text = title.replace("\0", ""), text.replace("\0", "")
    program, *arguments = desktop_command(sys.platform, title, text)
    if not (found := shutil.which(program)):
        raise AgentlifeError("reminders.no_program", program=program)
    try:
        subprocess.run(
            [found, *arguments],
            env=os.environ | {"AGENTLIFE_TITLE": title, "AGENTLIFE_TEXT": text},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired as error:
        raise UncertainDelivery("reminders.no_answer", channel=program) from error
    except (subprocess.CalledProcessError, OSError) as error:
        raise AgentlifeError("reminders.desktop_failed", program=program) from error
