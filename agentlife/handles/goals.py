"""`agent.goals`: what the agent means to follow up."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

from agentlife.engine.engine import Folder
from agentlife.features.goals.goals import Goals
from agentlife.handles.handle import Handle, require_on
from agentlife.results.features import Goal


class GoalsHandle(Handle):
    def list(self, *, closed: bool = False, all_projects: bool = False, cwd: Folder = None) -> Sequence[Goal]:
        """Return the open goals, global and of this project. With `closed`, those that are over too."""
        with self._engine.within(cwd) as (space, place):
            goals, project = Goals(space.view), None if all_projects else place.project
            if not self._home.settings.goals.enabled:
                return []
            return [goals.shown(goal) for goal in (goals.all(project) if closed else goals.open(project))]

    def add(self, text: str, *, everywhere: bool = False, cwd: Folder = None) -> Goal:
        """Add a goal to this project or, with `everywhere`, to none. A duplicate gives the one that is open."""
        with self._engine.within(cwd) as (space, place):
            require_on(self._home.settings.goals.enabled, "goals.enabled")
            goals = Goals(space.view)
            return goals.shown(goals.add(text, "" if everywhere else place.project))

    def close(self, target: str, *, cwd: Folder = None) -> Goal:
        """Tick a goal off. `target` is its id, or words that only one open goal holds."""
        return self._end(target, "closed", cwd)

    def let_go(self, target: str, *, cwd: Folder = None) -> Goal:
        """Like `close`, for a goal that was not reached."""
        return self._end(target, "lapsed", cwd)

    def _end(self, target: str, how: Literal["closed", "lapsed"], cwd: Folder) -> Goal:
        with self._engine.within(cwd) as (space, _):
            goals = Goals(space.view)
            return goals.shown(goals.close(goals.resolve(target, None), how, goals.today))
