"""A block in the making, and what its conversation will have been sent after it."""

from __future__ import annotations

from bisect import bisect_right
from itertools import chain

from msgspec.structs import replace

from agentlife.memory.talk.sent import SentLine, SentState
from agentlife.memory.view import MemoryView
from agentlife.prompt.block import Block, as_line
from agentlife.prompt.line import PromptLine
from agentlife.results.prompt import Choice
from agentlife.store.records import Record
from agentlife.text.ids import checksum

_WITHDRAWN = "withdrawn:"


class Draft:
    """A block being filled. `before` is what its conversation was sent, and `after` what it will have been."""

    def __init__(self, view: MemoryView, before: SentState, session: str, budget: int) -> None:
        self.view, self.store, self.language = view, view.store, view.home.language
        self.before, self._session = before, session
        self.after = replace(before, held=dict(before.held), persona_changes=dict(before.persona_changes))
        self.choices: dict[str, Choice] = {}
        self.said = {held.key for held in before.held.values()}
        """The keys of the texts that need not be sent."""
        self._block = Block(budget, self.language)

    @property
    def space_left(self) -> int:
        return self._block.space_left

    def holds(self, record: Record) -> bool:
        """Return whether the conversation already has what this record says."""
        if record.id in self.after.held or (record.key and record.key in self.said):
            return True
        made = self.store.citing(record.id) if record.kind == "turn" else []
        if self.view.says_more_than_learned(record):
            made = [r for r in made if not r.is_memory]
        # A goal or a quotation tells its turn. A model's summary only names the subject.
        if any(r.id in self.after.held and (r.kind, r.author) != ("summary", "model") for r in made):
            return True
        return record.kind in ("turn", "summary") and self.was_said_here(record)

    def was_said_here(self, turn: Record) -> bool:
        at = turn.at if turn.session and turn.session == self._session else None
        return at is not None and at.timestamp() > self.before.compacted

    def was_heard(self, memory: Record | None) -> bool:
        """Return whether the model heard the user say it in this very conversation."""
        if not memory or memory.typed or not self.before.day:
            return False
        return any(self.was_said_here(turn) for turn in map(self.view.get, memory.sources) if turn)

    def add(self, line: PromptLine) -> bool:
        """Add a line unless the conversation has it. Return False only if it is wanted and does not fit."""
        record, held = self.view.get(line.key), self.after.held.get(line.key)
        shown = checksum(line.text)
        if record and (self.view.status(record) != "current" or (record.is_memory and self.holds(record))):
            return True
        if held and (held.shown == shown or held is not self.before.held.get(line.key)):
            return True
        handle = (held.handle if held else self._handle(record.id)) if record else ""
        text = as_line(self.view.home.mask(line.text).text)
        order = (
            (record.path, record.line) if record and line.part in ("core", "project", "inbox") else ("", 0)
        )
        fits = self._block.add(line.key, line.part, f"[{handle}] {text}" if handle else text, order)
        reason = self.language.say(line.reason if fits else "prompt.why.no_room")
        self.choices[line.key] = Choice(line.key, text, line.part, fits, reason)
        if fits:
            self.after.held[line.key] = self._held(shown, handle, record) if record else SentLine(shown)
            self.said.add(record.key if record else "")
        return fits

    def withdraw(self, keys: list[str]) -> None:
        """Take lines back by their handles."""
        handles = " ".join(f"[{self.before.held[key].handle}]" for key in keys)
        name, text = _WITHDRAWN + ",".join(keys), self.language.say("prompt.withdrawn", handles=handles)
        if self.add(PromptLine(name, "withdrawn", text, "prompt.why.withdrawn")):
            self.said -= {self.after.held.pop(key).key for key in (name, *keys)}
            self.after.once_held = self.after.once_held | set(keys)

    def close(self) -> str:
        text, dropped = self._block.close()
        for key in dropped:
            self._undo(key)
        return text

    def _held(self, shown: str, handle: str, record: Record) -> SentLine:
        records = self.store.pages[record.path].records
        below = bisect_right(records, record.line, key=lambda r: r.line)
        next_id = records[below].id if below < len(records) else ""
        return SentLine(shown, handle, record.key, record.path, record.line, next_id)

    def _handle(self, record_id: str) -> str:
        """Return the shortest start of the id, four characters at least, that no other sent line has."""
        taken = {held.handle for held in chain(self.before.held.values(), self.after.held.values())}
        return next(
            (record_id[:n] for n in range(4, len(record_id)) if record_id[:n] not in taken), record_id
        )

    def _undo(self, key: str) -> None:
        self.choices[key] = replace(
            self.choices[key], included=False, reason=self.language.say("prompt.why.no_room")
        )
        self.after.held.pop(key, None)
        restored = key.removeprefix(_WITHDRAWN).split(",")
        self.after.held.update(
            {name: self.before.held[name] for name in restored if name in self.before.held}
        )
