"""Forgetting and purging from start to end. No lock is held while a model or the user is asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from msgspec.structs import asdict, replace

from agentlife.engine.engine import Engine, Folder
from agentlife.engine.space import Space
from agentlife.memory.display import as_memory
from agentlife.memory.forget.purge.purge import Purge
from agentlife.results.memory import Forgotten, Memory, Passage
from agentlife.store.records import Record
from agentlife.text.strings import well_formed


def forget(engine: Engine, target: str, *, cwd: Folder, session: str, wait: bool) -> Forgotten:
    with engine.within(cwd, writing=True, thorough=True) as (space, place):
        decision = space.forgetting.decide(well_formed(target).strip(), place.project, session)
        space.forgetting.forget(decision)
        space.old_talk.mark_checked()
        if not (wait and engine.models.available("forget")):
            return as_forgotten(space, decision.subject, replaced=_corrected_by(space, decision.subject.id))
    with engine.within(cwd) as (space, _):
        judged = space.forgetting.judge_waiting(engine.models, decision.subject.id) is not None
        return as_forgotten(
            space, decision.subject, judged=judged, replaced=_corrected_by(space, decision.subject.id)
        )


def purge(
    engine: Engine,
    target: str,
    *,
    cwd: Folder,
    wait: bool,
    every_mention: bool,
    confirm: Callable[[list[Passage]], bool] | None,
) -> Forgotten:
    with engine.within(cwd, writing=True, thorough=True) as (space, place):
        purging = Purge(
            space.forgetting, well_formed(target).strip(), place.project, every_mention=every_mention
        )
    with engine.within(cwd):
        if wait:
            purging.ask_model(engine.models)
        preview = purging.preview() if confirm else None
    if confirm and not confirm(preview or []):
        return purging.declined(preview or [])
    with engine.within(cwd, writing=True, thorough=True):
        views = {other.store.space: other.view for other in engine.each_space()} if every_mention else {}
        gone = purging.carry_out(views.__getitem__, preview)
        return replace(gone, replaced=_corrected_by(space, gone.id))


def as_forgotten(
    space: Space, record: Record, *, judged: bool = False, replaced: Sequence[Memory] = ()
) -> Forgotten:
    """Return a record of the trash with all that went with it."""
    also = [as_memory(space.view, other) for other in space.forgetting.trash.went_with(record.id)]
    return Forgotten(
        **asdict(as_memory(space.view, record)), also=also, judged=judged, replaced=list(replaced)
    )


def _corrected_by(space: Space, memory_id: str) -> list[Memory]:
    return [as_memory(space.view, old) for old in space.learner.corrected_by(memory_id)]
