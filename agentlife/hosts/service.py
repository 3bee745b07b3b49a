"""Starting `agentlife serve` at login, without admin rights: one file and a few commands on each system."""

from __future__ import annotations

import getpass
import json
import os
import plistlib
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from xml.sax.saxutils import escape

from agentlife import AgentlifeError
from agentlife.hosting import clip, state_folder, write_file

_CARRIED = re.compile(
    r"""PATH | LANG | LC_ALL | TZ | DSH_HOME | AGENTLIFE_(HOME|EMBEDDINGS) | XDG_\w+_HOME
    | HF_(HOME|HUB_CACHE|ENDPOINT) | HUGGINGFACE_HUB_CACHE | PLAYWRIGHT_BROWSERS_PATH
    | (HTTPS?|ALL|NO)_PROXY | NODE_USE_ENV_PROXY | SSL_CERT_(FILE|DIR) | NODE_EXTRA_CA_CERTS""",
    re.VERBOSE | re.IGNORECASE,
)
"""The variables that say where things are and how the network is reached. No key is among them."""

_UNIT = """\
[Unit]
Description=agentlife: the page and the clock

[Service]
ExecStart={command}
Environment={environment}
Restart=on-failure
RestartSec=30

[Install]
WantedBy=default.target
"""

# A logon trigger needs admin rights unless it names the user, which only this form can do.
_TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <Triggers><LogonTrigger><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="user">
      <UserId>{user}</UserId><LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <RestartOnFailure><Interval>PT1M</Interval><Count>99</Count></RestartOnFailure>
  </Settings>
  <Actions Context="user"><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


@dataclass(frozen=True)
class Service:
    file: Path
    content: bytes
    start: list[list[str]]
    stop: list[list[str]]
    private_environment: dict[str, str] = field(default_factory=dict)
    """The variables that go into a file for the owner alone, which `serve` reads as it starts."""

    def install(self) -> None:
        """Install and start it, in place of an earlier one. If the system refuses it, nothing stays behind."""
        self.uninstall()
        write_file(self.file, self.content)
        if self.private_environment:
            write_file(_environment_file(self.file.stem), json.dumps(self.private_environment).encode())
        for command in self.start:
            if cause := _failure(command):
                self.uninstall()
                raise AgentlifeError("serve.service.refused", program=command[0], cause=cause)

    def uninstall(self) -> bool:
        _environment_file(self.file.stem).unlink(missing_ok=True)
        if not self.file.exists():
            return False
        for command in self.stop:
            _failure(command)  # It fails when the service is not running, which is as good.
        self.file.unlink()
        return True


def _failure(command: list[str]) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=60)
    except (OSError, subprocess.TimeoutExpired) as error:
        return str(error)
    return clip(done.stderr or done.stdout or str(done.returncode), 200) if done.returncode else ""


def _environment_file(name: str) -> Path:
    return state_folder() / f"{name}-environment.json"


def service_for(name: str, options: Sequence[str], platform: str = sys.platform) -> Service:
    carried = {key: value for key, value in os.environ.items() if value and _CARRIED.fullmatch(key)}
    # A Windows task has no variables of its own. Elsewhere an address with a password stays out of the service's
    # file, which the service manager shows on request, and which people keep with their dotfiles.
    private = {
        key: value
        for key, value in carried.items()
        if platform == "win32" or ("@" in value and key.upper().endswith(("_PROXY", "_ENDPOINT")))
    }
    environment = {key: value for key, value in carried.items() if key not in private}
    reading = ["--environment", str(_environment_file(name))] if private else []
    command = [sys.executable, "-P", "-m", "agentlife", "serve", *reading, "--no-open", "--quiet", *options]
    if platform == "win32":
        service = _task(name, command)
    else:
        service = (_launchd if platform == "darwin" else _systemd)(name, command, environment)
    return replace(service, private_environment=private)


def _systemd(name: str, command: list[str], environment: dict[str, str]) -> Service:
    def quoted(word: str) -> str:
        return '"' + word.translate(str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "%": "%%"})) + '"'

    unit, control = f"{name}.service", ["systemctl", "--user"]
    content = _UNIT.format(
        command=" ".join([quoted(command[0]), *(quoted(word.replace("$", "$$")) for word in command[1:])]),
        environment=" ".join(quoted(f"{variable}={value}") for variable, value in environment.items()),
    )
    return Service(
        Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "systemd" / "user" / unit,
        content.encode(),
        start=[[*control, "daemon-reload"], [*control, "enable", "--now", unit]],
        stop=[[*control, "disable", "--now", unit]],
    )


def _launchd(name: str, command: list[str], environment: dict[str, str]) -> Service:
    file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    job = {
        "Label": name,
        "ProgramArguments": command,
        "EnvironmentVariables": environment,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": 30,
        "StandardErrorPath": str(Path.home() / "Library" / "Logs" / f"{name}.log"),
    }
    domain = f"gui/{os.getuid()}"
    return Service(
        file,
        plistlib.dumps(job),
        start=[["launchctl", "bootstrap", domain, str(file)]],
        stop=[["launchctl", "bootout", domain, str(file)]],
    )


def _task(name: str, command: list[str]) -> Service:
    user = "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()]))
    file, task = state_folder() / f"{name}.xml", ["/TN", f"{name}-{getpass.getuser()}"]
    windowless = Path(command[0]).with_name("pythonw.exe")
    content = _TASK.format(
        user=escape(user),
        program=escape(str(windowless if windowless.exists() else command[0])),
        arguments=escape(subprocess.list2cmdline(command[1:])),
    )
    return Service(
        file,
        content.encode("utf-16"),
        start=[["schtasks", "/Create", "/F", *task, "/XML", str(file)], ["schtasks", "/Run", *task]],
        stop=[["schtasks", "/End", *task], ["schtasks", "/Delete", "/F", *task]],
    )
