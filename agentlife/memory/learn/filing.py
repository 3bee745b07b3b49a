"""The one way in for a new memory: it is scored, compared with what is known, and filed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from functools import lru_cache
from typing import Unpack

from msgspec.structs import replace

from agentlife.memory.archive import copy_to_archive
from agentlife.memory.claims import (
    Slot,
    age_of,
    claims_of,
    overrules,
    repeats,
    slots,
    stamp_field,
    takes_back,
)
from agentlife.memory.line_checks import anchored_ids
from agentlife.memory.new_record import new_record
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.memory.view import MemoryView
from agentlife.store.layout import INBOX, project_path, role
from agentlife.store.records import Record
from agentlife.store.stamp import Stamp
from agentlife.text.ids import text_id
from agentlife.text.language import Language
from agentlife.text.strings import words_and_signs

_IMPORTANCE = {
    "allergy": 100,
    "name": 95,
    "birthday": 90,
    "rule": 90,
    "uses": 90,
    "diet": 85,
    "city": 80,
    "job": 80,
    "pet": 80,
    "person": 75,
    "age": 70,
    "hometown": 70,
    "likes": 55,
    "dislikes": 55,
    "plan": 50,
}
_USUAL_IMPORTANCE = 60
_NEARBY = 200
"""How many of a file's last lines are searched for the same thing in other words."""


def importance_of(finding: Finding) -> int:
    """Return a finding's importance from 1 to 100: its own or that of its claims, whichever is higher."""
    by_claim = (_IMPORTANCE.get(claim.family, 0) for claim in finding.claims)
    return max([finding.importance, *by_claim]) or _USUAL_IMPORTANCE


@lru_cache(maxsize=4096)
def _wording(text: str, language: Language) -> str:
    """Return a text as it is compared, without "the user" and the like.

    Order, negations, numbers and signs stay, so near misses stay apart.
    """
    words = Text(text)
    plain = words.replace(grammar_for(words, language).pattern("filler"), " ").plain
    singular = " ".join(re.sub(r"(?<=[a-z]{2})s$", "", word) for word in words_and_signs(plain))
    return re.sub(r"(?<!\d) | (?!\d)", "", singular)


def _says_only(text: str, claims: tuple[Claim, ...], language: Language) -> bool:
    """Return whether a line holds nothing but its claims and the words that state them."""
    grammar = grammar_for(Text(text), language)
    for value in (part for claim in claims for part in claim.value.rstrip(")").split(" (")):
        text = text.replace(value, " ")
    rest = Text(text).replace(grammar.pattern("filler"), " ").replace(grammar.pattern("stating"), " ")
    return not words_and_signs(rest.plain)


def _mentioned(memory: Record, day: str) -> Record:
    return memory.stamped(last_seen=max(memory.last_seen, memory.day, day), mentions=memory.mentions + 1)


