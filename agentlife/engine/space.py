"""One separate memory with its features, and the order in which they take part in a turn and in a tick."""

from __future__ import annotations

import time
from collections.abc import Iterator

from agentlife.engine.fault_log import FaultLog
from agentlife.errors import Problem
from agentlife.features.feature import Feature, FeatureContext
from agentlife.features.registry import build_features
from agentlife.llm.models import Models
from agentlife.memory.fade.fading import Fading
from agentlife.memory.fade.reviving import Reviving
from agentlife.memory.forget.forgetting import Forgetting
from agentlife.memory.forget.new_talk import NewTalkCheck
from agentlife.memory.forget.old_talk import OldTalkCheck
from agentlife.memory.forget.purge.erase import finish_purges
from agentlife.memory.learn.learner import Learner
from agentlife.memory.log import latest_user_turn
from agentlife.memory.reflect.changes import Reflection
from agentlife.memory.reflect.cues import CueWriter
from agentlife.memory.reflect.reflector import Reflector
from agentlife.memory.talk.exchange import NewExchange, log_exchange
from agentlife.memory.tidy import Tidying
from agentlife.memory.upkeep import Upkeep
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.prompt.profile import profile_lines
from agentlife.prompt.recent_talk import recent_talk_lines
from agentlife.prompt.work import left_off_lines
from agentlife.store.records import LoggedExchange
from agentlife.sync.syncing import Syncing
from agentlife.sync.wrong_clock import WrongClock

_QUIET_BEFORE_SAVING = 120
"""Seconds. Saving a large cache would hold up a prompt."""
_WAIT_FOR_LEADER = 600
"""Seconds for which another machine waits for the leader's tombstone before it writes its own."""


class Space:
    """Builds the parts of one space, and calls them in order. No part is handed the space itself."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self._models = view, view.store, models
        self.faults = FaultLog(self.store.local)
        self.learner = Learner(view)
        self.reflector = Reflector(view, models)
        self._cue_writer = CueWriter(view, models)
        self.forgetting = Forgetting(view)
        self.new_talk, self.old_talk = NewTalkCheck(view), OldTalkCheck(view)
        self.fading, self.tidying = Fading(view, models), Tidying(view, models)
        self.reviving = Reviving(self.fading)
        self.upkeep = Upkeep(self.fading, self.reviving, self.tidying)
        self.syncing = Syncing(view)
        self.context = FeatureContext(view, models)
        self._features = build_features(self.context)

    @property
    def features(self) -> list[Feature]:
        """Those that are switched on."""
        return [feature for feature in self._features if feature.is_enabled]

    def refresh(self, *, writing: bool = False, thorough: bool = False) -> None:
        """Take in every edit, and judge the talk that has arrived after a forgetting."""
        self.store.refresh(thorough=thorough)
        if self.old_talk.is_due(save=writing):
            self.faults.run(self.old_talk.check, save=writing)

    # Before a reply

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        """Return what the block may hold besides the memory files and the matches for the message."""
        lines: list[PromptLine] = []
        if turn.needs_catch_up:
            lines += self.faults.run(profile_lines, self.view, turn.place.project) or []
            lines += (
                self.faults.run(recent_talk_lines, self.view, turn, may_quote=not self.reflector.is_on) or []
            )
            lines += self.faults.run(left_off_lines, self.view, turn) or []
        for feature in self.features:
            lines += self.faults.run(feature.prompt_lines, turn) or []
        return lines

    def on_sent(self, keys: list[str]) -> None:
        for feature in self.features:
            self.faults.run(feature.on_sent, keys)

    # After a reply

    def observe(self, new: NewExchange) -> None:
        # Memories are written first, so that the log never names one that is not there.
        learned = self.faults.run(self.learner.learn, new.user) if new.user else None
        exchange = log_exchange(self.store, new, learned or [])
        self._notify(exchange)

    def _notify(self, exchange: LoggedExchange) -> None:
        self.faults.run(self.new_talk.on_exchange, exchange)
        if self.old_talk.is_due(save=True):
            self.refresh(writing=True)
        self.faults.run(self.reflector.on_exchange, exchange)
        self.faults.run(self.reviving.on_exchange, exchange)
        for feature in self.features:
            self.faults.run(feature.on_exchange, exchange)

    # In the background

    def leads(self) -> bool:
        """Return whether this machine logged the latest user turn. Only that one runs upkeep and the features."""
        latest = latest_user_turn(self.store, live=True)
        return latest is None or latest.machine == self.store.home.machine

    def tick(self, clock: WrongClock) -> list[str]:
        """Do what is due, and say what was done."""
        done = self.faults.run(self.syncing.tick) or []
        self.refresh(writing=True, thorough=True)
        leads = self.leads()
        done += self._finish_forgetting(leads)
        done += self.faults.run(self._reflect_on_what_is_due) or []  # Each machine reads its own talk.
        if leads:
            self.faults.run(self.learner.archive_overruled)
            with clock.recorded(self.store):
                for step in (self.upkeep.tick, *(feature.tick for feature in self.features)):
                    done += self.faults.run(step) or []
            if self.reflector.is_on and not self.reflector.has_new_talk:
                done += self.faults.run(self._cue_writer.tick) or []
        if self.view.live_index.is_loaded:
            self.prepare_index()
        if time.monotonic() - self.store.changed_at > _QUIET_BEFORE_SAVING:
            self.view.save()
        return done

    def reflect(self, since: str) -> Iterator[Reflection]:
        """Read all unread talk from this day on, and yield what came of each stretch."""
        return map(self._share, self.reflector.read_all(since))

    def _reflect_on_what_is_due(self) -> list[str]:
        read = list(map(self._share, self.reflector.tick()))
        turns, changes = sum(r.turns_read for r in read), sum(len(r.changed) for r in read)
        return [self.store.home.language.say("reflection.done", turns=turns, count=changes)] if read else []

    def _share(self, reflection: Reflection) -> Reflection:
        for feature in self.features:
            self.faults.run(feature.on_reflection, reflection)
        return reflection

    def prepare_index(self) -> None:
        """Index what has changed, so that the next prompt need not."""
        self.view.index.prepare()

    def _finish_forgetting(self, leads: bool) -> list[str]:
        settle = self.forgetting.trash.settle
        counts = {
            "agent.settled": self.faults.run(settle) if leads else self.faults.run(settle, _WAIT_FOR_LEADER)
        }
        self.faults.run(finish_purges, self.view)
        if self._models.available("forget"):
            counts["forgetting.found_more"] = self.faults.run(self.forgetting.judge_waiting, self._models)
        return [self.store.home.language.say(key, count=count) for key, count in counts.items() if count]

    def status(self) -> dict[str, object]:
        report: dict[str, object] = {}
        for step in (
            self.reflector.status,
            *(feature.status for feature in self.features),
            self.syncing.status,
        ):
            report |= self.faults.run(step) or {}
        return report

    def problems(self) -> list[Problem]:
        found = self.store.problems()
        for step in (
            self.learner.problems,
            self.reflector.problems,
            *(feature.problems for feature in self._features),
            self.syncing.problems,
        ):
            found += self.faults.run(step) or []
        return found + self.faults.problems()
