"""The entries of a list as the plugins read it: an entry runs on, line breaks and all, until the next one."""

from __future__ import annotations

import re

from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.outline import BULLET, HEADING

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)


def bullets(text: str) -> list[tuple[int, str, str]]:
    """Return the line number, section and text of each entry. A paragraph counts as an entry."""
    lines = _COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text).split("\n")
    found: list[tuple[int, str, list[str]]] = []
    section = ""
    is_open = False  # Whether the next line may continue the last entry.
    start = read_header("", lines)[1]
    for number, line in enumerate(lines[start:], start + 1):
        if heading := HEADING.match(line):
            section = heading[2].strip() if len(heading[1]) > 1 else ""
            is_open = False
        elif not line.strip(" \t\u3000\xa0-*_="):
            is_open = False
        elif is_open and line[0].isdigit() and not lines[found[-1][0] - 1][0].isdigit():
            found[-1][2].append(line)  # Numbered steps within an entry.
        elif (bullet := BULLET.match(line)) or not is_open:
            found.append((number, section, [line[bullet.end() if bullet else 0 :]]))
            is_open = True
        else:
            found[-1][2].append(line)
    return [(number, section, "\n".join(map(str.strip, parts))) for number, section, parts in found]
