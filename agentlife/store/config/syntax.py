"""Reading the YAML of `config.yaml` line by line, as people type it, so that a wrong line costs only itself."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field

from agentlife.store.markdown.yaml import DEPTH

GAP = re.compile(r"(?:\s|(?<!\S)#[^\r\n]*)*")
"""Blanks and comments."""
REST_OF_LINE = re.compile(r"[^\r\n]*")
BULLET = re.compile(r"-(?![-\d])[^\S\r\n]*|[*•+][^\S\r\n]+")
_BLANKS = re.compile(r"[^\S\r\n]*")
_LINE_END = re.compile(r"[^\S\r\n]*+(?:#[^\r\n]*)?(?![^\r\n])")
_MARKER = re.compile(r"(?:---|\.\.\.|```\w*)" + _LINE_END.pattern)
_QUOTED = r""""(?:[^"\\\r\n]|\\[^\r\n])*"|'(?:[^'\r\n]|'')*'|“[^”\r\n]*”|‘[^’\r\n]*’"""
# YAML would read the \n and \t of "C:\new\temp" as a line break and a tab.
_WINDOWS_PATH = r'"(?:[A-Za-z]:|~|\.\.?|%\w+%|\\\\[\w.$-]+)\\(?!\\)[^"\r\n]*"'
_TEXT = re.compile(f"(?P<path>{_WINDOWS_PATH})|{_QUOTED}")
_PLAIN = re.compile(r"(?:\S|[^\S\r\n]++(?=[^\s#]))*")
_PLAIN_IN_BRACKETS = re.compile(r"(?:[^\s,，\[\]{}:]|:(?=[^\s,\]}])|[^\S\r\n]++(?=[^\s#,，\[\]{}]))*")
# Any colon ends a plain name, but not a drive's. Within other names, YAML's own colon comes first.
_KEY = re.compile(
    rf"(?![A-Za-z]:[\\/])({_QUOTED}|[A-Za-z_.-]++"
    r"""|(?!["'\[{])(?:(?:[^\s:]|[ ]++(?!#))+(?=:\s)|(?:[^\s:：,，}]|[ ]++(?!#))+))[^\S\r\n]*[:：]"""
)


@dataclass(eq=False)
class Node:
    """A `name: value`, a list's item or a line with neither mark. The numbers are offsets in the text."""

    start: int
    key: str | None = None
    is_item: bool = False
    value_start: int = 0
    end: int = 0
    """The end of the value. The lines of a block lie beyond it."""
    text: str = ""
    opener: str = ""
    """The quote or bracket with which the value starts."""
    children: list[Node] = field(default_factory=list)
    parent: Node | None = None
    indent: str = ""
    fault: str = ""
    """The message for a value that cannot be read."""
    fault_at: int = 0

    @property
    def is_bracketed(self) -> bool:
        return self.opener in ("[", "{")

    @property
    def is_blank(self) -> bool:
        """Whether nothing follows its colon or dash on the same line."""
        return self.value_start == self.end

    @property
    def block_end(self) -> int:
        """The end of its last line, those below it included."""
        return max(self.end, self.children[-1].block_end) if self.children else self.end


class _UnreadableValue(Exception):
    """Ends the reading of one line, with the message for its fault and the offset of that."""

    def __init__(self, fault: str, at: int) -> None:
        self.fault, self.at = fault, at


def skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    """Return the offset after what the pattern matches there."""
    found = pattern.match(text, at)
    return found.end() if found else at


def comments(text: str) -> list[str]:
    """Return the comments, each with the line ends after it."""
    found = re.finditer(rf"(?<![^\s\[{{,，:])(?:{_TEXT.pattern})|(?<!\S)(?P<comment>#[^\r\n]*[\r\n]*)", text)
    return [part["comment"] for part in found if part["comment"]]


def parse(text: str) -> Node:
    """Return the file's tree. Anchors, tags and text over several lines count as faults."""
    if text.startswith("\ufeff"):
        text = "\n" + text[1:]  # The offsets must stay the same.
    root = Node(0)
    above: list[Node] = []
    at = 0
    while (start := skip(GAP, text, at)) < len(text):
        if marker := _MARKER.match(text, start):
            at = marker.end()
            continue
        node = _read_line(text, start, re.split("[\r\n]", text[at:start])[-1])
        while above and (len(above) > DEPTH or not _is_below(node, above[-1])):
            above.pop()
        node.parent = next((outer for outer in reversed(above) if _can_hold(outer, node)), root)
        node.parent.children.append(node)
        above.append(node)
        at = skip(REST_OF_LINE, text, node.end)
    is_json = len(root.children) == 1 and root.children[0].opener == "{" and root.children[0].key is None
    return root.children[0] if is_json else root


