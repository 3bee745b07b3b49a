"""What a plugin was told to forget, and the copies and quotations of it that the plugin kept all the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from msgspec import Struct

from agentlife.importers.imported_data import ImportedData
from agentlife.importers.records import findings_in, to_record
from agentlife.memory.claims import stamp_field
from agentlife.memory.forget.facts import Fact
from agentlife.search.word_patterns import word_pattern
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.text.ids import text_id

_QUOTED_FOR = timedelta(days=7)
"""For how long after a turn was forgotten its wording counts as a quotation of it."""
_COMMON_ABOVE = 20
"""A wording that more passages have is an everyday one, and counts as a quotation only on its own day."""


class _ForgottenText(Struct, kw_only=True):
    """A fact or a wording that must not be imported."""

    fact: Fact
    when: datetime
    """When it was forgotten."""
    is_fact: bool
    """False for the wording of a turn, which the user may well use again."""
    from_day: str = ""
    until_day: str = "9999"
    """The agent's mentions reveal it from `from_day` up to, but not on, this day."""

    def applies_to(self, passage: Record) -> bool:
        """Return whether a passage that mentions it reveals it, going by speaker and time."""
        if passage.speaker == "user":
            return self.is_fact and not (passage.at and passage.at > self.when)
        return not passage.day or self.from_day <= passage.day < self.until_day


class ForgottenInPlugin:
    """Tells which imported records would reveal what the plugin was told to forget."""

    def __init__(self, found: ImportedData, records: Sequence[Record], home: Home) -> None:
        self.lines: dict[str, tuple[datetime, list[str]]] = {}
        """For the id of each forgotten line: when it was forgotten, and the text ids of the facts in it."""
        self._home = home
        self._texts: dict[str, _ForgottenText] = {}
        self._memories: dict[str, datetime] = {}
        """When each memory was last forgotten, by its text id."""
        self._first_person = word_pattern(home.language, "forgetting.first_person")
        for item in found.forgotten:
            record = to_record(item.line, home, found.user_names)
            add = self._add_memory if record.is_memory else self._add_turn
            self.lines[record.id] = item.when, add(record, item.when, found)
        mentions = [(r, key) for r in records if not r.is_memory for key in self._mentioned_in(r)]
        self._harmless = {record.id for record in records} - {record.id for record, _ in mentions}
        self._narrow_days(mentions)

    def _add_memory(self, memory: Record, when: datetime, found: ImportedData) -> list[str]:
        """Note a forgotten memory, and return its text id."""
        self._memories[memory.key] = max(when, self._memories.get(memory.key, when))
        words = memory.text
        for name in found.user_names:  # A chat does not name the user as a memory does.
            words = words.replace(name, " ")
        self._add_fact(words, memory.claims, when)
        return [memory.key]

    def _add_turn(self, turn: Record, when: datetime, found: ImportedData) -> list[str]:
        """Note a forgotten turn's wording and the facts in it, and return the text ids of those facts."""
        for words in (turn.text, *(f.value for f in found.facts if f.turn.where == turn.imported_id)):
            masked = self._home.mask(words).text
            self._texts[text_id(masked)] = _ForgottenText(
                fact=self._fact(masked),
                when=when,
                is_fact=False,
                from_day=turn.day,
                until_day=str((when + _QUOTED_FOR).date()),
            )
        return [self._add_fact(f.text, stamp_field(f.claims), when) for f in findings_in(turn, self._home)]

    def _add_fact(self, text: str, claims: str, when: datetime) -> str:
        self._texts[text_id(text)] = _ForgottenText(fact=self._fact(text, claims), when=when, is_fact=True)
        return text_id(text)

    def _fact(self, text: str, claims: str = "") -> Fact:
        return Fact(Record("", "memory", text, key=text_id(text)).stamped(claims=claims), self._home.language)

    def _narrow_days(self, mentions: list[tuple[Record, str]]) -> None:
        """Stop hiding a fact once the user has said it anew, and an everyday wording after its own day."""
        counts = Counter(key for _, key in mentions)
        for passage, key in mentions:
            text = self._texts[key]
            if text.is_fact and passage.speaker == "user" and not text.applies_to(passage):
                text.until_day = min(text.until_day, passage.day)
            elif not text.is_fact and counts[key] > _COMMON_ABOVE:
                text.until_day = str(date.fromisoformat(text.from_day) + timedelta(days=1))

    def _mentioned_in(self, passage: Record) -> list[str]:
        """Return the ids of the forgotten texts that a passage states or brings up.

        Bringing one up is enough, since the plugin's own files stay as they are. It does not count where the user
        speaks of something other than themselves.
        """
        is_personal = passage.speaker != "user" or self._first_person.found_in(passage.text)
        return [
            key
            for key, text in self._texts.items()
            if text.fact.stated_in(passage) or (is_personal and text.fact.is_brought_up_by(passage.text))
        ]

    def is_revealed_by(self, record: Record) -> bool:
        """Return whether a record is a forgotten line, or repeats one."""
        if record.id in self.lines:
            return True
        if record.is_memory:
            when = self._memories.get(text_id(record.text))
            return when is not None and not (record.at and record.at > when)
        return record.id not in self._harmless and any(
            self._texts[key].applies_to(record) for key in self._mentioned_in(record)
        )
