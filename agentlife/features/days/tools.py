"""The tools of the agent's own days. Their docstrings go with every request, hence the telegram style."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import Any

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.days.body import body_of
from agentlife.features.days.initiative import Initiative
from agentlife.features.days.life_line import evidence, recent_days
from agentlife.features.days.living import live
from agentlife.features.days.notes import Notes
from agentlife.features.days.own_files import OwnFiles
from agentlife.features.feature import Caller, FeatureContext, Tool
from agentlife.features.reading.books import Books
from agentlife.features.reading.feature import open_lookup
from agentlife.features.reminders.feature import RemindersFeature
from agentlife.results.features import Activity
from agentlife.results.prompt import Effect
from agentlife.store.config.edit import set_value
from agentlife.store.layout import CONFIG
from agentlife.store.store import Store
from agentlife.text.strings import clip, one_line

_MOST_DAYS = 7
_ANSWER_LIMIT = 4000
_FRAME = 40
"""Room for a day's date and for the count of lines left out."""
_NOTICE_LIMIT = 200


class Status(Struct):
    """Your day now."""

    tick: bool = False


class StatusWithProbe(Struct):
    """Your day now. tick: do what is due. probe: test the web."""

    tick: bool = False
    probe: bool = False


class Days(Struct):
    """What you did."""

    days: int = 1
    date: datetime.date | None = None


class OpenDetail(Struct):
    """New chat on an event."""

    id: str = ""


class RoomList(Struct):
    """Your diary, notes, books."""


class RoomRead(Struct):
    """Read one."""

    path: str = ""
    offset: int = 0


class NoteWrite(Struct):
    """Add to a note."""

    title: str = ""
    text: str = ""
    rename: str = ""
    delete: bool = False


class StopInitiative(Struct):
    """Stop messaging the user unprompted, if they ask you to."""


class Notify(Struct):
    """Send the user a short notification. Rarely."""

    text: str


def _status(context: FeatureContext, asked: Status | StatusWithProbe, _: Caller) -> str:
    say = context.home.language.say
    done = _tick_now(context) if asked.tick else []
    lines = [
        say(
            "life.now",
            time=f"{context.home.now():%Y-%m-%d %H:%M}",
            phase=say(f"life.phase.{context.rhythm.phase()}"),
        )
    ]
    if body := body_of(context.store):
        lines.append(body.now().text)
    if (initiative := Initiative(context)).is_enabled:
        lines.append(initiative.status())
    if asked.tick:
        lines += done or [say("life.nothing_due")]
    elif actions := context.view.current(context.actions.recent()):
        lines.append(
            say("life.latest", time=actions[-1].time[11:16], text=context.home.mask(actions[-1].text).text)
        )
    if isinstance(asked, StatusWithProbe) and asked.probe:
        lines.append(open_lookup(context).probe())
    return "\n".join(lines)


def _tick_now(context: FeatureContext) -> list[str]:
    """Fire what is due and take up a pastime, unless another process is running the clock."""
    with context.home.running_the_clock() as is_ours:
        if not is_ours:
            return []
        reminders = RemindersFeature(context)
        return (reminders.tick() if reminders.is_enabled else []) + live(context, forced=True)


def _days(context: FeatureContext, asked: Days, _: Caller) -> str:
    say, today = context.home.language.say, context.home.now().date()
    if asked.date and not datetime.date(1971, 1, 1) <= asked.date <= today:
        raise AgentlifeError("life.not_past", today=today)
    days, text = recent_days(context.rhythm, min(max(1, asked.days), _MOST_DAYS), asked.date), ""
    for number, day in enumerate(days):
        # Each day gets its share of what is left, so that a busy one does not push the others out.
        room = (_ANSWER_LIMIT - len(text)) // (len(days) - number)
        head = day.day if day.blocks else f"{day.day}: {say('life.line.empty')}"
        foot = [day.body.text] if day.body and len(days) == 1 else []
        lines = [_line(block, ids=4 if len(days) == 1 else 1) for block in day.blocks if block.evidence]
        sizes = accumulate(len(line) + 1 for line in reversed(lines))
        if left_out := sum(size > room - _FRAME - len("".join(foot)) for size in sizes):
            lines[:left_out] = [say("life.line.earlier", count=left_out)]
        text += "\n".join([head, *lines, *foot]) + "\n"
    return text.rstrip()


