"""What each conversation has been sent. It is kept on this machine and survives a restart."""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from agentlife.store.home import Home
from agentlife.store.local_files import JsonFile
from agentlife.text.ids import derived_id

_KEPT_DAYS = 180


class SentLine(Struct, array_like=True):
    """One line that the model holds. Checksums stand in for its text, which may be purged later."""

    shown: str
    handle: str = ""
    """Empty unless it shows a record."""
    key: str = ""
    path: str = ""
    line: int = 0
    next_id: str = ""


class SentState(Struct):
    """What one conversation's blocks have told the model so far."""

    day: str = ""
    """Of the latest block. Empty until the first one, and again after a compaction."""
    held: dict[str, SentLine] = {}
    essentials: set[str] = set()
    """The essential lines as of the latest block, sent or not, so that only changes count as news."""
    persona_changes: dict[str, str] = {}
    compacted: float = 0
    once_held: set[str] = set()
    """The ids that were withdrawn or compacted away. The model may still know what they said."""

    @property
    def ever_held(self) -> frozenset[str]:
        """The ids of all the records that it was sent."""
        return frozenset(self.once_held.union(key for key, held in self.held.items() if held.handle))


class SystemSection(Struct):
    """The system section, as first sent."""

    persona: str | None = None
    guide: str = ""
    sections: dict[str, str] = {}


class ConversationFiles:
    """The files in the state folder that each conversation has."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder / "conversations"
        self._is_pruned = False

    def sent_state(self, session: str) -> JsonFile[SentState]:
        """Return the file that says what this conversation was sent."""
        return JsonFile(self._folder / f"{derived_id(ascii(session))}.json", SentState)

    def last_block(self, session: str) -> JsonFile[list[str]]:
        """Return the file with the lines of the latest block.

        It is apart from the rest, because a purge removes it.
        """
        return JsonFile(self._folder / f"{derived_id(ascii(session))}.block", list[str])

    def system_section(self, session: str, space: str) -> JsonFile[SystemSection]:
        """Return the file with the system section that this conversation was first sent in this space."""
        return JsonFile(
            self._folder / f"{derived_id(ascii(session))}.{derived_id(space)}.system", SystemSection
        )

    def prune(self) -> None:
        """Drop the conversations that have long been silent, once in a process."""
        if self._is_pruned:
            return
        self._is_pruned = True
        with suppress(OSError):
            paths = list(self._folder.iterdir())
            oldest = time.time() - _KEPT_DAYS * 24 * 3600
            alive = {path.name.partition(".")[0] for path in paths if path.stat().st_mtime > oldest}
            for path in paths:
                if path.name.partition(".")[0] not in alive:
                    path.unlink()


def ever_sent(home: Home, session: str) -> frozenset[str]:
    """Return the ids of all the records that a conversation was sent."""
    return ConversationFiles(home.local).sent_state(session).read().ever_held
