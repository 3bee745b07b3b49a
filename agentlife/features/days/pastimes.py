"""What the agent does when it is quiet: reading the web, a book, yesterday's diary or old memories."""

from __future__ import annotations

from collections.abc import Callable
from datetime import timedelta
from random import Random

from agentlife.features.days.body import is_at_leisure
from agentlife.features.feature import FeatureContext
from agentlife.features.mood.feelings import Feelings
from agentlife.features.reading.books import Books
from agentlife.features.reading.loading import load_web_reader
from agentlife.features.reminders.loading import load_reminders
from agentlife.features.shared.actions import ActionKind
from agentlife.store.records import Record

_IN_USE = timedelta(days=3)
"""A home is in use for this long after the user has spoken."""
_RECORDS_LOOKED_AT = 3
_CHARACTERS_PER_HOUR_OF_REST = 10_000
_REMINDER_MARGIN = timedelta(minutes=5)


def pass_time(context: FeatureContext, *, forced: bool = False) -> list[Record]:
    """Take up the pastime that was done least today, if it is time for one. Return the actions that it logged.

    With `forced` it need not be quiet, but the hours in between and the quotas still hold.
    """
    settings = context.home.settings.life
    rhythm, actions = context.rhythm, context.actions
    if context.store.space or not (rhythm.phase() != "closed" if forced else is_at_leisure(rhythm)):
        return []
    earlier = (action.at for action in actions.recent(2) if action.unprompted)
    if any(at and context.home.now() - at < timedelta(hours=settings.pastime_hours) for at in earlier):
        return []
    pastimes: dict[ActionKind, tuple[int, Callable[[FeatureContext], list[Record]]]] = {}
    if settings.reading.enabled:
        pastimes["search"] = settings.reading.rounds_per_day, _read_web
    if settings.hands.enabled:
        pastimes["book"] = settings.hands.passages_per_day, _read_book
        # What nobody turned on is done only in a home that is in use, and not by a clock that ticks only once.
        if forced or (rhythm.silence() < _IN_USE and rhythm.has_run_a_while()):
            pastimes |= {"reread": (1, _reread_diary), "leaf": (1, _browse_memories)}
    for kind in sorted(pastimes, key=actions.count_today):
        quota, pastime = pastimes[kind]
        if actions.count_today(kind) < quota and (done := pastime(context)):
            return done
    return []


def _is_tired(context: FeatureContext) -> bool:
    """Return whether it is too early for a round on the web. The more it read in the last, the longer it waits."""
    read = 0
    for action in reversed(context.actions.recent(3)):
        read += action.characters_read
        if action.action == "search" and action.at:
            rest = context.home.settings.life.pastime_hours + read // _CHARACTERS_PER_HOUR_OF_REST
            return context.home.now() - action.at < timedelta(hours=rest)
    return False


def _read_web(context: FeatureContext) -> list[Record]:
    if _is_tired(context):
        return []
    # A round holds the clock for a minute or two, which must not make a reminder late.
    has_reminders = context.home.settings.life.reminders.enabled
    if has_reminders and (context.outbox.pending() or load_reminders(context).due_within(_REMINDER_MARGIN)):
        return []
    drives = Feelings(context.view).drives()
    return load_web_reader(context).read_round(drives[0].name if drives else "")


def _read_book(context: FeatureContext) -> list[Record]:
    books = Books(context)
    if not (path := books.current()):
        return []
    action, _ = books.read_next_passage(path, unprompted=True)
    return [action]


def _reread_diary(context: FeatureContext) -> list[Record]:
    """Log a look at yesterday's entry, if it has paragraphs of no project."""
    day = context.home.now().date() - timedelta(1)
    entry = context.view.current(context.store.records(f"diary/{day}.md"))
    read = [record.id for record in entry if record.kind == "diary" and not record.project][
        :_RECORDS_LOOKED_AT
    ]
    said = context.home.language.say("life.did.reread", day=day)
    return [context.actions.log("reread", said, sources=read, unprompted=True)] if read else []


def _browse_memories(context: FeatureContext) -> list[Record]:
    """Log a look at a few memories, drawn at random."""
    memories = [record.id for record in context.view.memories()]
    chosen = Random(context.home.now().isoformat()).sample(memories, min(_RECORDS_LOOKED_AT, len(memories)))
    said = context.home.language.say("life.did.leaf")
    return [context.actions.log("leaf", said, sources=chosen, unprompted=True)] if chosen else []
