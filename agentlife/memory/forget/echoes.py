"""The only later talk that is hidden: the request to forget, and echoes in a conversation that had the fact."""

from __future__ import annotations

from datetime import datetime, timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.requests import is_bare_request, is_request
from agentlife.memory.log import said_lately
from agentlife.memory.talk.sent import ever_sent
from agentlife.memory.view import MemoryView
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Exchange, Record
from agentlife.store.tombstones import conversation_mark, subject_of

if TYPE_CHECKING:
    from agentlife.memory.forget.facts import Fact
    from agentlife.memory.forget.forgetting import Forgetting

_SAME_REQUEST = timedelta(minutes=30)


class Echoes:
    def __init__(self, view: MemoryView) -> None:
        self.view, self.store, self.home = view, view.store, view.home
        self._requests = JsonFile(self.store.local / "requests.json", dict[str, str])
        """For each subject that the agent's tool has just forgotten, the conversation whose next exchange asked."""

    @cached_property
    def _forgetting(self) -> Forgetting:
        from agentlife.memory.forget.forgetting import Forgetting

        return Forgetting(self.view)

    def expect_request(self, session: str, subject: str) -> None:
        """An exchange is logged after its reply, so the one that led to a tool call is still to come."""
        recent = self._recent(self.home.now())
        self._requests.write(
            {n: s for n, s in self._requests.read().items() if n in recent} | {subject: session}
        )

    def hear(self, exchange: Exchange) -> None:
        said, reply = exchange.user, exchange.reply
        if not (said and self._hide_request(said)) and reply:
            self._hide_echo(reply, said.text if said else "")

    def refuse_echo(self, text: str, session: str) -> None:
        """Keep the agent from writing down, in a conversation that had it, what was forgotten since."""
        subjects = self._known_to(session, self.home.now().date().isoformat())
        if any(fact.is_brought_up_by(text) for subject in subjects for fact in self._facts(subject)):
            raise AgentlifeError("goals.forgotten")

    def _recent(self, moment: datetime) -> list[str]:
        asked = self.store.tombstones.asked.items()
        return [name for name, entry in asked if entry.at and abs(moment - entry.at) < _SAME_REQUEST]

    def _facts(self, subject: Record) -> list[Fact]:
        from agentlife.memory.forget.decisions import Decision
        from agentlife.memory.forget.proposals import facts_of

        return [] if self.view.was_said_anew(subject) else facts_of(self.view, Decision(subject))

    def _hide_request(self, turn: Record) -> bool:
        language, subjects = self.home.language, self._requested_by(turn)
        earlier = []
        if is_bare_request(turn.text, language):
            earlier = [
                r for r in said_lately(self.store, turn.project, turn.session, turn.at) if r.id != turn.id
            ]
        if not (subjects or earlier):
            return False
        from agentlife.memory.forget.decisions import Decision
        from agentlife.memory.forget.sentences import split_sentences

        decisions = [Decision(subject) for subject in subjects]
        if earlier:
            episode = self._forgetting.about_episode(earlier, subjects[0] if subjects else None)
            decisions[:1] = [self._forgetting.with_plain_statements(episode)]
        for decision in decisions:
            facts, sentences = self._facts(decision.subject), enumerate(split_sentences(turn.text))
            telling = (
                at
                for at, s in sentences
                if is_request(s, language) or any(f.is_brought_up_by(s) for f in facts)
            )
            decision.add(turn, telling)
            (self._forgetting.forget if earlier else self._forgetting.carry_out)(decision)
        return True

    def _requested_by(self, turn: Record) -> list[Record]:
        """What this message asked to forget: by the tool call that it led to, or else by its words."""
        waiting = self._requests.read()
        by_tool = {name for name, session in waiting.items() if session == turn.session}
        if by_tool:
            self._requests.write({name: session for name, session in waiting.items() if name not in by_tool})
        elif not (self.store.tombstones.asked and is_request(turn.text, self.home.language)):
            return []
        recent = filter(None, map(self.view.get, self._recent(turn.at or self.home.now())))
        if by_tool:
            return [subject for subject in recent if subject.id in by_tool]
        return [s for s in recent if any(fact.is_brought_up_by(turn.text) for fact in self._facts(s))]

    def _known_to(self, session: str, day: str) -> list[Record]:
        """The forgotten memories that were said in this conversation, or sent to it."""
        if not (tombstones := self.store.tombstones).asked:
            return []
        sent = (
            entry for name in ever_sent(self.view.home, session) for entry in tombstones.hiding.get(name, ())
        )
        entries = [*tombstones.by_conversation.get(conversation_mark(session, day), ()), *sent]
        names = dict.fromkeys(entry.along_subject or subject_of(entry) for entry in entries)
        found = (
            self.view.get(name) for name in names if name in tombstones.asked and self.view.is_dead(name)
        )
        return list(filter(None, found))

    def _hide_echo(self, reply: Record, question: str) -> None:
        for subject in self._known_to(reply.session, reply.day):
            from agentlife.memory.forget.decisions import Decision
            from agentlife.memory.forget.queue import Job, JudgeQueue

            facts = self._facts(subject)
            if any(fact.stated_in(reply) or fact.is_echoed_by(reply.text, question) for fact in facts):
                (decision := Decision(subject)).add(reply)
                self._forgetting.carry_out(decision)
            elif any(fact.is_touched_by(reply.text) for fact in facts):
                JudgeQueue(self.store).add(Job(subject.id, [reply.id]))
