"""Bringing past conversations into the log."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from operator import itemgetter
from typing import TYPE_CHECKING

import msgspec

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.arrivals import Arrivals
from agentlife.memory.log import new_turn, unlogged
from agentlife.memory.off_record.privacy import Transcript
from agentlife.memory.talk.exchange import with_memories
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.system.clock import parse_time
from agentlife.text.strings import one_line

if TYPE_CHECKING:
    from agentlife.memory.learn.learner import Learner

Progress = Callable[[list[list[Record]]], Iterable[list[Record]]]
_NO_SESSION = "import"
_BATCH = 1000
_PAUSE = 30 * 60
_HANDOVER = 0.01
"""Seconds in which another process can take the home's lock."""


class Line(msgspec.Struct):
    id: str | int
    time: str
    speaker: str
    text: str
    session: str = _NO_SESSION


def read_chat(home: Home, lines: Iterable[bytes], name: str, project: str) -> list[Record]:
    turns: list[Record] = []
    now, transcript = home.now(), Transcript(home.language)
    for number, written in enumerate(lines, 1):
        try:
            if not (text := written.decode("utf-8-sig").strip()):
                continue
            line = msgspec.json.decode(text, type=Line)
            at = parse_time(line.time, now)
            if not 1970 < at.year < 9999 or not line.speaker.strip():
                raise ValueError(line.time if line.speaker.strip() else "`speaker` is empty")
        except (ValueError, OverflowError) as error:
            raise AgentlifeError("agent.bad_chat_line", file=name, line=number, cause=error) from error
        speaker = one_line(line.speaker)
        speaker = speaker.lower() if speaker.lower() in ("user", "assistant") else speaker
        answers = (
            turns[-1].id
            if turns and turns[-1].text and (turns[-1].speaker, speaker) == ("user", "assistant")
            else ""
        )
        # Files reuse ids such as "1", so the id alone cannot tell whether a turn was imported before.
        source = f"chat:{line.id}:{line.time}:{line.text}"
        kept = transcript.kept(
            str(at.date()) if line.session == _NO_SESSION else line.session, speaker, line.text
        )
        turns.append(
            new_turn(
                home, speaker, kept, source=source, at=at, session=line.session, project=project
            ).stamped(imported_id=str(line.id), reply_to=answers)
        )
    return turns


def import_turns(
    store: Store, learner: Learner, turns: Iterable[Record], progress: Progress = iter
) -> dict[str, int]:
    """Log the turns that are new, and learn from the user's. In batches, so that a running DSH can write between."""
    logged, skipped, memories = 0, 0, set[str]()
    for batch in progress(_batches(turns)):
        if logged:
            time.sleep(_HANDOVER)
        with store.home.locked():
            store.refresh(thorough=True)
            dead = store.tombstones.dead
            new = list({t.id: t for t in batch if unlogged(store, t) and t.reply_to not in dead}.values())
            learned = learner.learn_many(new)
            store.log([with_memories(t, learned.get(t.id, [])) for t in new])
        logged, skipped = logged + len(new), skipped + len(batch) - len(new)
        memories.update(memory.id for found in learned.values() for memory in found)
    Arrivals(learner.view).judge(save=True)
    return {"turns": logged, "skipped": skipped, "memories": len(memories)}


def _batches(turns: Iterable[Record]) -> list[list[Record]]:
    """In order of time. A batch ends only at a pause, by which a role play is over."""
    batches: list[list[Record]] = []
    before = 0.0
    for at, record in sorted(((r.at.timestamp() if r.at else 0, r) for r in turns), key=itemgetter(0)):
        if not batches or (len(batches[-1]) >= _BATCH and at - before > _PAUSE):
            batches.append([])
        batches[-1].append(record)
        before = at
    return batches
