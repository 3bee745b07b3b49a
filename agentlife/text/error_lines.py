"""The few lines of a long output that say what went wrong."""

from __future__ import annotations

import re

from agentlife.text.strings import clip

SIGNS_OF_ERROR = re.compile(
    r"(?i)error|exception|\bfail|fatal|panic|denied|refused|not found|no such|cannot|can't|could not|unable to"
    r"|timed? ?out|exceeded|undefined|invalid|missing|deadlock|错误|异常|失败|找不到|无法|拒绝|超时"
)
_FRAME = re.compile(r'(?:at |File "|raise |\[?exit (?:code|status))', re.IGNORECASE)
_MOST_LINES, _LONGEST_LINE = 3, 200
_WINDOW = 6000


def start_and_end(output: str) -> str:
    """Return the whole lines at the start and at the end of a long output."""
    if len(output) <= 2 * _WINDOW:
        return output
    return output[:_WINDOW].rpartition("\n")[0] + "\n" + output[-_WINDOW:].partition("\n")[2]


def error_lines(output: str) -> list[str]:
    """Return the first lines that speak of an error, and the last such one."""
    found = list(dict.fromkeys(filter(SIGNS_OF_ERROR.search, _lines(output))))
    return found if len(found) <= _MOST_LINES else [*found[: _MOST_LINES - 1], found[-1]]


def pasted_errors(message: str) -> list[str]:
    """Return the error lines of a message that look like a program's, and not like a person's "it fails"."""
    return [line for line in error_lines(message) if "\n" in message or ":" in line]


def telling_lines(output: str) -> list[str]:
    """Return the error lines of a failed command's output, or else its last line."""
    return error_lines(output) or _lines(output)[-1:]


def _lines(output: str) -> list[str]:
    """Return an output's lines, cut short, without the empty ones and a stack's frames."""
    lines = (clip(line, _LONGEST_LINE) for line in start_and_end(output).splitlines())
    return [line for line in lines if line and not _FRAME.match(line)]
