"""The state of a home and everything that is wrong with it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.llm.models import Models
from agentlife.memory.view import Library
from agentlife.prompt.persona import build_persona
from agentlife.search.vectors import embeddings
from agentlife.space import Space
from agentlife.store.home import FORMAT, Home
from agentlife.store.layout import INBOX
from agentlife.store.records import Page, Place
from agentlife.text.language import Language
from agentlife.text.masking import suspects


def _secrets(library: Library) -> Iterator[Problem]:
    home = library.home

    def of_page(page: Page) -> list[Problem]:
        typed = [record for record in page.records if record.typed]
        found = ((typed[at], home.mask(typed[at].text).kinds) for at in suspects([r.text for r in typed]))
        return [
            Problem.of("store.secret", page.path, record.line, kinds=named(kinds, home.language))
            for record, kinds in found
            if kinds
        ]

    for path, page in library.store.pages.items():
        yield from library.derived(
            f"secrets in {path}", partial(of_page, page), (page.digest, home.settings.privacy)
        )


def named(kinds: list[str], language: Language) -> str:
    return ", ".join(language.say(f"masking.kinds.{kind}") for kind in kinds)


def _masked(problem: Problem, home: Home) -> Problem:
    return replace(problem, values={name: home.mask(value).text for name, value in problem.values.items()})


def problems(home: Home, models: Models, spaces: list[Space], place: Place, thorough: bool) -> list[Problem]:
    found = [*build_persona(home, place).problems, *models.problems()]
    for space in spaces:
        folder = f"spaces/{space.store.space}/" if space.store.space else ""
        own = [
            *(_masked(problem, home) for problem in space.problems()),
            *([*_secrets(space.library), *space.transfer.copies.problems()] if thorough else []),
        ]
        found += [
            replace(problem, path=folder + problem.path) if problem.path else problem for problem in own
        ]
    # The home's come last in time, since a broken word list shows only once a room has asked for it.
    return list(
        {home.language.explain(problem): problem for problem in reversed([*home.problems(), *found])}.values()
    )[::-1]


def described(problem: Problem, language: Language) -> dict[str, Any]:
    return {"path": problem.path, "line": problem.line, "message": language.explain(problem)}


def status(space: Space, place: Place, models: Models, faults: list[Problem]) -> dict[str, Any]:
    store, home = space.store, space.store.home
    report = {
        "home": str(home.root),
        "format": FORMAT,
        "language": home.language.code,
        "space": place.space,
        "project": place.project,
        "files": len(store.pages),
        "memories": len(space.library.memories(place.project)),
        "inbox": len(store.records(INBOX)),
        "turns": sum(page.turns for page in store.area("log")),
        "search": embeddings.status(space.library.embeddings(), home.language),
        "model": models.status(),
    }
    for room in (*space.rooms, space.transfer):
        report |= space.guarded(f"{type(room).__name__}.status", room.status) or {}
    return report | {"problems": [described(problem, home.language) for problem in faults]}
