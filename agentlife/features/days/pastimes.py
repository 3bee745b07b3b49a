"""The one real thing that the agent does when it is quiet."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from random import Random
from typing import TYPE_CHECKING

from agentlife.features.shared.actions import Deed
from agentlife.store.records import Record

if TYPE_CHECKING:
    from agentlife.features.days.life import Life

_IN_USE = timedelta(days=3)
_LEAVES = 3
_AN_HOURS_REST = 10_000
"""Characters read on the web."""


def pass_time(life: Life, *, forced: bool = False) -> list[Record]:
    """The actions that it logged. Forcing waives the quiet, but not the hours in between, nor a quota."""
    settings, now = life.home.settings.life, life.home.now()
    if life.store.space or not (life.phase() != "closed" if forced else life.is_at_leisure()):
        return []
    own = (action.at for action in life.actions.recent(2) if action.unprompted)
    if any(at and now - at < timedelta(hours=settings.pastime_hours) for at in own):
        return []
    # What nobody turned on is done only in a home that is in use, and not by a clock that merely looks in.
    is_living = life.rhythm.silence() < _IN_USE and life.rhythm.is_settled()
    has_hands = settings.hands.enabled and (forced or is_living)
    options: dict[Deed, tuple[int, Callable[[Life], list[Record]]]] = {
        "search": (settings.reading.enabled * settings.reading.rounds_per_day, _read_web),
        "book": (settings.hands.enabled * settings.hands.passages_per_day, _read_book),
        "reread": (has_hands, _reread),
        "leaf": (has_hands, _leaf),
    }
    for deed in sorted(options, key=life.actions.count):
        quota, do = options[deed]
        if life.actions.count(deed) < quota and (done := do(life)):
            return done
    return []


def _is_tired(life: Life) -> bool:
    """The more it read in the latest round, the longer it waits for the next."""
    read = 0
    for action in reversed(life.actions.recent(3)):
        read += action.characters_read
        if action.action == "search" and action.at:
            rest = life.home.settings.life.pastime_hours + read // _AN_HOURS_REST
            return life.home.now() - action.at < timedelta(hours=rest)
    return False


def _read_web(life: Life) -> list[Record]:
    if _is_tired(life):
        return []
    # A round holds the clock for a minute or two, which must not make a reminder late.
    has_reminders = life.home.settings.life.reminders.enabled
    if has_reminders and (life.deliveries.pending() or life.schedule.due_within(timedelta(minutes=5))):
        return []
    drives = life.inner.drives()
    return life.reading.round(drives[0]["name"] if drives else "")


def _read_book(life: Life) -> list[Record]:
    path = life.books.current()
    return [life.books.read_on(path, unprompted=True)[0]] if path else []


def _reread(life: Life) -> list[Record]:
    day = life.home.now().date() - timedelta(1)
    entry = life.library.current(life.store.records(f"diary/{day}.md"))
    read = [record.id for record in entry if record.kind == "diary" and not record.project][:_LEAVES]
    said = life.home.language.say("life.did.reread", day=day)
    return [life.actions.log("reread", said, sources=read, unprompted=True)] if read else []


def _leaf(life: Life) -> list[Record]:
    memories = [record.id for record in life.library.memories()]
    chosen = Random(life.home.now().isoformat()).sample(memories, min(_LEAVES, len(memories)))
    said = life.home.language.say("life.did.leaf")
    return [life.actions.log("leaf", said, sources=chosen, unprompted=True)] if chosen else []
