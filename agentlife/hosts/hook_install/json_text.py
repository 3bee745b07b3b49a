"""Changing one value of a JSON text, so that the rest stays as it was typed, comments included."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

Keys = tuple[str | int, ...]
"""The way to a value from the top: a name in each object, an index in each list."""
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int


def _blanked(text: str) -> str:
    """Return the text with spaces in place of its comments, so that every position stays."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(r"[^\n]", " ", found[0]), text)


def parse(text: str) -> Any:
    return json.loads(_blanked(text))


def _next(plain: str, at: int) -> int:
    found = _BETWEEN_VALUES.match(plain, at)
    return found.end() if found else at


def _members(plain: str, keys: Keys) -> tuple[int, list[_Member], int]:
    """Return where an object or a list opens, its members, and where it closes."""
    opening = _member(plain, keys).value_start if keys else _next(plain, 0)
    members: list[_Member] = []
    start = _next(plain, opening + 1)
    while plain[start] not in "]}":
        key, after_key = _DECODER.raw_decode(plain, start) if plain[opening] == "{" else (len(members), start)
        value_start = _next(plain, after_key)
        members.append(_Member(key, start, value_start, _DECODER.raw_decode(plain, value_start)[1]))
        start = _next(plain, members[-1].end)
    return opening, members, start


def _member(plain: str, keys: Keys) -> _Member:
    """Return the member with this key. Of two, the hosts read the last."""
    return [member for member in _members(plain, keys[:-1])[1] if member.key == keys[-1]][-1]


def _written(value: object, text: str, depth: int) -> tuple[str, str]:
    """Return a line break with the text's own indent for this depth, and the value as it is written there."""
    found = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    indent = found[1] if found else "  "
    line_break = "\n" + indent * depth
    return line_break, json.dumps(value, indent=indent, ensure_ascii=False).replace("\n", line_break)


def put(text: str, keys: Keys, value: object) -> str:
    """Replace the value at these keys, or add it as the last of its object or list."""
    plain = _blanked(text)
    opening, members, closing = _members(plain, keys[:-1])
    line_break, written = _written(value, plain, len(keys))
    if any(member.key == keys[-1] for member in members):
        old = _member(plain, keys)
        return text[: old.value_start] + written + text[old.end :]
    added = line_break + (f"{json.dumps(keys[-1])}: " if plain[opening] == "{" else "") + written
    after_comments = len(text[:closing].rstrip())
    if members:
        end = members[-1].end
        return f"{text[:end]},{text[end:after_comments]}{added}{text[after_comments:]}"
    last_break = "" if "\n" in text[after_comments:closing] else _written(None, plain, len(keys) - 1)[0]
    return text[:after_comments] + added + last_break + text[after_comments:]


def remove(text: str, keys: Keys) -> str:
    """Take out the value at these keys, with one comma."""
    plain = _blanked(text)
    opening, members, closing = _members(plain, keys[:-1])
    member = _member(plain, keys)
    before, after = text[: member.start], text[member.end :]
    if member != members[-1]:
        comma = plain.index(",", member.end)
        after = text[member.end : comma] + text[comma + 1 :]
    elif len(members) > 1:
        comma = plain.rindex(",", 0, member.start)
        before = text[:comma] + text[comma + 1 : member.start]
    elif not (text[opening + 1 : member.start] + text[member.end : closing]).strip():
        return text[: opening + 1] + text[closing:]
    # The line break before it may be the end of a comment.
    is_break_needed = "//" in before.rstrip().rpartition("\n")[2] and not re.match(r"[ \t\r]*\n", after)
    return (before if is_break_needed else before.rstrip()) + after
