"""Packing lines into a block that never passes its budget and that no text can close or forge."""

from __future__ import annotations

from typing import get_args

from agentlife.prompt.line import Part
from agentlife.text.language import Language
from agentlife.text.strings import one_line, without_tags

_CLOSING = "</memory>"


def as_line(text: str) -> str:
    return without_tags(" ⏎ ".join(filter(None, map(one_line, text.splitlines()))))


class Block:
    def __init__(self, budget: int, language: Language) -> None:
        self._language = language
        self._opening = f'<memory note="{language.say("prompt.note")}">'
        self._notice = language.say("prompt.left_out")
        self._parts: dict[Part, list[tuple[tuple[str, int], str]]] = {}
        self._added: list[tuple[str, Part]] = []
        self._is_short = False
        self.space_left = budget - len(self._opening) - len(_CLOSING) - 1

    def _heading(self, part: Part) -> str:
        return str(self._language.get("prompt.parts").get(part, ""))

    def _cost(self, part: Part, line: str) -> int:
        heading = "" if self._parts.get(part) else self._heading(part)
        return len(line) + 1 + (len(heading) + 1 if heading else 0)

    def add(self, key: str, part: Part, line: str, order: tuple[str, int] = ("", 0)) -> bool:
        """Take the whole line or none of it."""
        if (cost := self._cost(part, line)) > self.space_left:
            self._is_short = True
            return False
        self.space_left -= cost
        self._parts.setdefault(part, []).append((order, line))
        self._added.append((key, part))
        return True

    def close(self) -> tuple[str, list[str]]:
        """Return the text, and the keys of any lines that had to make way for the notice that some are missing."""
        dropped = []
        while self._is_short and self._added and self.space_left <= len(self._notice):
            key, part = self._added.pop()
            self.space_left += self._cost(part, self._parts[part].pop()[1])
            dropped.append(key)
        lines: list[str] = []
        for part in get_args(Part):
            if entries := sorted(self._parts.get(part, []), key=lambda entry: entry[0]):
                lines += filter(None, [self._heading(part), *(line for _, line in entries)])
        if self._is_short and self.space_left > len(self._notice):
            lines.append(self._notice)
        return "\n".join([self._opening, *lines, _CLOSING]) if lines else "", dropped
