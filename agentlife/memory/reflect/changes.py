"""Carrying out the checked operations of one answer."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.memory.forget.proposals import facts_of
from agentlife.memory.learn.filing import FilingBatch
from agentlife.memory.reflect.checks import (
    Evidence,
    Refused,
    check_command,
    check_text,
    evidence_for,
    targets_of,
    with_checked_text,
)
from agentlife.memory.reflect.cues import write_cues
from agentlife.memory.reflect.lines import day_in, finding_of, form_of, found_line, place_of, project_of
from agentlife.memory.reflect.operations import Operation
from agentlife.memory.reflect.request import Request, needs_successor
from agentlife.memory.reflect.stretches import Stretch, time_of
from agentlife.store.layout import REFLECTED
from agentlife.store.records import Record
from agentlife.store.stamp import COMMAND
from agentlife.store.store import Store
from agentlife.text.ids import derived_id, text_id

MOST_RETIRED = 6
"""An answer that would take more memories than this out of use is more likely wrong than right."""
_RETIRING = ("update", "merge", "retire", "forget")
_MOST_SOURCES = 12
_STRONGEST_FEELING = 3


class FollowUp(NamedTuple):
    """Something to ask about later."""

    text: str
    due: str
    project: str
    sources: list[Record]
    quote: str


@dataclass
class Reflection:
    """What came of reading one stretch. The features take their part from it."""

    stretch: Stretch
    turns_read: int = 0
    """0 if the stretch has to be read again."""
    changed: list[str] = field(default_factory=list)
    """The ids of the memories that were added, retired or forgotten."""
    follow_ups: list[FollowUp] = field(default_factory=list)
    closed: list[str] = field(default_factory=list)
    """The ids of the follow-ups that are settled."""
    feeling: int = 0
    """How the conversation felt, from -3 to 3."""
    emotion: str = ""
    skipped: list[str] = field(default_factory=list)
    """The ids of the turns that say nothing true of the user, such as a paste or a joke."""
    held_back: list[str] = field(default_factory=list)
    """The ids of the memories that stay because too many were to go."""
    refused: int = 0
    """How many operations failed a check."""


def mark_as_read(store: Store, stretch: Stretch, skipped: list[str]) -> None:
    """Write down for every machine that a stretch has been read. The entry holds ids, and no words."""
    ids, day = [turn.id for turn in stretch.turns], stretch.first.day
    entry = Record(derived_id("read", *ids), "reflected", "read", day=day)
    store.add(f"{REFLECTED}/{day[:7]}.md", [entry.stamped(read_turns=ids, skipped_turns=skipped)])


class Changes:
    """Applies one answer. Use it under the home's lock."""

    def __init__(self, request: Request) -> None:
        self._request, self.view, self.store = request, request.view, request.view.store
        self._batch = FilingBatch(self.view)
        self._reflection = Reflection(request.stretch)
        self._cues: list[tuple[Record, list[str]]] = []
        self._plans: dict[str, Record] = {}
        """The dated lines of this answer, by the turn that each came from."""
        self._used: set[str] = set()
        """The ids that an operation has already replaced or retired."""

    def apply(self, operations: list[Operation]) -> Reflection:
        """Carry out each operation that passes its checks, and return what came of them."""
        self._hold_back_if_many(operations)
        # Forgetting comes first, so that nothing is learned from what it hides.
        steps: dict[str, Callable[[Operation], None]] = {
            "forget": self._forget,
            "retire": self._retire,
            "update": self._write_line,
            "merge": self._write_line,
            "add": self._write_line,
            "confirm": self._confirm,
            "follow_up": self._follow_up,
            "close": self._close,
            "skip": self._skip,
        }
        for name, step in steps.items():
            self._run(step, [operation for operation in operations if operation.op == name])
        self._batch.commit()
        write_cues(self.view, (pair for pair in self._cues if self.view.status(pair[0]) == "current"))
        self._run(self._summarise, [operation for operation in operations if operation.op == "summary"][:1])
        self._reflection.refused += sum(operation.op not in (*steps, "summary") for operation in operations)
        return self._reflection

    def _run(self, step: Callable[[Operation], None], operations: list[Operation]) -> None:
        for operation in operations:
            try:
                step(operation)
            except Refused:
                self._reflection.refused += 1

    def _hold_back_if_many(self, operations: list[Operation]) -> None:
        """Note the older memories that this answer would retire, if they are too many. Its new lines still go in."""
        shown = self._request.memories
        named = (shown[name] for op in operations if op.op in _RETIRING for name in op.ids if name in shown)
        older = list(dict.fromkeys(r.id for r in named if not self._request.was_learned_here(r)))
        if len(older) > MOST_RETIRED:
            self._reflection.held_back = older

    def _evidence(self, operation: Operation, *, users_own: bool = True) -> Evidence:
        return self._unless_forgotten(evidence_for(operation, self._request, users_own=users_own))

    def _unless_forgotten(self, evidence: Evidence) -> Evidence:
        if any(self.view.status(turn) == "forgotten" for turn in evidence.turns):
            raise Refused
        return evidence

    def _targets(self, operation: Operation) -> list[Record]:
        """Return the memories that an operation names, as they stand now, less those that must stay as they are."""
        shown = targets_of(operation, self._request.memories)
        unchanged = (now for old in shown if (now := self.view.get(old.id)) and now.key == old.key)
        staying = self._used.union(self._reflection.held_back)
        return [memory for memory in self.view.current(unchanged) if memory.id not in staying]

    # Memories

    def _write_line(self, operation: Operation) -> None:
        """Add a line, in place of those that the operation names."""
        request = self._request
        targets = self._targets(operation) if operation.op != "add" else []
        form = form_of(operation, targets, request.project)
        evidence = with_checked_text(
            operation.text, self._evidence(operation, users_own=not form), targets, request
        )
        turn = self._unless_forgotten(evidence).turns[-1]
        if form:
            if form == COMMAND:
                check_command(operation.text, evidence, request)
            # What the agent found never takes the place of what the user said.
            project, targets = request.project, [old for old in targets if old.form and not old.typed]
            finding = found_line(operation, form, turn.day, self.view.home.language)
        else:
            project = project_of(operation, targets, request.project)
            # One project's exception must not end what holds everywhere else.
            targets = [old for old in targets if old.project or not project or request.was_learned_here(old)]
            finding = finding_of(operation, targets, turn.day)
        if finding.importance < self.view.home.settings.learning.threshold and not targets:
            return
        if self._was_forgotten_since(finding.text, turn):
            raise Refused
        path, heading = place_of(self.view, operation, finding, targets, project)
        newer = next((old for old in targets if self._batch.is_newer(old, request.stretch.last)), None)
        same = [old for old in targets if old.key == text_id(finding.text, project)]
        replaced = [] if newer else [old for old in targets if old not in same]
        merged = [name for old in replaced for name in old.sources] if operation.op == "merge" else []
        memory = self._batch.add_reflected(
            finding,
            turn,
            path=path,
            heading=heading,
            replaced=replaced,
            sources=list(dict.fromkeys([*merged, *(turn.id for turn in evidence.turns)]))[-_MOST_SOURCES:],
            quote=evidence.quote,
            form=form,
        )
        if newer and not self.view.get(memory.id):  # Old talk that is read late only adds to the history.
            self._batch.add_corrections({memory.id: newer})
        self._used.update(old.id for old in replaced)
        if memory.id not in self._batch.restated:
            self._reflection.changed.append(memory.id)
        self._reflection.changed += [old.id for old in replaced if not old.is_by_person]
        self._cues += [(memory, operation.cues)] if operation.cues else []
        if finding.due and not form:
            self._plans[turn.id] = memory

    def _was_forgotten_since(self, text: str, turn: Record) -> bool:
        """Return whether the user has asked, since this turn, to forget something that a new line tells."""
        entries = self.store.tombstones.asked.items()
        since = (self.view.get(subject) for subject, entry in entries if time_of(entry) >= time_of(turn))
        facts = (fact for subject in filter(None, since) for fact in facts_of(self.view, Decision(subject)))
        return any(fact.is_brought_up_by(text) for fact in facts)

    def _retire(self, operation: Operation) -> None:
        """Send lines to the archive, with nothing in their place."""
        targets, last = self._targets(operation), self._request.stretch.last
        evidence = self._evidence(operation, users_own=not all(old.form for old in targets))
        for old in targets:
            if needs_successor(old):
                raise Refused
            if not self._batch.is_newer(old, last):
                self._batch.retire(old, evidence.turns[-1].day, evidence.quote)
                self._used.add(old.id)
                self._reflection.changed.append(old.id)

    def _confirm(self, operation: Operation) -> None:
        """Count another mention of lines that still hold, and tie the turns to them."""
        targets = self._targets(operation)
        turns = self._evidence(operation, users_own=not all(memory.form for memory in targets)).turns
        for memory in targets:
            sources = list(dict.fromkeys([*memory.sources, *(turn.id for turn in turns)]))
            if not self._request.was_learned_here(memory):
                self._batch.restate(memory, turns[-1].day, sources[:1] + sources[1:][1 - _MOST_SOURCES :])
            self._cues += [(memory, operation.cues)] if operation.cues else []

    def _forget(self, operation: Operation) -> None:
        """Move the cited talk and the named memories to the trash."""
        turns, last = self._evidence(operation).turns, self._request.stretch.last
        memories = [memory for memory in self._targets(operation) if not self._batch.is_newer(memory, last)]
        forgetting = Forgetting(self.view)
        decision = forgetting.about_turns(turns, memories[0] if memories else None)
        decision.parts += memories[1:]
        decision.session = turns[-1].session
        forgetting.forget(forgetting.with_plain_statements(decision))
        self._reflection.changed += [decision.subject.id, *(part.id for part in decision.parts)]

    # The rest

    def _follow_up(self, operation: Operation) -> None:
        evidence = self._evidence(operation, users_own=False)
        evidence = self._unless_forgotten(with_checked_text(operation.text, evidence, [], self._request))
        # Made from its plan, it goes when the plan changes, and no block carries both.
        plans = [self._plans[turn.id] for turn in evidence.turns if turn.id in self._plans]
        self._reflection.follow_ups.append(
            FollowUp(
                operation.text,
                day_in(operation.until, evidence.turns[-1].day),
                project_of(operation, [], self._request.project),
                plans[:1] or evidence.turns,
                evidence.quote,
            )
        )

    def _close(self, operation: Operation) -> None:
        self._evidence(operation, users_own=False)
        self._reflection.closed += [goal.id for goal in targets_of(operation, self._request.follow_ups)]

    def _skip(self, operation: Operation) -> None:
        exchanges = (self._request.exchanges.get(number, []) for number in operation.turns)
        self._reflection.skipped += [turn.id for exchange in exchanges for turn in exchange]

    def _summarise(self, operation: Operation) -> None:
        """Log the summary, unless some of the talk has just been forgotten: it might tell of that."""
        request, reflection = self._request, self._reflection
        if abs(operation.feeling) <= _STRONGEST_FEELING:
            reflection.feeling, reflection.emotion = round(operation.feeling), operation.emotion.lower()
        if any(self.view.status(record) == "forgotten" for record in request.shown):
            return
        check_text(operation.text, request.shown, request)
        last = request.turns[-1]
        summary = Record(
            derived_id("summary", last.id),
            "summary",
            operation.text,
            day=last.day,
            time=last.time,
            project=last.project,
            session=last.session,
        ).stamped(author="model", sources=[turn.id for turn in request.turns])
        feeling = reflection.feeling * 100 // _STRONGEST_FEELING
        self.store.add(last.path, [summary.stamped(feeling=feeling) if feeling else summary])
