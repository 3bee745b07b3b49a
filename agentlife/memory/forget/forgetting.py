"""Forgetting on request: finding what is meant, deciding what goes with it, and letting the model look for more."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.archive import copy_to_archive
from agentlife.memory.forget import proposals
from agentlife.memory.forget.decisions import Decision, entries_for
from agentlife.memory.forget.facts import EPISODE, TALK
from agentlife.memory.forget.judge import Judge
from agentlife.memory.forget.judge_queue import JudgeJob, JudgeQueue
from agentlife.memory.forget.requests import latest_episode, points_back
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.forget.trash import Trash
from agentlife.memory.log import recent_messages
from agentlife.memory.new_record import new_record
from agentlife.memory.recall import NoMatch, has_phrase, records_with_words, resolve
from agentlife.memory.view import MemoryView
from agentlife.store.records import Record
from agentlife.text.strings import clip

_MOST_MESSAGES = 20
"""Words that more messages hold than this are too common to mean one thing."""
_JOBS_PER_TICK = 3


class Forgetting:
    """Decides what a request to forget covers, and carries that out."""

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
        """Work out by rule what goes: a memory, a passage, the talk that holds some words, or the latest episode.

        `target` has no space around it. `also_trash` and `also_talk` say where else to look if no memory matches.
        """
        if target and points_back(target, self.home.language):
            decision = self.about_episode(recent_messages(self.store, project, session or None))
        else:
            decision = self._about_words(target, project, also_trash, also_talk)
        decision.session = session
        return self.with_plain_statements(decision)

    def _about_words(self, target: str, project: str, also_trash: bool, also_talk: bool) -> Decision:
        """Start a decision about the record that these words name, or else about the talk that holds them."""
        try:
            return self.about(resolve(self.view, target, project))
        except NoMatch:
            if also_trash:
                with suppress(NoMatch):
                    return self.about(resolve(self.view, target, project, self.trash.contents()))
            if also_talk and (turns := records_with_words(self.view, target, project or None, {"turn"})):
                return self._about_talk(target, turns)
            raise

    def about(self, record: Record) -> Decision:
        """Start a decision about a record, with the memories that were made from it."""
        return Decision(record, [memory for memory in self.store.citing(record.id) if memory.is_memory])

    def _about_talk(self, words: str, turns: list[Record]) -> Decision:
        """Start a decision about these turns, and mark their sentences that hold the words."""
        if len(turns) > _MOST_MESSAGES:
            raise AgentlifeError("forgetting.too_much_talk", target=clip(words, 60), count=_MOST_MESSAGES)
        decision = Decision(self._placeholder(words, turns))
        for turn in turns:
            sentences = enumerate(split_sentences(turn.text))
            decision.add(turn, (at for at, text in sentences if has_phrase(text, words)))
        return decision

    def about_episode(self, said: list[Record], subject: Record | None = None) -> Decision:
        """Start a decision about what "forget that" means after these messages.

        `subject` is what has just been forgotten for the same request, if anything.
        """
        if not (episode := latest_episode(self.view, said)):
            raise AgentlifeError("forgetting.nothing_said")
        return self.about_turns(episode, subject)

    def about_turns(self, episode: list[Record], subject: Record | None = None) -> Decision:
        """Start a decision about these turns and all that they taught, as part of `subject` if there is one."""
        if not (shown := [turn for turn in episode if self.view.status(turn) != "forgotten"]):
            entry = self.store.tombstones.forgotten.get(episode[-1].id)
            subject = subject or (self.view.get(entry.with_subject or entry.hides[0]) if entry else None)
        words = " ".join(clip(turn.text, 200) for turn in shown)
        decision = Decision(subject or self._placeholder(words or "…", shown, EPISODE))
        for turn in shown:
            decision.add_whole(turn)
            decision.parts += self.view.learned_from(turn)
        return decision

    def _placeholder(self, words: str, turns: list[Record], form: str = "") -> Record:
        """Make a line for the trash that stands for some talk, so that it is listed and restored like a memory."""
        projects = {turn.project for turn in turns}
        project = projects.pop() if len(projects) == 1 else ""
        draft = new_record(
            self.store, self.home.mask(words).text, "memory", project=project, author=TALK, form=form
        )
        return replace(draft, archive_part="trash")

    def with_plain_statements(self, decision: Decision) -> Decision:
        """Add to a decision all that the rules find to give its facts away, and return it."""
        facts = proposals.facts_of(self.view, decision)
        for fact in facts:
            found = list(proposals.search_for(self.view, fact))
            proposals.add_plain_statements(self.view, decision, [fact], found)
            proposals.add_repeats(self.view, decision, fact, found)
        proposals.add_unindexed(self.view, decision, facts)
        return decision

    def ask_model(
        self, models: Models, decision: Decision, job: JudgeJob | None = None, again: Sequence[Record] = ()
    ) -> bool:
        """Add what the model judges to give the fact away. Return False if there is no model, or it failed.

        `again` is hidden already, and judged for the sentences that state it.
        """
        facts = proposals.facts_of(self.view, decision)
        if not (facts and models.available("forget")):
            return not facts
        judge = Judge(self.view, models, decision, facts, job)
        if job and job.passages:
            return judge.judge(list(filter(None, map(self.view.get, job.passages))))
        hidden_ids = (record_id for entry in self.entries(decision) for record_id in entry.hides)
        return judge.search_and_judge(list(filter(None, map(self.view.get, hidden_ids))), again)

    def entries(self, decision: Decision) -> list[Record]:
        """Return the tombstone entries about a decision's subject: those in force, and those that it would add."""
        tombstones = self.store.tombstones
        subjects = [decision.subject.id, *tombstones.along_with(decision.subject.id)]
        written = [entry for subject in subjects for entry in tombstones.by_subject.get(subject, ())]
        return written + entries_for(self.view, decision, self.home.now())

    # Writing

    def carry_out(self, decision: Decision) -> None:
        """Write a decision's tombstone entries, and move its lines to the trash."""
        subject = decision.subject
        with self.home.locked():
            # A new placeholder for talk.
            if subject.archive_part == "trash" and not self.store.find(subject.id):
                copy_to_archive(self.store, [subject], "trash", forgotten_at=subject.time)
            if entries := entries_for(self.view, decision, self.home.now()):
                self.trash.put(entries)

    def forget(self, decision: Decision) -> None:
        """Carry a decision out, and queue its subject for the model to judge."""
        with self.home.locked():
            self.carry_out(decision)
            if decision.subject.is_memory:
                self._queue.add(JudgeJob(decision.subject.id))

    def judge_waiting(self, models: Models, subject: str = "") -> int | None:
        """Have the model judge the oldest jobs, or this subject's. Return how much more went; None if it failed."""
        count = 0
        for job in [job for job in self._queue.jobs() if subject in ("", job.subject)][:_JOBS_PER_TICK]:
            if (found := self._judge(models, job)) is None:
                return None
            count += found
        return count

    def _judge(self, models: Models, job: JudgeJob) -> int | None:
        """Do one job of the queue. Return how many records the model picked, or None if it failed."""
        if not (subject := self._still_forgotten(job.subject)):
            self._queue.remove(job)
            return 0
        decision = Decision(subject)
        is_done = self.ask_model(models, decision, job)
        with self.home.locked():
            self.store.refresh()
            if not self._still_forgotten(job.subject):  # Restored while the model judged.
                return 0
            self.carry_out(decision)
            self._queue.remove(job)
            if not is_done:
                self._queue.add(job)  # At the back, so that one bad job holds up no other.
        return len(decision.proposed) if is_done else None

    def _still_forgotten(self, record_id: str) -> Record | None:
        """Return the subject with this id, unless it has been restored or said again since."""
        record = self.view.get(record_id) if record_id in self.store.tombstones.asked else None
        is_forgotten = record and self.view.is_forgotten(record_id) and not self.view.was_said_anew(record)
        return record if is_forgotten else None
