"""The one way in for a new memory: it is scored, compared with what is known, and filed."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from functools import lru_cache

from msgspec.structs import replace

from agentlife.memory import claims as claiming
from agentlife.memory.archive import shelve
from agentlife.memory.claims import Slot, claims_of
from agentlife.memory.edits import anchored, new_record
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.memory.view import MemoryView
from agentlife.store.layout import INBOX, project_path, role
from agentlife.store.records import Record
from agentlife.text.ids import text_id
from agentlife.text.language import Language
from agentlife.text.strings import words_and_signs

_IMPORTANCE = {
    "allergy": 100, "name": 95, "birthday": 90, "rule": 90, "uses": 90, "diet": 85, "city": 80, "job": 80,
    "pet": 80, "person": 75, "age": 70, "hometown": 70, "likes": 55, "dislikes": 55, "plan": 50,
}  # fmt: skip
_USUAL_IMPORTANCE = 60
_NEARBY = 200
"""How many of a file's last lines are searched for the same thing in other words."""


def importance_of(finding: Finding) -> int:
    by_claim = (_IMPORTANCE.get(claim.family, 0) for claim in finding.claims)
    return max([finding.importance, *by_claim]) or _USUAL_IMPORTANCE


@lru_cache(maxsize=4096)
def _wording(text: str, language: Language) -> str:
    """Without "the user" and the like. Order, negations, numbers and signs stay, so near misses stay apart."""
    words = Text(text)
    plain = words.replace(grammar_for(words, language).pattern("filler"), " ").plain
    singular = " ".join(re.sub(r"(?<=[a-z]{2})s$", "", word) for word in words_and_signs(plain))
    return re.sub(r"(?<!\d) | (?!\d)", "", singular)


def _says_only(text: str, claims: tuple[Claim, ...], language: Language) -> bool:
    """Whether a line holds nothing but its claims and the words that state them."""
    grammar = grammar_for(Text(text), language)
    for value in (part for claim in claims for part in claim.value.rstrip(")").split(" (")):
        text = text.replace(value, " ")
    rest = Text(text).replace(grammar.pattern("filler"), " ").replace(grammar.pattern("stating"), " ")
    return not words_and_signs(rest.plain)


