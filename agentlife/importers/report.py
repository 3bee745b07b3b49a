"""What became of every item. It quotes nothing that was forgotten or private."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, Literal, get_args

from agentlife.text.language import Language
from agentlife.text.strings import well_formed

What = Literal[
    "personas",
    "settings",
    "memories",
    "archived",
    "facts",
    "turns",
    "actions",
    "summaries",
    "logs",
    "diaries",
    "private_diaries",
    "dreams",
    "goals",
    "threads",
    "notes",
    "trash",
    "readings",
    "books",
    "moods",
    "mood_notes",
    "rhythm",
    "conversations",
    "rows",
    "files",
]
Fate = Literal["brought", "here", "duplicate", "forgotten", "untrusted", "left", "unreadable"]
_PLACES_SHOWN = 3


class Report:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._counts: dict[What, Counter[Fate]] = defaultdict(Counter)
        self._remarks: dict[tuple[What, Fate, str], list[str]] = defaultdict(list)
        self._advice: dict[str, None] = {}
        self.learned = 0

    def count(self, what: What, fate: Fate, where: str = "", why: str = "", /, **values: object) -> None:
        """`why` is a key under `imports.why`. With it, the item is also named."""
        self._counts[what][fate] += 1
        if why:
            reason = self.language.say(f"imports.why.{why}", **values)
            self._remarks[what, fate, well_formed(reason)].append(well_formed(where))

    def advise(self, key: str, /, **values: object) -> None:
        self._advice[well_formed(self.language.say(f"imports.advice.{key}", **values))] = None

    def _in_order(self) -> dict[str, dict[str, int]]:
        return {
            what: {fate: fates[fate] for fate in get_args(Fate) if fates[fate]}
            for what in get_args(What)
            if (fates := self._counts.get(what))
        }

    def as_data(self) -> dict[str, Any]:
        return {
            "counts": {
                what: {"found": sum(fates.values())} | fates for what, fates in self._in_order().items()
            },
            "learned": self.learned,
            "remarks": [
                {"what": what, "fate": fate, "why": why, "where": places}
                for (what, fate, why), places in self._remarks.items()
            ],
            "advice": list(self._advice),
        }

    def lines(self) -> Iterator[str]:
        say, comma = self.language.say, self.language.get("imports.comma")
        for what, fates in self._in_order().items():
            told = comma.join(say(f"imports.fate.{fate}", count=count) for fate, count in fates.items())
            yield say("imports.row", what=say(f"imports.what.{what}"), fates=told)
            for (about, _, why), places in self._remarks.items():
                if about == what:
                    named = list(dict.fromkeys(places))
                    more = len(named) - _PLACES_SHOWN
                    shown = comma.join(named[:_PLACES_SHOWN]) + say("imports.more", count=more) * (more > 0)
                    yield say("imports.remark", where=shown, why=why)
        if not self._counts:
            yield say("imports.nothing")
        if self.learned:
            yield say("imports.learned", count=self.learned)
        yield from self._advice
