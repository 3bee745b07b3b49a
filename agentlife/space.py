"""One space with its rooms. A room is loaded when first needed, and a fault in one stops no other."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from agentlife.errors import AgentlifeError, Problem, where_raised
from agentlife.llm.models import Models
from agentlife.memory.forget.arrivals import Arrivals
from agentlife.memory.talk.log import latest_user_turn
from agentlife.memory.view import Library
from agentlife.store.local_files import Notebook

if TYPE_CHECKING:
    from agentlife.features.days.life import Life
    from agentlife.features.inner import Inner
    from agentlife.memory.forget.echoes import Echoes
    from agentlife.memory.forget.forgetting import Forgetting
    from agentlife.memory.learn.learner import Learner
    from agentlife.memory.room import Moment, Offer, Room
    from agentlife.memory.upkeep import Upkeep
    from agentlife.sync.syncing import Transfer
    from agentlife.sync.wrong_clock import WrongClock

Result = TypeVar("Result")
_QUIET = 120


class Space:
    def __init__(self, library: Library, models: Models) -> None:
        self.library, self.store = library, library.store
        self.arrivals = Arrivals(self.library)
        self._models = models
        self._faults = Notebook(self.store.local / "faults.json", dict[str, Problem])

    @cached_property
    def forgetting(self) -> Forgetting:
        from agentlife.memory.forget.forgetting import Forgetting

        return Forgetting(self.library)

    @cached_property
    def echoes(self) -> Echoes:
        from agentlife.memory.forget.echoes import Echoes

        return Echoes(self.library)

    @cached_property
    def learner(self) -> Learner:
        from agentlife.memory.learn.learner import Learner

        return Learner(self.library, self._models)

    @cached_property
    def upkeep(self) -> Upkeep:
        from agentlife.memory.upkeep import Upkeep

        return Upkeep(self.library, self._models)

    @cached_property
    def inner(self) -> Inner:
        from agentlife.features.inner import Inner

        return Inner(self.library, self._models)

    @cached_property
    def life(self) -> Life:
        from agentlife.features.days.life import Life

        return Life(self.library, self._models, self.inner)

    @cached_property
    def transfer(self) -> Transfer:
        from agentlife.sync.syncing import Transfer

        return Transfer(self.library)

    @property
    def rooms(self) -> list[Room]:
        """Those that take part in a turn."""
        return [self.learner, self.upkeep, self.inner, self.life]

    def guarded(self, step: str, work: Callable[[], Result]) -> Result | None:
        """A failure is kept for `status` and `doctor` until the same step next succeeds."""
        result, fault = None, None
        try:
            result = work()
        except AgentlifeError as error:
            fault = Problem(error.key, error.values)
        except Exception as error:
            fault = Problem.of("agent.fault", step=step, cause=where_raised(error))
        faults = self._faults.read()
        if faults.get(step) != fault:
            faults.pop(step, None)
            with suppress(OSError):
                self._faults.write(faults | {step: fault} if fault else faults)
        return result

    def each(self, rooms: Iterable[Room], step: str, *arguments: object) -> list[Result]:
        """Call one of `Room`'s methods on each room, and join the lists that they give."""
        calls = (
            (f"{type(room).__name__}.{step}", partial(getattr(room, step), *arguments)) for room in rooms
        )
        return [item for name, call in calls for item in self.guarded(name, call) or []]

    def refresh(self, *, writing: bool = False, thorough: bool = False) -> None:
        """Take in every edit, and judge what has arrived late."""
        self.store.refresh(thorough=thorough)
        if self.arrivals.is_due(save=writing):
            self.guarded("Arrivals.judge", partial(self.arrivals.judge, save=writing))

    def offers(self, moment: Moment) -> list[Offer]:
        return self.each(self.rooms, "offers", moment)

    def prepare(self) -> None:
        """Index what has changed, so that the next prompt need not."""
        self.library.index.prepare()

    def leads(self) -> bool:
        """Only the machine that logged the latest user turn works in the background, or two would clash."""
        latest = latest_user_turn(self.store, live=True)
        return latest is None or latest.machine == self.store.home.machine

    def tick(self, clock: WrongClock) -> list[str]:
        done: list[str] = self.each([self.transfer], "tick")
        self.refresh(writing=True, thorough=True)
        leads = self.leads()
        done += self._finish_forgetting(leads)
        done += self.each([self.learner], "tick")  # Its queue is this machine's own.
        if leads:
            self.guarded("Learner.archive_overtaken", self.learner.archive_overtaken)
            with clock.recorded(self.store):
                done += self.each([self.upkeep, self.inner, self.life], "tick")
        if self.library.is_indexed:
            self.prepare()
        if time.monotonic() - self.store.changed_at > _QUIET:  # Saving a large cache would hold up a prompt.
            self.library.save()
        return done

    def _finish_forgetting(self, leads: bool) -> list[str]:
        from agentlife.memory.forget.purge.erase import follow_purges

        trash = self.forgetting.trash
        # Any other machine first waits for the leader's tombstone to arrive.
        counts = {
            "agent.settled": self.guarded(
                "Trash.settle", trash.settle if leads else partial(trash.settle, 600)
            )
        }
        self.guarded("follow_purges", partial(follow_purges, self.library))
        if self._models.available("forget"):
            judge = partial(self.forgetting.judge_waiting, self._models)
            counts["forgetting.found_more"] = self.guarded("Forgetting.judge_waiting", judge)
        return [self.store.home.language.say(key, count=count) for key, count in counts.items() if count]

    def problems(self) -> list[Problem]:
        of_rooms: list[Problem] = self.each([*self.rooms, self.transfer], "problems")
        return [*self.store.problems(), *of_rooms, *self._faults.read().values()]
