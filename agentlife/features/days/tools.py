"""The tools of the agent's own days. Their docstrings go with every request, hence the telegram style."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.days.life_line import evidence, hours
from agentlife.memory.room import Caller, Effect, Tool
from agentlife.store.config.load import CONFIG
from agentlife.store.store import Store
from agentlife.text.strings import clip, one_line

if TYPE_CHECKING:
    from agentlife.features.days.life import Life

_MOST_DAYS = 7
_REMINDERS_LISTED = 40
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


class BookNext(Struct):
    """Read on."""

    book: str = ""


class Lookup(Struct):
    """Look up a term, or read an address that the user or a search gave. search: list web results."""

    term: str
    search: bool = False


class PluginSearch(Struct):
    """Find DSH plugins on GitHub. Installing one is up to the user."""

    query: str


class StopInitiative(Struct):
    """Stop messaging the user unprompted, if they ask you to."""


class Notify(Struct):
    """Send the user a short notification. Rarely."""

    text: str


class Schedule(Struct):
    """Reminders that wake this chat. when: "2026-11-04 09:00 CET", "in 20 minutes", "工作日 8:30", "每年腊月初八"."""

    action: Literal["create", "list", "update", "delete"]
    when: str = ""
    text: str = ""
    id: str = ""


def _status(life: Life, asked: Status | StatusWithProbe, _: Caller) -> str:
    say = life.home.language.say
    done = life.tick_now() if asked.tick else []
    lines = [
        say("life.now", time=f"{life.home.now():%Y-%m-%d %H:%M}", phase=say(f"life.phase.{life.phase()}"))
    ]
    if body := life.body():
        lines.append(body["text"])
    if life.speaks_first():
        lines.append(life.initiative.status())
    if asked.tick:
        lines += done or [say("life.nothing_due")]
    elif actions := life.library.current(life.actions.recent()):
        lines.append(
            say("life.latest", time=actions[-1].time[11:16], text=life.home.mask(actions[-1].text).text)
        )
    if isinstance(asked, StatusWithProbe) and asked.probe:
        lines.append(life.lookup.probe())
    return "\n".join(lines)


def _days(life: Life, asked: Days, _: Caller) -> str:
    say, today = life.home.language.say, life.home.now().date()
    if asked.date and not datetime.date(1971, 1, 1) <= asked.date <= today:
        raise AgentlifeError("life.not_past", today=today)
    days, text = life.days(min(max(1, asked.days), _MOST_DAYS), asked.date), ""
    for number, day in enumerate(days):
        # Each day gets its share of what is left, so that a busy one does not push the others out.
        room = (_ANSWER_LIMIT - len(text)) // (len(days) - number)
        head = day["day"] if day["blocks"] else f"{day['day']}: {say('life.line.empty')}"
        foot = [day["body"]["text"]] if day["body"] and len(days) == 1 else []
        lines = [_line(block, ids=4 if len(days) == 1 else 1) for block in day["blocks"] if block["evidence"]]
        sizes = accumulate(len(line) + 1 for line in reversed(lines))
        if left_out := sum(size > room - _FRAME - len("".join(foot)) for size in sizes):
            lines[:left_out] = [say("life.line.earlier", count=left_out)]
        text += "\n".join([head, *lines, *foot]) + "\n"
    return text.rstrip()


def _line(block: dict[str, Any], ids: int) -> str:
    names = block["evidence"][: 1 if block["kind"] == "talk" else ids]
    return " ".join([hours(block), clip(block["text"], 160), *(f"[{name}]" for name in names)])


def _open_detail(life: Life, asked: OpenDetail, caller: Caller) -> str:
    library, say = life.library, life.home.language.say
    event, open_conversation = library.get(asked.id.strip("[] ")), life.home.host.open_conversation
    is_real = event and event.time and event.kind != "dream" and library.standing(event) == "current"
    if not (open_conversation and event and is_real):
        raise AgentlifeError("life.no_event", id=asked.id[:40])
    records = [event, *library.current(evidence(library, event))]
    lines = (
        say("reading.from_web", text=one_line(r.text)) if r.kind == "reading" else clip(r.text, 600)
        for r in records
    )
    text = say(
        "life.detail", time=event.time[:16].replace("T", " "), text=life.home.mask("\n".join(lines)).text
    )
    with life.actions.within_quota("open", life.home.settings.life.hands.conversations_per_day):
        attempt = life.actions.log(
            "open", say("life.did.open"), sources=[event.id], project=caller.place.project
        )
    with life.actions.waiting_for(attempt):
        return say("life.opened", id=open_conversation(text))


def _note_write(life: Life, asked: NoteWrite, caller: Caller) -> str:
    from agentlife.features.days.notes import Notes

    return Notes(life.actions).change(
        asked.title, caller.place.project, text=asked.text, rename=asked.rename, delete=asked.delete
    )


def _room_list(life: Life, _: RoomList, caller: Caller) -> str:
    return life.hands.look(caller.place.project)


def _room_read(life: Life, asked: RoomRead, caller: Caller) -> str:
    return life.hands.read(asked.path, asked.offset, caller.place.project)


def _lookup(life: Life, asked: Lookup, caller: Caller) -> str:
    return life.lookup.answer(asked.term, caller.place.project, search=asked.search)


def _plugin_search(life: Life, asked: PluginSearch, caller: Caller) -> str:
    return life.lookup.plugins(asked.query, caller.place.project)


def _book_next(life: Life, asked: BookNext, _: Caller) -> str:
    if not (path := life.books.find(asked.book)):
        if not (found := life.books.in_catalogue(asked.book)):
            raise AgentlifeError("life.no_book")
        return life.home.language.say("life.in_catalogue", books="\n".join(found))
    action, passage = life.books.read_on(path)
    return f"{action.text}\n{life.home.language.say('life.from_book', text=passage)}"


def _notify(life: Life, asked: Notify, caller: Caller) -> str:
    if not (text := one_line(asked.text)):
        raise AgentlifeError("life.no_text")
    if len(text) > _NOTICE_LIMIT:
        raise AgentlifeError("life.too_long", limit=_NOTICE_LIMIT)
    if life.rhythm.is_night():
        raise AgentlifeError("life.is_night")
    with life.actions.within_quota("notify", life.home.settings.life.notify.per_day):
        said = life.home.language.say("life.did.notify", text=text)
        life.deliveries.add((action := life.actions.log("notify", said, project=caller.place.project)).id)
    return life.deliveries.outcome(life.deliveries.send(action.id))


def _stop_initiative(life: Life, *_: object) -> str:
    from agentlife.store.config.edit import set_value

    # The settings belong to no space.
    store = Store(life.home) if life.store.space else life.store
    store.edit(CONFIG, lambda text: set_value(text, "life.initiative.enabled", False))
    life.home.refresh()
    return life.home.language.say("life.initiative.stopped")


def _schedule(life: Life, asked: Schedule, caller: Caller) -> str:
    say, schedule = life.home.language.say, life.schedule
    if asked.action == "delete":
        schedule.delete(asked.id)
        return say("reminders.deleted")
    if asked.action == "create":
        shown = [schedule.shown(schedule.create(asked.when, asked.text, caller.session, caller.place))]
    elif asked.action == "update":
        shown = [schedule.shown(schedule.update(asked.id, asked.when, asked.text))]
    else:
        shown = schedule.waiting()
    lines = [f"[{reminder['id']}] {reminder['summary']}" for reminder in shown[:_REMINDERS_LISTED]]
    if len(shown) > len(lines):
        lines.append(say("reminders.more", count=len(shown) - len(lines)))
    return "\n".join(lines) or say("reminders.none")


def table(life: Life) -> list[Tool[Any]]:
    settings = life.home.settings.life
    hands, web = settings.hands.enabled, settings.reading.enabled
    every: list[tuple[object, str, type[Struct], Callable[..., str], Effect]] = [
        (True, "life_status", StatusWithProbe if web else Status, _status, "writes"),
        (True, "life_days", Days, _days, "reads"),
        (hands and life.home.host.open_conversation, "life_open_detail", OpenDetail, _open_detail, "writes"),
        (hands, "room_list", RoomList, _room_list, "reads"),
        (hands, "room_read", RoomRead, _room_read, "reads"),
        (hands, "note_write", NoteWrite, _note_write, "deletes"),
        (hands, "book_next", BookNext, _book_next, "goes_online" if web else "writes"),
        (hands and web, "lookup", Lookup, _lookup, "goes_online"),
        (hands and web, "plugin_search", PluginSearch, _plugin_search, "goes_online"),
        (settings.notify.enabled, "notify", Notify, _notify, "goes_online"),
        (settings.initiative.enabled, "stop_initiative", StopInitiative, _stop_initiative, "writes"),
        (settings.reminders.enabled, "schedule", Schedule, _schedule, "deletes"),
    ]
    return [
        Tool(name, arguments, partial(run, life), effect)
        for is_on, name, arguments, run, effect in every
        if is_on
    ]
