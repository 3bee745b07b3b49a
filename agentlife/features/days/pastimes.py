"""The one real thing that the agent does when it is quiet."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from random import Random

from agentlife.features.days.body import is_at_leisure
from agentlife.features.feature import FeatureContext
from agentlife.features.mood.feelings import Feelings
from agentlife.features.reading.books import Books
from agentlife.features.reading.feature import open_reading
from agentlife.features.reminders.feature import open_reminders
from agentlife.features.shared.actions import Deed
from agentlife.store.records import Record

_IN_USE = timedelta(days=3)
_LEAVES = 3
_AN_HOURS_REST = 10_000
"""Characters read on the web."""


def pass_time(context: FeatureContext, *, forced: bool = False) -> list[Record]:
    """The actions that it logged. Forcing waives the quiet, but not the hours in between, nor a quota."""
    settings, now = context.home.settings.life, context.home.now()
    if context.store.space or not (
        context.rhythm.phase() != "closed" if forced else is_at_leisure(context.rhythm)
    ):
        return []
    own = (action.at for action in context.actions.recent(2) if action.unprompted)
    if any(at and now - at < timedelta(hours=settings.pastime_hours) for at in own):
        return []
    # What nobody turned on is done only in a home that is in use, and not by a clock that merely looks in.
    is_living = context.rhythm.silence() < _IN_USE and context.rhythm.is_settled()
    has_hands = settings.hands.enabled and (forced or is_living)
    options: dict[Deed, tuple[int, Callable[[FeatureContext], list[Record]]]] = {
        "search": (settings.reading.enabled * settings.reading.rounds_per_day, _read_web),
        "book": (settings.hands.enabled * settings.hands.passages_per_day, _read_book),
        "reread": (has_hands, _reread),
        "leaf": (has_hands, _leaf),
    }
    for deed in sorted(options, key=context.actions.count):
        quota, do = options[deed]
        if context.actions.count(deed) < quota and (done := do(context)):
            return done
    return []


def _is_tired(context: FeatureContext) -> bool:
    """The more it read in the latest round, the longer it waits for the next."""
    read = 0
    for action in reversed(context.actions.recent(3)):
        read += action.characters_read
        if action.action == "search" and action.at:
            rest = context.home.settings.life.pastime_hours + read // _AN_HOURS_REST
            return context.home.now() - action.at < timedelta(hours=rest)
    return False


def _read_web(context: FeatureContext) -> list[Record]:
    if _is_tired(context):
        return []
    # A round holds the clock for a minute or two, which must not make a reminder late.
    has_reminders = context.home.settings.life.reminders.enabled
    if has_reminders and (
        context.outbox.pending() or open_reminders(context).due_within(timedelta(minutes=5))
    ):
        return []
    drives = Feelings(context.view, context.models).drives()
    return open_reading(context).round(drives[0].name if drives else "")


def _read_book(context: FeatureContext) -> list[Record]:
    path = Books(context).current()
    return [Books(context).read_on(path, unprompted=True)[0]] if path else []


def _reread(context: FeatureContext) -> list[Record]:
    day = context.home.now().date() - timedelta(1)
    entry = context.view.current(context.store.records(f"diary/{day}.md"))
    read = [record.id for record in entry if record.kind == "diary" and not record.project][:_LEAVES]
    said = context.home.language.say("life.did.reread", day=day)
    return [context.actions.log("reread", said, sources=read, unprompted=True)] if read else []


def _leaf(context: FeatureContext) -> list[Record]:
    memories = [record.id for record in context.view.memories()]
    chosen = Random(context.home.now().isoformat()).sample(memories, min(_LEAVES, len(memories)))
    said = context.home.language.say("life.did.leaf")
    return [context.actions.log("leaf", said, sources=chosen, unprompted=True)] if chosen else []