def _line(block: Activity, ids: int) -> str:
    names = block.evidence[: 1 if block.kind == "talk" else ids]
    return " ".join([block.hours, clip(block.text, 160), *(f"[{name}]" for name in names)])


def _open_detail(context: FeatureContext, asked: OpenDetail, caller: Caller) -> str:
    view, say = context.view, context.home.language.say
    event, open_conversation = view.get(asked.id.strip("[] ")), context.home.host.open_conversation
    is_real = event and event.time and event.kind != "dream" and view.status(event) == "current"
    if not (open_conversation and event and is_real):
        raise AgentlifeError("life.no_event", id=asked.id[:40])
    records = [event, *view.current(evidence(view, event))]
    lines = (
        say("reading.from_web", text=one_line(r.text)) if r.kind == "reading" else clip(r.text, 600)
        for r in records
    )
    text = say(
        "life.detail", time=event.time[:16].replace("T", " "), text=context.home.mask("\n".join(lines)).text
    )
    with context.actions.within_quota("open", context.home.settings.life.hands.conversations_per_day):
        attempt = context.actions.log(
            "open", say("life.did.open"), sources=[event.id], project=caller.place.project
        )
    with context.actions.waiting_for(attempt):
        return say("life.opened", id=open_conversation(text))


def _note_write(context: FeatureContext, asked: NoteWrite, caller: Caller) -> str:
    return Notes(context.actions).change(
        asked.title, caller.place.project, text=asked.text, rename=asked.rename, delete=asked.delete
    )


def _room_list(context: FeatureContext, _: RoomList, caller: Caller) -> str:
    return OwnFiles(context.actions, Books(context)).look(caller.place.project)


def _room_read(context: FeatureContext, asked: RoomRead, caller: Caller) -> str:
    return OwnFiles(context.actions, Books(context)).read(asked.path, asked.offset, caller.place.project)


def _notify(context: FeatureContext, asked: Notify, caller: Caller) -> str:
    if not (text := one_line(asked.text)):
        raise AgentlifeError("life.no_text")
    if len(text) > _NOTICE_LIMIT:
        raise AgentlifeError("life.too_long", limit=_NOTICE_LIMIT)
    if context.rhythm.is_night():
        raise AgentlifeError("life.is_night")
    with context.actions.within_quota("notify", context.home.settings.life.notify.per_day):
        said = context.home.language.say("life.did.notify", text=text)
        context.outbox.add((action := context.actions.log("notify", said, project=caller.place.project)).id)
    return context.outbox.outcome(context.outbox.send(action.id))


def _stop_initiative(context: FeatureContext, *_: object) -> str:
    # The settings belong to no space.
    store = Store(context.home) if context.store.space else context.store
    store.edit(CONFIG, lambda text: set_value(text, "life.initiative.enabled", False))
    context.home.refresh()
    return context.home.language.say("life.initiative.stopped")


def days_tools(context: FeatureContext) -> list[Tool[Any]]:
    settings = context.home.settings.life
    hands, web = settings.hands.enabled, settings.reading.enabled
    every: list[tuple[object, str, type[Struct], Callable[..., str], Effect]] = [
        (True, "life_status", StatusWithProbe if web else Status, _status, "writes"),
        (True, "life_days", Days, _days, "reads"),
        (
            hands and context.home.host.open_conversation,
            "life_open_detail",
            OpenDetail,
            _open_detail,
            "writes",
        ),
        (hands, "room_list", RoomList, _room_list, "reads"),
        (hands, "room_read", RoomRead, _room_read, "reads"),
        (hands, "note_write", NoteWrite, _note_write, "deletes"),
        (settings.notify.enabled, "notify", Notify, _notify, "goes_online"),
        (settings.initiative.enabled, "stop_initiative", StopInitiative, _stop_initiative, "writes"),
    ]
    return [
        Tool(name, arguments, partial(run, context), effect)
        for is_on, name, arguments, run, effect in every
        if is_on
    ]
