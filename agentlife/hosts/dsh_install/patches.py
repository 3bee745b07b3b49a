"""DSH's patch lists (`cordis.patch.yml`), changed by splicing so that every other byte stays.

They may hold `!!js` tags, so they are only composed into nodes, which know their place in the text.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from agentlife import AgentlifeError
from agentlife.hosting import read_file, swap_file

BOM = "\ufeff"
_LINE_ENDS = ("\n", "\r")
_LINE_END = re.compile(r"\r\n?|\n")


def child(node: Node | None, key: str) -> Node | None:
    pairs = node.value if isinstance(node, MappingNode) else []
    return next((value for name, value in pairs if name.value == key), None)


def scalar(node: Node | None, key: str) -> str:
    found = child(node, key)
    return found.value if isinstance(found, ScalarNode) else ""


def _end(node: Node) -> int:
    """Return where a node's own text ends. A block's end mark lies beyond the comments that follow it."""
    while not isinstance(node, ScalarNode) and not node.flow_style:  # type: ignore[attr-defined]
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    return int(node.end_mark.index)


class Patches:
    """One patch list. A change is checked to parse, and reaches the file with `save`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._saved = read_file(path)
            text = (self._saved or b"").decode()
        except (OSError, UnicodeDecodeError) as error:
            raise AgentlifeError("dsh.unreadable_patches", path=path, cause=error) from error
        self._bom = BOM if text.startswith(BOM) else ""
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._take(text.removeprefix(BOM))

    @property
    def entries(self) -> list[Node]:
        return list(self._list.value) if self._list else []

    def rows(self) -> Iterator[tuple[Node, Node]]:
        """Yield each inserted row, with the entry that inserts it."""
        for entry in self.entries:
            if isinstance(rows := child(entry, "insert"), SequenceNode):
                yield from ((row, entry) for row in rows.value)

    def append(self, entry: object) -> None:
        # JSON is YAML, and fits both styles of list.
        item, text, root = json.dumps(entry, ensure_ascii=False), self._text, self._list
        if root is None:
            gap = self._newline if text and not text.endswith(_LINE_ENDS) else ""
            self._take(f"{text}{gap}- {item}{self._newline}")
        elif not root.value:
            self._splice(root.start_mark.index, root.end_mark.index, f"- {item}")
        elif root.flow_style:
            self._splice(_end(root.value[-1]), _end(root.value[-1]), f", {item}")
        else:
            at, line = root.end_mark.index, f"{' ' * root.start_mark.column}- {item}"
            self._splice(
                at, at, line + self._newline if text[:at].endswith(_LINE_ENDS) else self._newline + line
            )

    def replace(self, node: Node, value: object) -> None:
        self._splice(node.start_mark.index, _end(node), json.dumps(value, ensure_ascii=False))

    def remove_row(self, row: Node, entry: Node) -> None:
        rows = child(entry, "insert")
        assert isinstance(rows, SequenceNode) and self._list
        if len(rows.value) > 1:
            self._remove(rows, row)
        else:
            self._remove(self._list, entry)

    def save(self) -> None:
        data = (self._bom + self._text).encode()
        if data != self._saved and not swap_file(self.path, self._saved, data):
            raise AgentlifeError("dsh.patches_changed", path=self.path)
        self._saved = data

    def _remove(self, items: SequenceNode, item: Node) -> None:
        text, place = self._text, items.value.index(item)
        if len(items.value) == 1:
            self._splice(items.start_mark.index, _end(items), "[]")  # DSH does not start on an empty file.
        elif items.flow_style and place:
            self._splice(_end(items.value[place - 1]), _end(item), "")
        elif items.flow_style:
            self._splice(item.start_mark.index, items.value[1].start_mark.index, "")
        else:
            before = text[: text.rindex("-", 0, item.start_mark.index)].rstrip(" ")
            if line_end := _LINE_END.search(text, _end(item) - 1):
                self._splice(len(before), line_end.end(), "")
            else:
                self._splice(len(before.removesuffix("\n").removesuffix("\r")), len(text), "")

    def _splice(self, start: int, end: int, new: str) -> None:
        self._take(self._text[:start] + new + self._text[end:])

    def _take(self, text: str) -> None:
        try:
            root = YAML(typ="safe", pure=True).compose(text)
        except YAMLError as error:
            cause = " ".join(str(getattr(error, "problem", error)).split())
            line = getattr(getattr(error, "problem_mark", None), "line", 0) + 1
            raise AgentlifeError("dsh.unreadable_patches", path=f"{self.path}:{line}", cause=cause) from error
        if root is not None and not isinstance(root, SequenceNode):
            raise AgentlifeError("dsh.patches_not_a_list", path=self.path)
        self._text, self._list = text, root
