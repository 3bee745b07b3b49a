"""Text that a host puts into the user's turn, and that the user did not write."""

from __future__ import annotations

import re

_TAGS = (
    "system-reminder|system_reminder|task-notification|command-(?:name|message|args)"
    "|local-command-(?:stdout|stderr|caveat)|bash-(?:stdout|stderr)|user-prompt-submit-hook"
    "|ide_(?:opened_file|selection|diagnostics)|(?:teammate|cross-session)-message|scheduled-task"
    "|environment_(?:context|details)|user_instructions|turn_aborted"
)
# Code comes first, so that a tag which the user shows in it stays.
_CODE_OR_INSERTION = re.compile(
    rf"(?P<code>```.*?```|`[^`\n]*`)|<(?P<tag>{_TAGS})(?: [^<>]*)?>(?:(?!<(?P=tag)[ >]).)*?</(?P=tag)>",
    re.DOTALL,
)
_NOTICE = re.compile(
    r"\s*(?:[A-Z][\w:]* hook (?:feedback|blocking error|additional context|success)\b[^\n:]*:"
    r"|\[(?i:schedule|system notification|request interrupted by user)[^\]\n]*\]"
    r"|This session is being continued from a previous conversation)"
)


def without_host_text(message: str) -> str:
    """Return the user's part of a message, which is empty if all of it is the host's."""
    if "</" in message:
        message = _CODE_OR_INSERTION.sub(lambda found: found["code"] or "", message)
    return "" if _NOTICE.match(message) else message.strip()
