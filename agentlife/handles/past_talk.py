"""`agent.past_talk`: the logged and imported talk that no model has read yet. `Agent.reflect` reads it."""

from __future__ import annotations

from datetime import date

from agentlife.engine.memories import day_of
from agentlife.handles.handle import Handle, require_on
from agentlife.results.home import ReflectionCost


class PastTalkHandle(Handle):
    def cost(self, since: date | None = None) -> ReflectionCost:
        """Estimate what `Agent.reflect` would take, in all spaces."""
        with self._home.thread_lock:
            costs = [space.reflector.cost(str(day_of(since) or "")) for space in self._engine.each_space()]
        return ReflectionCost(
            *(sum(getattr(cost, name) for cost in costs) for name in ("turns", "calls", "tokens"))
        )

    def read_later(self, since: date | None = None) -> None:
        """Leave the reading to the ticks of whichever process has a model, such as DSH."""
        with self._home.thread_lock:
            for space in self._engine.each_space():
                require_on(self._home.settings.learning.refine, "learning.refine")
                require_on(self._home.settings.model.enabled, "model.enabled")
                space.reflector.read_past_later(str(day_of(since) or ""))
