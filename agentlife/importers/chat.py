"""Importing past conversations into the log."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable

import msgspec

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.old_talk import OldTalkCheck
from agentlife.memory.learn.learner import Learner
from agentlife.memory.log import is_new_to_log, new_turn
from agentlife.memory.off_record.privacy import ImportPrivacy
from agentlife.memory.talk.exchange import with_memories
from agentlife.store.home import Home
from agentlife.store.records import Record
from agentlife.system.clock import parse_time
from agentlife.text.strings import one_line

Progress = Callable[[list[list[Record]]], Iterable[list[Record]]]
"""Wraps the batches of turns, as a progress bar does."""

_NO_SESSION = "import"
_BATCH_SIZE = 1000
_PAUSE_IN_TALK = 30 * 60
"""Seconds of silence after which a role play is over."""
_SLEEP_BETWEEN_BATCHES = 0.01
"""Seconds in which another process can take the home's lock."""


class _ChatLine(msgspec.Struct):
    id: str | int
    time: str
    speaker: str
    text: str
    session: str = _NO_SESSION


def read_chat(home: Home, lines: Iterable[bytes], name: str, project: str) -> list[Record]:
    """Return a turn for each JSON line. A bad line raises an error that gives the file's `name` and the line."""
    turns: list[Record] = []
    now = home.now()
    transcript = ImportPrivacy(home.language)
    for number, written in enumerate(lines, 1):
        try:
            if not (text := written.decode("utf-8-sig").strip()):
                continue
            line = msgspec.json.decode(text, type=_ChatLine)
            at = parse_time(line.time, now)
            if not 1970 < at.year < 9999 or not line.speaker.strip():
                raise ValueError(line.time if line.speaker.strip() else "`speaker` is empty")
        except (ValueError, OverflowError) as error:
            raise AgentlifeError("agent.bad_chat_line", file=name, line=number, cause=error) from error
        speaker = one_line(line.speaker)
        speaker = speaker.lower() if speaker.lower() in ("user", "assistant") else speaker
        is_reply = speaker == "assistant" and turns and turns[-1].speaker == "user" and turns[-1].text
        # Files reuse ids such as "1", so the id alone cannot tell whether a turn was imported before.
        source = f"chat:{line.id}:{line.time}:{line.text}"
        conversation = str(at.date()) if line.session == _NO_SESSION else line.session
        kept = transcript.kept(conversation, speaker, line.text)
        turn = new_turn(home, speaker, kept, source=source, at=at, session=line.session, project=project)
        turns.append(turn.stamped(imported_id=str(line.id), reply_to=turns[-1].id if is_reply else ""))
    return turns


def import_turns(learner: Learner, turns: Iterable[Record], progress: Progress = iter) -> dict[str, int]:
    """Log the turns that are new, learn from the user's, and return the counts.

    It works in batches, so that a running DSH can write between them.
    """
    store = learner.store
    logged = skipped = 0
    memories: set[str] = set()
    for batch in progress(_batches(turns)):
        if logged:
            time.sleep(_SLEEP_BETWEEN_BATCHES)
        with store.home.locked():
            store.refresh(thorough=True)
            forgotten = store.tombstones.forgotten
            new = list(
                {t.id: t for t in batch if is_new_to_log(store, t) and t.reply_to not in forgotten}.values()
            )
            learned = learner.learn_many(new)
            store.log([with_memories(turn, learned.get(turn.id, [])) for turn in new])
        logged += len(new)
        skipped += len(batch) - len(new)
        memories.update(memory.id for found in learned.values() for memory in found)
    OldTalkCheck(learner.view).check(save=True)
    return {"turns": logged, "skipped": skipped, "memories": len(memories)}


def _batches(turns: Iterable[Record]) -> list[list[Record]]:
    """Sort the turns by time and split them. A batch ends only at a pause, so that no role play is cut in two."""
    batches: list[list[Record]] = []
    for turn in sorted(turns, key=_seconds):
        is_full = bool(batches) and len(batches[-1]) >= _BATCH_SIZE
        if not batches or (is_full and _seconds(turn) - _seconds(batches[-1][-1]) > _PAUSE_IN_TALK):
            batches.append([])
        batches[-1].append(turn)
    return batches


def _seconds(turn: Record) -> float:
    return turn.at.timestamp() if turn.at else 0
