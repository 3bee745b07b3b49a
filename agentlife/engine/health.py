"""The state of a home and everything that is wrong with it."""

from __future__ import annotations

from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict, replace

from agentlife.engine.engine import Engine
from agentlife.engine.space import Space
from agentlife.errors import Problem
from agentlife.memory.display import path_from_home
from agentlife.memory.view import MemoryView
from agentlife.prompt.persona import build_persona
from agentlife.results.home import Counts
from agentlife.results.wording import secret_kinds, worded
from agentlife.search.vectors import embeddings
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.home import FORMAT, Home
from agentlife.store.layout import INBOX
from agentlife.store.records import Place


def problems(engine: Engine, spaces: list[Space], place: Place, *, thorough: bool) -> list[Problem]:
    """Return each problem once. `thorough` also looks for secrets in typed lines, and for conflict copies."""
    home = engine.home
    found = [*build_persona(home, place).problems, *engine.models.problems()]
    for space in spaces:
        own = [_masked(problem, home) for problem in space.problems()]
        if thorough:
            own += _secrets(space.view) + space.syncing.conflict_copies.problems()
        found += [replace(p, path=path_from_home(space.view, p.path)) if p.path else p for p in own]
    # The home is asked last, since a broken word list shows only once something has used it.
    by_message = {home.language.explain(problem): problem for problem in reversed([*home.problems(), *found])}
    return list(by_message.values())[::-1]


@cached_apart_from_log
def _secrets(view: MemoryView) -> list[Problem]:
    home = view.home
    typed = (record for page in view.store.pages.values() for record in page.records if record.typed)
    return [
        Problem.of("store.secret", record.path, record.line, kinds=secret_kinds(kinds, home.language))
        for record in typed
        if (kinds := home.mask(record.text).kinds)
    ]


def _masked(problem: Problem, home: Home) -> Problem:
    return replace(problem, values={name: home.mask(value).text for name, value in problem.values.items()})


def counts(view: MemoryView, project: str) -> Counts:
    store = view.store
    turns = sum(page.turns for page in store.area("log"))
    return Counts(len(store.pages), len(view.memories(project)), len(store.records(INBOX)), turns)


def status(engine: Engine, space: Space, place: Place, found: list[Problem]) -> dict[str, Any]:
    home = engine.home
    return {
        "home": str(home.root),
        "format": FORMAT,
        "language": home.language.code,
        "space": place.space,
        "project": place.project,
        **asdict(counts(space.view, place.project)),
        "search": to_builtins(embeddings.status(engine.embeddings.current(), home.language)),
        "model": to_builtins(engine.models.status()),
        **space.status(),
        "problems": [asdict(worded(problem, home.language)) for problem in found],
    }