def _width(indent: str) -> int:
    return len(indent.replace("\u3000", "  ").expandtabs(4))


def _is_below(node: Node, other: Node) -> bool:
    """Return whether a line stands under an earlier one. A list's items need not be indented."""
    deeper = _width(node.indent) - _width(other.indent)
    is_heading = not other.is_item and (other.is_blank or (other.key is None and not other.indent))
    return deeper > 0 or (deeper == 0 and node.is_item and is_heading)


def _can_hold(outer: Node, node: Node) -> bool:
    """Return whether `outer` can be the line's parent. Lines below one with a value are just indented too far."""
    is_one_unmarked = any(line.key is None and not line.is_item for line in (outer, node))
    return outer.is_blank or (is_one_unmarked and not outer.is_bracketed)


def _read_line(text: str, start: int, indent: str) -> Node:
    """Return the node that starts at this offset. If it cannot be read, it has a `fault`."""
    node = Node(start, indent=indent, is_item=bool(BULLET.match(text, start)))
    try:
        at = skip(BULLET, text, start) if node.is_item else _read_key(text, node)
        node.value_start = node.end = at
        if not (_LINE_END.match(text, at) and (text[at : at + 1] != "#" or node.is_item)):
            _read_value(text, node, skip(_BLANKS, text, at), 0)
            if not _LINE_END.match(text, node.end) or (
                node.is_item and not node.opener and ": " in node.text
            ):
                raise _UnreadableValue("needs_quotes", node.end)
    except _UnreadableValue as error:
        node.children = []
        node.end = skip(REST_OF_LINE, text, start)
        # The deeper lines and the closing bracket belong to the broken value.
        while node.is_bracketed and (at := skip(GAP, text, node.end)) < len(text):
            if _width(re.split("[\r\n]", text[node.end : at])[-1]) <= _width(indent) and text[at] not in "]}":
                break
            node.end = skip(REST_OF_LINE, text, at)
        is_inside = error.at <= node.end
        node.fault, node.fault_at = (error.fault, error.at) if is_inside else ("open_bracket", start)
    return node


def _read_key(text: str, node: Node) -> int:
    """Read the node's name, if it has one. Return the offset after it."""
    if not (found := _KEY.match(text, node.start)):
        return node.start
    node.key = _unquoted(found[1], node.start) if _TEXT.fullmatch(found[1]) else found[1].strip()
    return found.end()


def _read_value(text: str, node: Node, at: int, depth: int) -> None:
    """Read the value at this offset into the node. `depth` counts the brackets around it."""
    node.value_start = at
    first = text[at : at + 1]
    if first in ("[", "{"):
        node.opener = first
        _read_bracketed(text, node, depth + 1)
    elif quoted := _TEXT.match(text, at):
        node.opener, node.end = first, quoted.end()
        node.text = quoted[0][1:-1] if quoted["path"] else _unquoted(quoted[0], at)
    elif first in tuple("\"'“‘"):
        raise _UnreadableValue("open_quote", at)
    elif first in tuple("&*!|>#"):
        raise _UnreadableValue("needs_quotes", at)
    else:
        node.end = skip(_PLAIN_IN_BRACKETS if depth else _PLAIN, text, at)
        node.text = text[at : node.end]


def _read_bracketed(text: str, node: Node, depth: int) -> None:
    """Read a `[list]` or a `{mapping}` into the node's children."""
    at = skip(GAP, text, node.value_start + 1)
    while not text.startswith("]" if node.opener == "[" else "}", at):
        child = Node(at, is_item=node.opener == "[", parent=node)
        if depth > DEPTH or at == len(text):
            raise _UnreadableValue("open_bracket", node.start)
        _read_value(text, child, at if child.is_item else skip(GAP, text, _read_key(text, child)), depth)
        node.children.append(child)
        at = skip(GAP, text, child.end)
        if text.startswith((",", "，"), at):
            at = skip(GAP, text, at + 1)
        elif at <= skip(REST_OF_LINE, text, child.end) and not text.startswith(("]", "}"), at):
            raise _UnreadableValue("open_bracket", at)
        if at == child.start:
            raise _UnreadableValue("open_bracket", at)
    node.end = at + 1


def _unquoted(quoted: str, at: int) -> str:
    if quoted[0] != '"':
        return quoted[1:-1].replace("''", "'")
    try:
        text: str = json.loads(quoted, strict=False)
        text.encode()
    except ValueError as error:
        raise _UnreadableValue("backslash", at) from error
    return text
