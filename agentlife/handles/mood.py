"""`agent.mood`: how the agent feels."""

from __future__ import annotations

from agentlife.engine.engine import Folder
from agentlife.errors import Problem
from agentlife.features.mood.feelings import Feelings
from agentlife.handles.handle import Handle, require_on
from agentlife.results.features import Feeling, Level
from agentlife.store.state import state_problems


class MoodHandle(Handle):
    def now(self, *, cwd: Folder = None) -> Feeling | None:
        """Return None if mood is off, or if `state.json` does not parse, which `problems` then names."""
        with self._engine.within(cwd) as (space, _):
            return Feelings(space.view).report()

    def drives(self, *, cwd: Folder = None) -> list[Level]:
        """Return the drives, the strongest first. There are none if goals are off."""
        with self._engine.within(cwd) as (space, _):
            return Feelings(space.view).drives()

    def problems(self, *, cwd: Folder = None) -> list[Problem]:
        with self._engine.within(cwd) as (space, _):
            return state_problems(space.store)

    def poke(self, *, cwd: Folder = None) -> str:
        """Cheer the agent up a little, and return what it says."""
        with self._engine.within(cwd) as (space, _):
            require_on(self._home.settings.mood.enabled, "mood.enabled")
            return Feelings(space.view).poke()

    def reset(self, *, cwd: Folder = None) -> None:
        """Put mood and emotions back to how they are at rest. Closeness and the history stay."""
        with self._engine.within(cwd) as (space, _):
            require_on(self._home.settings.mood.enabled, "mood.enabled")
            Feelings(space.view).reset()