class Gate:
    """Collects changes, so that a whole import costs a few writes. Use it under the home's lock."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.language = view, view.store, view.home.language
        self._slots: dict[Slot, dict[str, Record]] = {}
        self._written: dict[str, Record] = {}
        """What the lines that change looked like before."""
        self._latest: dict[str, Record] = {}
        self._by_key: dict[str, str] = {}
        self._replaced: dict[str, Record] = {}
        self.overruled: list[Record] = []
        """What the new memories have replaced or overruled."""
        self.restated: set[str] = set()
        """The ids of the memories that said it already."""

    def admit(self, finding: Finding, turn: Record, by: str) -> Record | None:
        """What the user's turn taught, if it is worth keeping."""
        home = self.view.home
        if importance_of(finding) < home.settings.learning.threshold:
            return None
        if home.mask(finding.text).kinds or "[masked" in finding.text:
            return None
        path = project_path(turn.project) if finding.about_work and turn.project else INBOX
        return self.file(finding, path, by, turn)

    def file(self, finding: Finding, path: str, by: str, turn: Record | None = None) -> Record | None:
        """The memory that now says it. None if a rule's finding takes back what was never known."""
        draft = new_record(self.store, finding.text, finding.kind, project=role(path).project, source=turn)
        claims = claiming.stamp_field(finding.claims)
        new = replace(draft, path=path).stamped(
            importance=importance_of(finding), author=by, claims=claims, due=finding.due
        )
        new = new.stamped(feeling=finding.feel) if finding.feel else new
        rivals = self._rivals([*finding.claims, *finding.ends], new)
        twin = self._twin(new, finding.claims, rivals, is_verbatim=by != "rule" or finding.importance > 0)
        beaten = [rival for rival in rivals if rival is not twin and self._beats(finding, new, rival)]
        # Only an import or the model's late reading can be older than what is known. A live turn is the
        # latest word even if the clock went back.
        is_late = turn is not None and (by == "model" or not turn.machine)
        newer = next((rival for rival in beaten if is_late and self._is_newer(rival, new)), None)
        if not twin and by == "rule" and self._is_idle_denial(finding, beaten):
            return None
        if twin and newer:
            return twin
        memory = self._restated(twin, new) if twin else new
        if newer:
            self._replaced[new.id] = newer
        else:
            memory = self._replace(beaten, memory)
            self.overruled += beaten
        if twin:
            self.restated.add(twin.id)
        if memory != twin:
            self._note(memory, twin, finding.claims)
        return memory

    def retire(self, winners: dict[str, Record]) -> None:
        """Archive these ids, each as corrected by its winner."""
        self._replaced |= winners

    def commit(self) -> None:
        """New lines first, then the archive, then the old lines: a crash leaves the old fact or the new."""
        store, gone = self.store, self._replaced
        added: dict[str, list[Record]] = defaultdict(list)
        for record in self._latest.values():
            if record.id not in self._written and record.id not in gone:
                added[record.path].append(record)
        for path, records in added.items():
            store.add(path, records)
        store.change((old, self._latest[name]) for name, old in self._written.items() if name not in gone)
        shelved = []
        for name, successor in gone.items():
            known = self._latest.get(name) or self.view.get(name)
            if known:
                until = max(successor.day, successor.last_seen, known.day)
                full = replace(self.view.full(known), stage="vivid")
                shelved.append(full.stamped(until=until, replaced_by=successor.id))
        if shelved:
            shelve(self.store, shelved, "corrected")
            old = [copy for name in gone for copy in store.find(name) if copy.shelf in ("", "faded")]
            # With a person's sub-items under it, a line stays. Its copy in the archive marks it as outdated.
            staying = {
                name for path in {r.path for r in old if not r.shelf} for name in anchored(store, path)
            }
            store.remove(copy for copy in old if copy.id not in staying)

    def _slots_of(self, claims: Iterable[Claim], project: str) -> list[dict[str, Record]]:
        slots = [slot for claim in claims for slot in claiming.slots(claim, project, self.language)]
        for slot in slots:
            if slot not in self._slots:
                # Archived ones too, or a mention could bring back what has since been contradicted.
                known = self.view.claims_in(slot)
                self._slots[slot] = {record.id: record for _, record in known}
        return [self._slots[slot] for slot in slots]

    def _rivals(self, claims: list[Claim], new: Record) -> list[Record]:
        found: dict[str, Record] = {}
        for slot in self._slots_of(claims, new.project):
            # A plan whose day has passed is neither repeated, moved nor called off.
            for name in [n for n, old in slot.items() if n in self._replaced or "" < old.due < new.day]:
                del slot[name]
            found |= slot
        return [self._latest.get(name, record) for name, record in found.items()]

    def _twin(
        self, new: Record, claims: tuple[Claim, ...], rivals: list[Record], *, is_verbatim: bool
    ) -> Record | None:
        """The memory that says this already. Words that were chosen, not made by rule, may say more than
        their claim, and only the same words repeat them."""
        if claims and (not is_verbatim or _says_only(new.text, claims, self.language)):
            for rival in rivals:
                known = claims_of(rival, self.language)
                if rival.due == new.due and all(
                    any(claiming.repeats(claim, other, self.language) for other in known) for claim in claims
                ):
                    return rival
        if (name := self._by_key.get(new.key)) and name not in self._replaced:
            return self._latest[name]
        # A project has no need of its own copy of a global line.
        same = [r for key in {new.key, text_id(new.text)} for r in self.store.by_text(key)]
        if is_verbatim:
            wording = _wording(new.text, self.language)
            nearby = (r for path in {new.path, INBOX} for r in self.store.records(path)[-_NEARBY:])
            same += [r for r in nearby if _wording(r.text, self.language) == wording and wording]
        for record in same:
            known_as = self.view.get(record.id) or record
            is_free = record.is_memory and record.id not in self._replaced
            is_in_scope = record.project == new.project or not claims
            if role(new.path).area == role(record.path).area == "topics":
                is_in_scope = record.path == self.store.spelled(new.path)  # Mum's topic is not Dad's.
            if is_free and is_in_scope and self.view.status(known_as) in ("current", "archived"):
                return next((r for r in rivals if r.id == record.id), self._latest.get(record.id, known_as))
        return None

    def _beats(self, finding: Finding, new: Record, rival: Record) -> bool:
        same_turn = bool(new.sources) and rival.sources == new.sources
        for old in claims_of(rival, self.language):
            if any(claiming.overrules(claim, old, self.language) for claim in finding.claims):
                return True
            ends = (end for end in finding.ends if end.value or not same_turn)
            if old.holds and any(claiming.takes_back(end, old, self.language) for end in ends):
                return True
            if finding.due and any(claiming.repeats(claim, old, self.language) for claim in finding.claims):
                return True  # The plan has moved to another day.
        return False

    def _is_newer(self, rival: Record, new: Record) -> bool:
        if rival.typed:
            return new.at is not None and self.view.home.now() - new.at > timedelta(days=1)
        return claiming.age_of(rival)[:2] > claiming.age_of(new)[:2]

    def _is_idle_denial(self, finding: Finding, beaten: list[Record]) -> bool:
        """A denial teaches nothing unless it was believed, and "my dog died" does not say which of two."""
        if finding.kind == "instruction" or finding.holds or not finding.claims:
            return False
        believed = [rival for rival in beaten if rival.id not in self.view.superseded]
        return not believed or (finding.family == "pet" and len(believed) > 1)

    @staticmethod
    def _restated(twin: Record, new: Record) -> Record:
        if twin.typed or (new.sources and new.sources == twin.sources):
            return twin
        seen = max(twin.last_seen, twin.day, new.day)
        return twin.stamped(last_seen=seen, mentions=twin.mentions + 1)

    def _replace(self, beaten: list[Record], memory: Record) -> Record:
        """A person's line stays where it is, and so does one that states other things too."""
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

    def _note(self, memory: Record, before: Record | None, claims: tuple[Claim, ...]) -> None:
        if before and memory.id not in self._latest:
            self._written[memory.id] = before
        self._latest[memory.id] = memory
        if memory.id not in self._replaced:
            self._by_key[memory.key] = memory.id
            for slot in self._slots_of(claims, memory.project):
                slot[memory.id] = memory
