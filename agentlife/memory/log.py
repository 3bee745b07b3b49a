"""Making the records of the log, and finding turns in it."""

from __future__ import annotations

import re
from bisect import bisect_right
from datetime import datetime, timedelta

from msgspec.structs import replace

from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.text.ids import derived_id

MESSAGE_LIMIT = 64 * 1024
_CODE_LINES = 30
_CODE_HEAD = 16
_CODE_TAIL = 8
_MASKING_MARGIN = 16 * 1024
_REPLY_WITHIN = 8
"""A reply stands within this many records of its message."""
_INJECTED = re.compile(r"<memory note=[^\n]{0,400}\n(?:(?!<memory ).*\n)*?</memory>\s*")


def _without_middle(text: str, size: int) -> str:
    """Return the text, or only its start and its end if it has more than this many bytes."""
    data = text.encode(errors="surrogatepass")
    if len(data) <= size:
        return text
    half = size // 2 - 4  # The ellipsis needs some bytes too.
    return f"{data[:half].decode(errors='ignore')}\n…\n{data[-half:].decode(errors='ignore')}"


def _shorten_code(text: str) -> str:
    """Return the text with the middle of each long code block left out."""
    parts = text.split("```")
    for at in range(1, len(parts) - 1, 2):
        if len(lines := parts[at].split("\n")) > _CODE_LINES:
            parts[at] = "\n".join([*lines[:_CODE_HEAD], "…", *lines[-_CODE_TAIL:]])
    return "```".join(parts)


def loggable(home: Home, text: str) -> str:
    """Return a message as the log keeps it: masked, shortened, and without any block of memory that it quotes."""
    # Masked with a margin, so that the final cut cannot leave half of a secret unrecognised.
    text = _INJECTED.sub("", _without_middle(text, MESSAGE_LIMIT + _MASKING_MARGIN))
    return _without_middle(_shorten_code(home.mask(text).text), MESSAGE_LIMIT).strip()


def new_turn(
    home: Home, speaker: str, text: str, *, source: str, at: datetime, session: str = "", project: str = ""
) -> Record:
    """Make a turn for `Store.log`. Its id follows from `source` and the speaker, so that nothing is logged twice."""
    time = at.isoformat(timespec="seconds")
    return Record(
        derived_id(source, speaker),
        "turn",
        loggable(home, text),
        day=time[:10],
        time=time,
        project=project,
        speaker=speaker,
        session=session,
    )


def new_action(
    home: Home, action: str, text: str, *, source: str, at: datetime, session: str = "", project: str = ""
) -> Record:
    """Make the record of something that the agent did, with an id like a turn's."""
    turn = new_turn(home, action, text, source=source, at=at, session=session, project=project)
    return replace(turn, kind="action", speaker="", action=action)


def is_new_to_log(store: Store, record: Record) -> bool:
    """Return whether a record has a text, and is neither in the log nor purged from it."""
    return bool(record.text) and not store.find(record.id) and record.id not in store.tombstones.forgotten


def reply_to(store: Store, said: Record) -> Record | None:
    """Return the turn that answers this message, if there is one."""
    records = store.records(said.path) if said.kind == "turn" and said.path else []
    at = bisect_right(records, said.line, key=lambda record: record.line)
    return next(
        (r for r in records[at : at + _REPLY_WITHIN] if r.kind == "turn" and r.reply_to == said.id), None
    )


def recent_messages(
    store: Store, project: str, session: str | None, until: datetime | None = None
) -> list[Record]:
    """Return the user's messages of today and yesterday in one conversation, in order. None means the latest one."""
    end = until or store.home.now()
    days = (store.day(str((end - timedelta(back)).date())) for back in (1, 0))
    said = [
        r
        for log in days
        for r in log
        if r.speaker == "user" and r.project == project and r.at and r.at <= end
    ]
    if said and session is None:
        session = said[-1].session
    return [turn for turn in said if turn.session == session]


def latest_user_turn(store: Store, *, live: bool = False) -> Record | None:
    """Return the user's latest turn. `live` leaves out imported turns."""
    latest: Record | None = None
    for page in reversed(store.area("log")):
        said = page.live_turns if live else [record for record in page.records if record.speaker == "user"]
        if said := [record for record in said if record.time]:
            if latest and latest.day != said[0].day:
                break
            # Reversed, so that of turns with the same time the last one wins.
            latest = max([*reversed(said), *filter(None, [latest])], key=lambda r: r.at or datetime.min)
    return latest