class FilingBatch:
    """Collects new memories and what they correct, so that a whole import costs a few writes.

    Use it under the home's lock, and end with `commit`.
    """

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.language = view, view.store, view.home.language
        self._slots: dict[Slot, dict[str, Record]] = {}
        """The memories in each slot that has been looked at, this batch's included."""
        self._before: dict[str, Record] = {}
        """What the lines that change looked like before."""
        self._latest: dict[str, Record] = {}
        """The new and the changed lines, as they will be written."""
        self._by_key: dict[str, str] = {}
        """Their ids, by the ids of their texts."""
        self._replaced: dict[str, Record] = {}
        """The ids that go to the archive as corrected, each with its successor."""
        self._retired: dict[str, Record] = {}
        """By id, the lines that go to the archive with no successor."""
        self._headings: dict[str, str] = {}
        """By id, the heading of each new line that goes into a topic latest first."""
        self.overruled: list[Record] = []
        """What the new memories have replaced or overruled."""
        self.restated: set[str] = set()
        """The ids of the memories that said it already."""

    def add_learned(self, finding: Finding, turn: Record) -> Record | None:
        """Add what a rule found in a user's turn, and return the memory.

        Return None if it is unimportant or holds a secret.
        """
        home = self.view.home
        if importance_of(finding) < home.settings.learning.threshold:
            return None
        if home.mask(finding.text).kinds or "[masked" in finding.text:
            return None
        path = project_path(turn.project) if finding.about_work and turn.project else INBOX
        return self.add(finding, path, "rule", turn)

    def add(self, finding: Finding, path: str, author: str, turn: Record | None = None) -> Record | None:
        """Add a finding, and return the memory that now says it, which may be one that said it already.

        Return None if a rule's finding takes back what was never known.
        """
        new = self._new_line(finding, path, author, turn)
        duplicate, beaten = self._compare(finding, new)
        if not duplicate and author == "rule" and self._is_empty_denial(finding, beaten):
            return None
        # A live turn is the latest word even if the clock went back.
        return self._file(finding, new, duplicate, beaten, is_late=turn is not None and not turn.machine)

    def add_reflected(
        self,
        finding: Finding,
        turn: Record,
        *,
        path: str,
        heading: str,
        replaced: list[Record],
        **stamp: Unpack[Stamp],
    ) -> Record:
        """Add a line that a model wrote, in place of those that it names, and return the memory that now says it."""
        new = (
            self._new_line(finding, path, "model", turn)
            .stamped(importance=finding.importance)
            .stamped(**stamp)
        )
        new = replace(new, pinned=any(old.pinned for old in replaced))
        if role(path).area in ("topics", "projects"):
            self._headings[new.id] = heading
        # They go first, so that the new line is not taken for a duplicate of one of them.
        self._replaced |= {old.id: new for old in replaced if not old.is_by_person}
        duplicate, beaten = self._compare(finding, new)
        memory = self._file(finding, new, duplicate, beaten, is_late=True)
        outranked = [key for old in replaced for key in ([old.key] if old.is_by_person else old.overrules)]
        if outranked and not memory.typed:
            memory = memory.stamped(overrules=dict.fromkeys([*memory.overrules, *outranked]))
            self._keep(memory, duplicate, finding.claims)
        self._replaced |= {old.id: memory for old in replaced if not old.is_by_person}
        return memory

    def restate(self, memory: Record, day: str, sources: list[str]) -> None:
        """Count a mention of a memory on this day. A person's line stays as it is."""
        if not memory.typed:
            latest = self._latest.get(memory.id, memory)
            self._keep(_mentioned(latest, day).stamped(sources=sources), memory, ())

    def retire(self, memory: Record, day: str, quote: str) -> None:
        """Have a memory archived as no longer true, with nothing in its place."""
        until = max(day, memory.day)
        self._retired[memory.id] = self.view.full(memory).stamped(until=until, ending_quote=quote)

    def add_corrections(self, winners: dict[str, Record]) -> None:
        """Have these ids archived, each as corrected by its winner."""
        self._replaced |= winners

    def commit(self) -> None:
        """Write the batch.

        New lines go first, then the archive, and the old lines are removed last: a crash leaves the old fact or the
        new.
        """
        store, replaced = self.store, self._replaced
        added: dict[str, list[Record]] = defaultdict(list)
        for record in self._latest.values():
            if record.id in self._before or record.id in replaced:
                continue
            if record.id in self._headings:
                store.add_latest_first(record.path, record, self._headings[record.id])
            elif record.project and any(
                r.author == "model" and r.context for r in store.records(record.path)
            ):
                store.add_latest_first(
                    record.path, record, ""
                )  # At the end it would stand under the last heading.
            else:
                added[record.path].append(record)
        for path, records in added.items():
            store.add(path, records)
        store.change(
            (old, self._latest[record_id])
            for record_id, old in self._before.items()
            if record_id not in replaced
        )
        corrected = [replace(record, stage="vivid") for record in self._retired.values()]
        for record_id, successor in replaced.items():
            if known := self._latest.get(record_id) or self.view.get(record_id):
                until = max(successor.day, successor.last_seen, known.day)
                full = replace(self.view.full(known), stage="vivid")
                corrected.append(full.stamped(until=until, replaced_by=successor.id))
        if corrected:
            copy_to_archive(self.store, corrected, "corrected")
            old = [
                copy
                for record in corrected
                for copy in store.find(record.id)
                if copy.archive_part in ("", "faded")
            ]
            # With a person's sub-items under it, a line stays. Its copy in the archive marks it as outdated.
            staying = {
                record_id
                for path in {r.path for r in old if not r.archive_part}
                for record_id in anchored_ids(store, path)
            }
            store.remove(copy for copy in old if copy.id not in staying)

    def _new_line(self, finding: Finding, path: str, author: str, turn: Record | None) -> Record:
        draft = new_record(self.store, finding.text, finding.kind, project=role(path).project, source=turn)
        new = replace(draft, path=path).stamped(
            importance=importance_of(finding),
            author=author,
            claims=stamp_field(finding.claims),
            due=finding.due,
        )
        return new.stamped(feeling=finding.feeling) if finding.feeling else new

    def _compare(self, finding: Finding, new: Record) -> tuple[Record | None, list[Record]]:
        """Return the memory that says this already, if any, and those that it contradicts."""
        rivals = self._rivals([*finding.claims, *finding.ends], new)
        duplicate = self._find_duplicate(
            new, finding.claims, rivals, is_verbatim=new.author != "rule" or finding.importance > 0
        )
        return duplicate, [r for r in rivals if r is not duplicate and self._beats(finding, new, r)]

    def _file(
        self, finding: Finding, new: Record, duplicate: Record | None, beaten: list[Record], *, is_late: bool
    ) -> Record:
        """Put a line into the batch. One that `is_late`, as from an import, may be older than what it contradicts."""
        newer = next((rival for rival in beaten if is_late and self.is_newer(rival, new)), None)
        if duplicate and newer:
            return duplicate
        memory = self._restated(duplicate, new) if duplicate else new
        if newer:
            self._replaced[new.id] = newer
        else:
            memory = self._replace_beaten(beaten, memory)
            self.overruled += beaten
        if duplicate:
            self.restated.add(duplicate.id)
        if memory != duplicate:
            self._keep(memory, duplicate, finding.claims)
        return memory

    def _is_leaving(self, memory: Record) -> bool:
        return memory.id in self._replaced or memory.id in self._retired

    def _slots_of(self, claims: Iterable[Claim], project: str) -> list[dict[str, Record]]:
        """Return the memories, by id, in each slot of these claims."""
        wanted = [slot for claim in claims for slot in slots(claim, project, self.language)]
        for slot in wanted:
            if slot not in self._slots:
                # Archived ones too, or a mention could bring back what has since been contradicted.
                known = self.view.claims_in(slot)
                self._slots[slot] = {record.id: record for _, record in known}
        return [self._slots[slot] for slot in wanted]

    def _rivals(self, claims: list[Claim], new: Record) -> list[Record]:
        """Return the memories that these claims could repeat or contradict."""
        found: dict[str, Record] = {}
        for slot in self._slots_of(claims, new.project):
            # A plan whose day has passed is neither repeated, moved nor called off.
            for old in list(slot.values()):
                if self._is_leaving(old) or "" < old.due < new.day:
                    del slot[old.id]
            found |= slot
        return [self._latest.get(record_id, record) for record_id, record in found.items()]

    def _find_duplicate(
        self, new: Record, claims: tuple[Claim, ...], rivals: list[Record], *, is_verbatim: bool
    ) -> Record | None:
        """Return the memory that says this already, if there is one.

        `is_verbatim` marks words that were chosen, not made by rule. They may say more than their claim, and then
        only the same words repeat them.
        """
        if claims and (not is_verbatim or _says_only(new.text, claims, self.language)):
            for rival in rivals:
                known = claims_of(rival, self.language)
                if rival.due == new.due and all(
                    any(repeats(claim, other, self.language) for other in known) for claim in claims
                ):
                    return rival
        if (record_id := self._by_key.get(new.key)) and record_id not in self._replaced:
            return self._latest[record_id]
        # A project has no need of its own copy of a global line.
        same = [r for key in {new.key, text_id(new.text)} for r in self.store.by_text(key)]
        if is_verbatim:
            wording = _wording(new.text, self.language)
            nearby = (r for path in {new.path, INBOX} for r in self.store.records(path)[-_NEARBY:])
            same += [r for r in nearby if _wording(r.text, self.language) == wording and wording]
        for record in same:
            known_as = self.view.get(record.id) or record
            is_free = record.is_memory and not self._is_leaving(record)
            is_in_scope = record.project == new.project or not claims
            if role(new.path).area == role(record.path).area == "topics":
                is_in_scope = record.path == self.store.path_on_disk(new.path)  # Mum's topic is not Dad's.
            if is_free and is_in_scope and self.view.status(known_as) in ("current", "archived"):
                return next((r for r in rivals if r.id == record.id), self._latest.get(record.id, known_as))
        return None

    def _beats(self, finding: Finding, new: Record, rival: Record) -> bool:
        """Return whether a finding overrules, takes back or moves one of a rival's claims."""
        same_turn = bool(new.sources) and rival.sources == new.sources
        for old in claims_of(rival, self.language):
            if any(overrules(claim, old, self.language) for claim in finding.claims):
                return True
            ends = (end for end in finding.ends if end.value or not same_turn)
            if old.holds and any(takes_back(end, old, self.language) for end in ends):
                return True
            if finding.due and any(repeats(claim, old, self.language) for claim in finding.claims):
                return True  # The plan has moved to another day.
        return False

    def is_newer(self, rival: Record, said: Record) -> bool:
        """Return whether a rival was said after a turn or a new memory.

        A typed line has no date. It counts as newer than imported talk of over a day ago, and than any of over a week.
        """
        if rival.typed:
            is_live = any(r and r.machine for r in (said, *map(self.view.get, said.rests_on)))
            return said.at is not None and self.view.home.now() - said.at > timedelta(
                days=7 if is_live else 1
            )
        return age_of(rival)[:2] > age_of(said)[:2]

    def _is_empty_denial(self, finding: Finding, beaten: list[Record]) -> bool:
        """Return whether a finding only denies what was never believed, or is unclear about what it denies.

        "My dog died" does not say which of two.
        """
        if finding.kind == "instruction" or finding.holds or not finding.claims:
            return False
        believed = [rival for rival in beaten if rival.id not in self.view.superseded]
        return not believed or (finding.family == "pet" and len(believed) > 1)

    @staticmethod
    def _restated(duplicate: Record, new: Record) -> Record:
        """Return a memory with one more mention counted.

        A person's line, or one from the same turn, stays as it is.
        """
        if duplicate.typed or (new.sources and new.sources == duplicate.sources):
            return duplicate
        return _mentioned(duplicate, new.day)

    def _replace_beaten(self, beaten: list[Record], memory: Record) -> Record:
        """Have the beaten memories archived, and return the winner stamped with those that stay in their files.

        A person's line stays where it is, and so does one that states other things too.
        """
        beats = memory.overrules
        for old in beaten:
            if old.typed or len(claims_of(old, self.language)) > 1:
                beats.append(old.key)
            else:
                self._replaced[old.id] = memory
                beats += old.overrules
        if memory.typed or not beats:
            return memory
        return memory.stamped(overrules=dict.fromkeys(beats))

    def _keep(self, memory: Record, before: Record | None, claims: tuple[Claim, ...]) -> None:
        """Put a new or changed memory into the batch, where later findings are compared with it."""
        if before and memory.id not in self._latest:
            self._before[memory.id] = before
        self._latest[memory.id] = memory
        if memory.id not in self._replaced:
            self._by_key[memory.key] = memory.id
            for slot in self._slots_of(claims, memory.project):
                slot[memory.id] = memory
