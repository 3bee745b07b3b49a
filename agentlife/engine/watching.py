"""Following edits to the home as they happen."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from agentlife.engine.engine import Engine
from agentlife.errors import AgentlifeError
from agentlife.results.memory import LineChange
from agentlife.store.records import Page, Record
from agentlife.store.store import Store

if TYPE_CHECKING:
    from agentlife.store.changes.watch import Watcher


def start_watcher(engine: Engine, changed: Callable[[], None]) -> Watcher:
    """Index each edit in a thread, and then call `changed` there."""
    from agentlife.store.changes.watch import Watcher  # noqa: PLC0415  It loads watchdog.

    def hint(path: Path) -> None:
        for space in list(engine.open_spaces.values()):
            if path.is_relative_to(space.store.root):
                space.store.scanner.recheck(path.relative_to(space.store.root).as_posix())

    def catch_up() -> None:
        # A home that is missing is reported by every call that needs it.
        with engine.home.thread_lock, suppress(AgentlifeError):
            for space in engine.each_space():
                space.faults.run(space.prepare_index)
            changed()

    return Watcher(engine.home.root, hint, catch_up)


class LineFollower:
    """Tells which lines of a space have come and gone, and what is newly wrong, since it was last asked."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._pages = dict(store.pages)
        self._problems: set[str] = set()

    def changes(self) -> list[LineChange]:
        before, self._pages = self._pages, dict(self._store.pages)
        found = []
        for path in sorted(before.keys() | self._pages.keys()):
            if before.get(path) is not self._pages.get(path):
                had, has = _lines(before.get(path)), _lines(self._pages.get(path))
                found += [self._change(record, added=False) for key, record in had.items() if key not in has]
                found += [self._change(record, added=True) for key, record in has.items() if key not in had]
        return found

    def new_problems(self) -> list[str]:
        home, before = self._store.home, self._problems
        self._problems = set(map(home.language.explain, home.problems() + self._store.problems()))
        return sorted(self._problems - before)

    def _change(self, record: Record, *, added: bool) -> LineChange:
        return LineChange(added, record.path, record.line, self._store.home.mask(record.text).text)


def _lines(page: Page | None) -> dict[tuple[str, str], Record]:
    return (
        {(record.id, record.text): record for record in page.records if record.kind != "cues"} if page else {}
    )
