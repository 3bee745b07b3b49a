"""Checking each new exchange after a forgetting.

Only two kinds of later talk are hidden: the request to forget, and a reply that repeats the fact in a conversation
that had it.
"""

from __future__ import annotations

from datetime import datetime, timedelta

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.decisions import Decision
from agentlife.memory.forget.facts import Fact
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.memory.forget.judge_queue import JudgeJob, JudgeQueue
from agentlife.memory.forget.proposals import facts_of
from agentlife.memory.forget.requests import is_bare_request, is_request
from agentlife.memory.forget.sentences import split_sentences
from agentlife.memory.log import recent_messages
from agentlife.memory.talk.sent import ever_sent
from agentlife.memory.view import MemoryView
from agentlife.store.local_files import JsonFile
from agentlife.store.records import LoggedExchange, Record
from agentlife.store.tombstones import conversation_hash, subject_of

_SAME_REQUEST = timedelta(minutes=30)


class NewTalkCheck:
    """Keeps a conversation that had a forgotten fact from writing it down again."""

    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._forgetting = Forgetting(view)
        self._requests = JsonFile(self.store.local / "requests.json", dict[str, str])
        """For each subject that the agent's tool has just forgotten, the conversation whose next exchange asked."""

    def expect_request(self, session: str, subject: str) -> None:
        """Note that this conversation's next exchange is the one that asked to forget the subject.

        An exchange is logged after its reply, so the one that led to a tool call is still to come.
        """
        recent = self._recent(self.home.now())
        waiting = {other: asker for other, asker in self._requests.read().items() if other in recent}
        self._requests.write(waiting | {subject: session})

    def on_exchange(self, exchange: LoggedExchange) -> None:
        """Hide a logged exchange if it asked to forget, or else its reply if that repeats a forgotten fact."""
        said, reply = exchange.user, exchange.reply
        if said and self._hide_request(said):
            return
        if reply and self.store.tombstones.asked:
            self._hide_repeat(reply, said.text if said else "")

    def refuse_repeat(self, text: str, session: str) -> None:
        """Raise if a text that the agent wants to keep brings up a forgotten fact that this conversation had."""
        subjects = self._known_to(session, self.home.now().date().isoformat())
        if any(fact.is_brought_up_by(text) for subject in subjects for fact in self._facts(subject)):
            raise AgentlifeError("goals.forgotten")

    def _recent(self, time: datetime) -> list[str]:
        """Return the subjects that were forgotten close enough to this time to belong to the same request."""
        asked = self.store.tombstones.asked.items()
        return [subject for subject, entry in asked if entry.at and abs(time - entry.at) < _SAME_REQUEST]

    def _facts(self, subject: Record) -> list[Fact]:
        """Return a forgotten subject's facts, or none if the user has said it again since."""
        return [] if self.view.was_said_anew(subject) else facts_of(self.view, Decision(subject))

    def _hide_request(self, turn: Record) -> bool:
        """Hide a message that asked to forget, and return whether it is one.

        After a bare "forget that", the episode before it is forgotten too.
        """
        language = self.home.language
        subjects = self._requested_by(turn)
        earlier = []
        if is_bare_request(turn.text, language):
            earlier = [
                r for r in recent_messages(self.store, turn.project, turn.session, turn.at) if r.id != turn.id
            ]
        decisions = [Decision(subject) for subject in subjects]
        if earlier:  # The episode goes with the first subject, or else is a subject itself.
            episode = self._forgetting.about_episode(earlier, subjects[0] if subjects else None)
            decisions = [self._forgetting.with_plain_statements(episode), *decisions[1:]]
        for decision in decisions:
            facts = self._facts(decision.subject)
            stating = (
                at
                for at, sentence in enumerate(split_sentences(turn.text))
                if is_request(sentence, language) or any(fact.is_brought_up_by(sentence) for fact in facts)
            )
            decision.add(turn, stating)
            if earlier:
                self._forgetting.forget(decision)
            else:
                self._forgetting.carry_out(decision)
        return bool(decisions)

    def _requested_by(self, turn: Record) -> list[Record]:
        """Return what this message asked to forget: by the tool call that it led to, or else by its words."""
        waiting = self._requests.read()
        by_tool = {subject for subject, session in waiting.items() if session == turn.session}
        if by_tool:
            self._requests.write(
                {subject: session for subject, session in waiting.items() if subject not in by_tool}
            )
        elif not (self.store.tombstones.asked and is_request(turn.text, self.home.language)):
            return []
        recent = filter(None, map(self.view.get, self._recent(turn.at or self.home.now())))
        if by_tool:
            return [record for record in recent if record.id in by_tool]
        return [r for r in recent if any(fact.is_brought_up_by(turn.text) for fact in self._facts(r))]

    def _known_to(self, session: str, day: str) -> list[Record]:
        """Return the forgotten memories that were said in this conversation, or sent to it."""
        tombstones = self.store.tombstones
        sent = (
            entry
            for record_id in ever_sent(self.home, session)
            for entry in tombstones.hiding.get(record_id, ())
        )
        entries = [*tombstones.by_conversation.get(conversation_hash(session, day), ()), *sent]
        ids = dict.fromkeys(entry.along_subject or subject_of(entry) for entry in entries)
        found = (
            self.view.get(record_id)
            for record_id in ids
            if record_id in tombstones.asked and self.view.is_forgotten(record_id)
        )
        return list(filter(None, found))

    def _hide_repeat(self, reply: Record, question: str) -> None:
        """Hide a reply that repeats a forgotten fact. One that only touches it is queued for the model."""
        for subject in self._known_to(reply.session, reply.day):
            facts = self._facts(subject)
            if any(fact.stated_in(reply) or fact.is_repeated_by(reply.text, question) for fact in facts):
                self._forgetting.carry_out(Decision(subject, proposed={reply.id: reply}))
            elif any(fact.is_touched_by(reply.text) for fact in facts):
                JudgeQueue(self.store).add(JudgeJob(subject.id, [reply.id]))
