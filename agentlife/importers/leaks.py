"""What a plugin was told to forget, and the copies and quotations that it kept all the same."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from agentlife.importers.imported_data import ImportedData
from agentlife.importers.records import findings_in, record_of
from agentlife.memory.claims import stamp_field
from agentlife.memory.forget.facts import Fact
from agentlife.memory.word_patterns import word_pattern
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.text.ids import text_id

_COMMON_FROM = 20
_QUOTED_FOR = timedelta(7)


class _Secret(Struct):
    memory: Record
    when: datetime
    """When it was forgotten."""
    is_fact: bool
    """Otherwise it is the wording of a turn, which the user may well use again."""
    first_day: str = ""
    last_day: str = "9999"


class Leaks:
    def __init__(self, found: ImportedData, records: Sequence[Record], home: Home) -> None:
        self.forgotten: dict[str, tuple[datetime, list[str]]] = {}
        """By id: when, and the ids of the texts that state it."""
        self._secrets: dict[str, _Secret] = {}
        self._texts: dict[str, datetime] = {}
        for item in found.forgotten:
            record = record_of(item.entry, home, found.user_names)
            self.forgotten[record.id] = item.when, self._note(record, item.when, found, home)
        self._first_person = word_pattern(home.language, "forgetting.first_person")
        self._facts = {key: Fact(secret.memory, home.language) for key, secret in self._secrets.items()}
        stating = [(r, keys) for r in records if not r.is_memory and (keys := self._given_away_by(r))]
        self._innocent = {record.id for record in records} - {record.id for record, _ in stating}
        for record, keys in stating:
            for secret in map(self._secrets.__getitem__, keys):
                if secret.is_fact and record.speaker == "user" and record.at and record.at > secret.when:
                    secret.last_day = min(secret.last_day, record.day)  # It was said anew.
        counts = Counter(key for _, keys in stating for key in keys)
        for key, secret in self._secrets.items():
            if counts[key] > _COMMON_FROM and not secret.is_fact:
                secret.last_day = str(datetime.fromisoformat(secret.first_day).date() + timedelta(1))

    def _given_away_by(self, passage: Record) -> list[str]:
        """A mention is enough, unless the user speaks of something else. The plugin's own files stay as they are."""
        is_personal = passage.speaker != "user" or self._first_person.found_in(passage.text)
        return [
            key
            for key, fact in self._facts.items()
            if fact.stated_in(passage) or (is_personal and fact.is_brought_up_by(passage.text))
        ]

    def _note(self, record: Record, when: datetime, found: ImportedData, home: Home) -> list[str]:
        def keep(text: str, claims: str, *, is_fact: bool) -> str:
            memory = Record(
                "",
                "memory",
                text,
                key=text_id(text),
            ).stamped(claims=claims)
            days = () if is_fact else (record.day, str((when + _QUOTED_FOR).date()))
            self._secrets[memory.key] = _Secret(memory, when, is_fact, *days)
            return memory.key

        if record.is_memory:
            self._texts[record.key] = max(when, self._texts.get(record.key, when))
            words = record.text
            for name in found.user_names:  # A chat does not name the user as a memory does.
                words = words.replace(name, " ")
            keep(words, record.claims, is_fact=True)
            return [record.key]
        for words in (
            record.text,
            *(a.value for a in found.assertions if a.turn.where == record.imported_id),
        ):
            keep(home.mask(words).text, "", is_fact=False)
        return [keep(fact.text, stamp_field(fact.claims), is_fact=True) for fact in findings_in(record, home)]

    def gives_away(self, record: Record) -> bool:
        if record.id in self.forgotten or not self._secrets:
            return record.id in self.forgotten
        if record.is_memory:
            when = self._texts.get(text_id(record.text))
            return when is not None and not (record.at and record.at > when)
        if record.id in self._innocent:
            return False
        return any(self._counts(self._secrets[key], record) for key in self._given_away_by(record))

    @staticmethod
    def _counts(secret: _Secret, passage: Record) -> bool:
        if passage.speaker == "user":
            return secret.is_fact and not (passage.at and passage.at > secret.when)
        return not passage.day or secret.first_day <= passage.day < secret.last_day
