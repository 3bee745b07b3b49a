"""The talk that the model has yet to read, in pieces that fit one call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agentlife.memory.talk.quotes import conversations_in
from agentlife.memory.view import MemoryView
from agentlife.store.layout import role
from agentlife.store.records import Record
from agentlife.text.strings import one_line

DOZEN = 12
_MOST_CHARACTERS = 16_000
_LONGEST_MESSAGE, _LONGEST_REPLY, _LONGEST_AT_WORK = 3000, 500, 1200
_EARLIER = 2
"""How many exchanges before a stretch are shown with it, so that "she" and "that" can be understood."""

Exchange = list[Record]
"""A message and the replies to it. One that the agent began has no message."""


class Stretch(NamedTuple):
    """Some unread exchanges of one conversation on one day."""

    exchanges: list[Exchange]
    earlier: list[Exchange]

    @property
    def turns(self) -> list[Record]:
        return [turn for exchange in self.exchanges for turn in exchange]

    @property
    def first(self) -> Record:
        return self.exchanges[0][0]

    @property
    def last(self) -> Record:
        return self.exchanges[-1][-1]


def time_of(turn: Record) -> datetime:
    """Return when a turn was said. Every turn of a log has at least its file's day."""
    return turn.at or datetime.fromisoformat("1971-01-01T00:00Z")


def excerpt(turn: Record) -> str:
    """Return what the model is shown of a turn: one line, without the middle if it is long."""
    if turn.kind == "action":  # A trace. Its first line only names the tools.
        return _without_middle(" ; ".join(turn.text.splitlines()[1:]), 2 * _LONGEST_AT_WORK)
    longest_reply = _LONGEST_AT_WORK if turn.project else _LONGEST_REPLY
    return _without_middle(
        one_line(turn.text), longest_reply if turn.speaker == "assistant" else _LONGEST_MESSAGE
    )


def _without_middle(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]} […] {text[-length // 2 :]}"


def unread_by_day(view: MemoryView) -> dict[str, int]:
    """Return how many turns are unread on each day that has any, oldest first. No log is unpacked for it."""
    logged = Counter[str]()
    for page in view.store.area("log"):
        logged[role(page.path).day] += page.turns
    is_purged = view.store.tombstones.is_purged
    unread = {
        day: logged[day] - sum(not is_purged(name) for name in view.read_on(day)) for day in logged if day
    }
    return {day: count for day, count in unread.items() if count > 0}


def conversations_on(view: MemoryView, day: str) -> list[list[Exchange]]:
    """Return a day's conversations in the order in which they began."""
    found = []
    for turns in conversations_in(view.store.day(day)).values():
        exchanges: list[Exchange] = []
        for turn in turns:
            if exchanges and turn.speaker == "assistant" and turn.reply_to in ("", exchanges[-1][0].id):
                exchanges[-1].append(turn)
            else:
                exchanges.append([turn])
        found.append(exchanges)
    return sorted(found, key=lambda exchanges: time_of(exchanges[0][0]))


def split(conversation: list[Exchange], unread: list[Exchange], most: int = DOZEN) -> Iterator[Stretch]:
    """Yield a conversation's unread exchanges in stretches of about `most`."""
    places = {exchange[0].id: at for at, exchange in enumerate(conversation)}
    start = 0
    while start < len(unread):
        # A few left over are not worth a call of their own.
        count = most if len(unread) - start > most + most // 3 else len(unread) - start
        taken, size = list[Exchange](), 0
        for exchange in unread[start : start + count]:
            size += sum(len(excerpt(turn)) for turn in exchange)
            if taken and size > _MOST_CHARACTERS:
                break
            taken.append(exchange)
        at = places[taken[0][0].id]
        yield Stretch(taken, conversation[max(0, at - _EARLIER) : at])
        start += len(taken)
