"""Reading a Markdown file as running text, such as a persona."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from agentlife.errors import Problem
from agentlife.store.layout import folded
from agentlife.store.markdown.header import read_header
from agentlife.store.markdown.outline import outline, split_lines
from agentlife.store.markdown.parse import FILE_LIMIT, undecodable

# A comment that is never closed ends with its paragraph.
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>`[^`\n]+`)|<!--(?:(?!<!--).)*?-->|(?P<unclosed><!--).*?(?=\n\s*\n|\n#|<!--|\Z)", re.DOTALL
)
_CONFLICT_MARKER = re.compile(r"(?m)^(?:[<|>]{7}(?: .*)?|={7})\n?")


def find_ignoring_case(folder: Path, name: str) -> Path | None:
    """Return the file or folder of this name in any letter case, if there is one."""
    if os.path.isfile(os.path.join(folder, name)):
        return folder / name
    wanted = folded(name)
    with suppress(OSError):
        return next((folder / n for n in os.listdir(folder) if folded(n) == wanted), None)
    return None


def read_sections(path: Path, problems: list[Problem]) -> list[tuple[str, str]]:
    """Return each section's heading and text, without header and comments. Add what is wrong to `problems`."""
    try:
        if path.stat().st_size > FILE_LIMIT:
            problems.append(Problem.of("store.too_large", path=path))
            return []
        data = path.read_bytes()
        sections, faults = _sections(str(path), data.decode("utf-8-sig"))
    except OSError as error:
        problems.append(Problem.of("store.cannot_read", path=path, cause=error.strerror))
        return []
    except UnicodeDecodeError as error:
        problems.append(undecodable(str(path), data, error))
        return []
    problems += faults
    return sections


@lru_cache(maxsize=8)
def _sections(path: str, whole: str) -> tuple[list[tuple[str, str]], list[Problem]]:
    lines = split_lines(whole)
    _, body, faults = read_header(path, lines)
    written = "\n".join(lines[body:])
    if unclosed := next((found for found in _CODE_OR_COMMENT.finditer(written) if found["unclosed"]), None):
        line = body + written.count("\n", 0, unclosed.start()) + 1
        faults = [*faults, Problem.of("persona.open_comment", path, line)]
    text = _CODE_OR_COMMENT.sub(lambda found: found["code"] or "", written)
    lines = (_CONFLICT_MARKER.sub("", text) if "<<<<<<<" in text else text).split("\n")
    headings = outline(lines).headings
    level = max(2, min((heading.level for heading in headings), default=2))
    starts = [("", 0), *((heading.text, heading.line - 1) for heading in headings if heading.level <= level)]
    sections = []
    for (heading, start), (_, stop) in zip(starts, [*starts[1:], ("", len(lines))], strict=True):
        section = re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines[start:stop])).strip()
        if section:
            sections.append((heading, section))
    is_form = "<!--" in written and all(heading and "\n" not in section for heading, section in sections)
    return [] if is_form else sections, faults  # Headings over comments alone have yet to be filled in.
