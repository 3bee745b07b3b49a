"""Forgetting on request: finding what is meant, deciding what goes with it, and letting the model look for more."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.archive import shelve
from agentlife.memory.edits import new_record
from agentlife.memory.forget import proposals
from agentlife.memory.forget.decisions import Decision, entries_for
from agentlife.memory.forget.facts import EPISODE, TALK
from agentlife.memory.forget.judge import Judge
from agentlife.memory.forget.queue import Job, JudgeQueue
from agentlife.memory.forget.requests import latest_episode, points_back
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.forget.trash import Trash
from agentlife.memory.log import said_lately
from agentlife.memory.recall import NoMatch, has_phrase, holding, resolve
from agentlife.memory.view import MemoryView
from agentlife.store.records import Record
from agentlife.text.strings import clip

_MOST_TALK = 20
"""Words that more messages hold than this are too common to mean one thing."""
_JOBS_A_TICK = 3
_STRAIGHT_AFTER = timedelta(hours=1)


class Forgetting:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self.trash = Trash(view)
        self._queue = JudgeQueue(view.store)

    # Deciding. Nothing is written.

    def decide(
        self,
        target: str,
        project: str,
        session: str = "",
        *,
        also_trash: bool = False,
        also_talk: bool = True,
    ) -> Decision:
        """Work out by rule what goes: a memory, a passage, the talk that holds some words, or the latest episode."""
        if target.strip() and points_back(target, self.home.language):
            decision = self.about_episode(said_lately(self.store, project, session or None))
        else:
            decision = self._about_words(target.strip(), project, also_trash, also_talk)
        decision.session = session
        return self.with_plain_statements(decision)

    def _about_words(self, target: str, project: str, also_trash: bool, also_talk: bool) -> Decision:
        try:
            return self.about(resolve(self.view, target, project))
        except NoMatch as nothing:
            try:
                return self.about(
                    resolve(self.view, target, project, self.trash.contents() if also_trash else [])
                )
            except NoMatch:
                if also_talk and (turns := holding(self.view, target, project or None, {"turn"})):
                    return self._about_talk(target, turns)
                raise nothing from None

    def about(self, record: Record) -> Decision:
        return Decision(record, [memory for memory in self.store.citing(record.id) if memory.is_memory])

    def _about_talk(self, words: str, turns: list[Record]) -> Decision:
        if len(turns) > _MOST_TALK:
            raise AgentlifeError("forgetting.too_much_talk", target=clip(words, 60), count=_MOST_TALK)
        decision = Decision(self._stand_in(words, turns))
        for turn in turns:
            decision.add(
                turn, (at for at, text in enumerate(split_sentences(turn.text)) if has_phrase(text, words))
            )
        return decision

    def about_episode(self, said: list[Record], subject: Record | None = None) -> Decision:
        """What "forget that" means after these messages. `subject` is what has just been forgotten for it, if any."""
        if not (episode := latest_episode(self.view, said)):
            raise AgentlifeError("forgetting.nothing_said")
        if not (shown := [turn for turn in episode if self.view.status(turn) != "forgotten"]):
            entry = self.store.tombstones.dead.get(episode[-1].id)
            subject = subject or (self.view.get(entry.with_subject or entry.hides[0]) if entry else None)
        words = " ".join(clip(turn.text, 200) for turn in shown)
        decision = Decision(subject or self._stand_in(words or "…", shown, EPISODE))
        for turn in shown:
            decision.add(turn, range(len(split_sentences(turn.text))))
            decision.parts += self.view.learned_from(turn)
        return decision

    def _stand_in(self, words: str, turns: list[Record], form: str = "") -> Record:
        """A line for the trash that stands for some talk, so that it is listed and restored like a memory."""
        projects = {turn.project for turn in turns}
        project = projects.pop() if len(projects) == 1 else ""
        draft = new_record(
            self.store, self.home.mask(words).text, "memory", project=project, author=TALK, form=form
        )
        return replace(draft, shelf="trash")

    def with_plain_statements(self, decision: Decision) -> Decision:
        facts = proposals.facts_of(self.view, decision)
        for fact in facts:
            found = list(proposals.search_for(self.view, fact))
            proposals.add_plain_statements(self.view, decision, [fact], found)
            proposals.add_echoes(self.view, decision, fact, found)
        proposals.add_unindexed(self.view, decision, facts)
        return decision

    def ask_model(
        self, models: Models, decision: Decision, job: Job | None = None, again: Sequence[Record] = ()
    ) -> bool:
        """Add what the model judges to give the fact away. Return False if there is no model, or it failed.

        `again` is hidden already, and judged for the sentences that state it.
        """
        facts = proposals.facts_of(self.view, decision)
        if not (facts and models.available("forget")):
            return not facts
        judge = Judge(self.view, models, decision, facts, self._may_go(job))
        if job and job.passages:
            return judge.judge(list(filter(None, map(self.view.get, job.passages))))
        names = (name for entry in self.entries(decision) for name in entry.hides)
        return judge.search_and_judge(list(filter(None, map(self.view.get, names))), again)

    def _may_go(self, job: Job | None) -> Callable[[Record], bool]:
        entry = self.store.tombstones.asked.get(job.subject) if job else None
        if not (job and entry):
            return self._is_shown
        return partial(self._may_go_later, job, entry)

    def _is_shown(self, record: Record) -> bool:
        return self.view.status(record) != "forgotten"

    def _may_go_later(self, job: Job, entry: Record, record: Record) -> bool:
        """What was said, typed or restored since the forgetting stays."""
        if not (entry.at and self._is_shown(record)) or self.store.tombstones.was_restored_alone(record.id):
            return False
        if record.time and record.at:
            return record.id in job.passages or (record.at <= entry.at and record.last_seen <= entry.day)
        return "" < record.day < entry.day or self.home.now() - entry.at < _STRAIGHT_AFTER

    def entries(self, decision: Decision) -> list[Record]:
        """The tombstone entries about its subject: those in force, and those that it would add."""
        tombstones, name = self.store.tombstones, decision.subject.id
        written = [e for s in (name, *tombstones.along_with(name)) for e in tombstones.by_subject.get(s, ())]
        return written + entries_for(self.view, decision, self.home.now())

    # Writing

    def carry_out(self, decision: Decision) -> None:
        subject = decision.subject
        with self.home.locked():
            if subject.shelf == "trash" and not self.store.find(subject.id):
                shelve(self.store, [subject], "trash", forgotten_at=subject.time)
            if entries := entries_for(self.view, decision, self.home.now()):
                self.trash.put(entries)

    def forget(self, decision: Decision) -> None:
        """Carry it out, and leave it for the model to look at."""
        with self.home.locked():
            self.carry_out(decision)
            if decision.subject.is_memory:
                self._queue.add(Job(decision.subject.id))

    def judge_waiting(self, models: Models, subject: str = "") -> int | None:
        """Have the model judge the oldest jobs, or this subject's. Return how much more went; None if it failed."""
        count = 0
        for job in [job for job in self._queue.jobs() if subject in ("", job.subject)][:_JOBS_A_TICK]:
            if (found := self._judge(models, job)) is None:
                return None
            count += found
        return count

    def _judge(self, models: Models, job: Job) -> int | None:
        if not (subject := self._still_forgotten(job.subject)):
            self._queue.remove(job)
            return 0
        is_done = self.ask_model(models, decision := Decision(subject), job)
        with self.home.locked():
            self.store.refresh()
            if not self._still_forgotten(job.subject):  # Restored while the model judged.
                return 0
            self.carry_out(decision)
            self._queue.remove(job)
            if not is_done:
                self._queue.add(job)  # At the back, so that one bad job holds up no other.
        return len(decision.proposed) if is_done else None

    def _still_forgotten(self, name: str) -> Record | None:
        record = self.view.get(name) if name in self.store.tombstones.asked else None
        return record if record and self.view.is_dead(name) and not self.view.was_said_anew(record) else None
