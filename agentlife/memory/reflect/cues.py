"""Cues: words that a later message would hold when a memory ought to matter. They are searched, and never shown."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timedelta
from itertools import islice

from agentlife.llm.models import Models
from agentlife.memory.archive import free_places
from agentlife.memory.reflect.request import by_short_id
from agentlife.memory.view import MemoryView
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.layout import CUES, role
from agentlife.store.local_files import JsonFile
from agentlife.store.markdown.equal_lines import heading_of, without_suffix
from agentlife.store.records import Record
from agentlife.text.ids import derived_id
from agentlife.text.strings import clip, well_formed

_MOST_CUES, _LONGEST_CUE = 20, 40
_NO_CUES = "…"
"""Stands for a line that the model passed over, so that it is not asked again."""
_LINES_PER_CALL, _LONGEST_LINE = 25, 300
_CALLS_PER_TICK, _CALLS_PER_DAY = 4, 40
_BETWEEN_SMALL_CALLS = timedelta(minutes=10)
_ORPHAN_AFTER = timedelta(days=1)
"""A sync may bring cues before their line."""


def _cues_id(view: MemoryView, memory: Record) -> str:
    """Return the id of the cues for a memory's present wording. A line that is reworded needs new ones."""
    return derived_id("cues", memory.id, without_suffix(view.full(memory).key))


def write_cues(view: MemoryView, given: Iterable[tuple[Record, list[str]]]) -> None:
    """Store each memory's cues in the archive, in place of those for an earlier wording."""
    store, today = view.store, view.home.now().date().isoformat()
    by_path: dict[str, list[Record]] = {}
    outdated: list[Record] = []
    places = free_places(store, f"{CUES}/{today[:7]}")
    for memory, cues in given:
        if store.find(cues_id := _cues_id(view, memory)):
            continue
        words = dict.fromkeys(clip(well_formed(cue), _LONGEST_CUE) for cue in cues[:_MOST_CUES])
        text = view.home.mask(", ".join(filter(None, words))).text or _NO_CUES
        record = Record(cues_id, "cues", text, day=today, project=memory.project)
        by_path.setdefault(next(places), []).append(record.stamped(sources=[memory.id]))
        outdated += view.cues_of(memory)
    for path, records in by_path.items():
        store.add(path, records)
    store.remove(outdated)


class CueWriter:
    """Asks the model, in batches, for the cues of lines that reflection did not write."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.store, self.home, self._models = view, view.store, view.home, models
        self._last_call = JsonFile(self.store.local / "cues.json", list[datetime])

    def tick(self) -> list[str]:
        """Get the cues of the next few batches, the newest lines first, and say for how many."""
        count = 0
        for _ in range(_CALLS_PER_TICK):
            if not (lines := self._next_batch()):
                break
            count += self._ask(lines)
        return [self.home.language.say("reflection.cued", count=count)] if count else []

    def _next_batch(self) -> list[Record]:
        calls_today = self._models.status().calls_by_job.get("cues", 0)
        if calls_today >= _CALLS_PER_DAY or not self._models.available("cues"):
            return []
        lines, now = self._without_cues(), self.home.now()
        # An editor that saves every few seconds must not cause a call each time.
        asked_lately = any(abs(now - at) < _BETWEEN_SMALL_CALLS for at in self._last_call.read())
        return [] if asked_lately and len(lines) < _LINES_PER_CALL else lines

    @cached_apart_from_log
    def _without_cues(self) -> list[Record]:
        newest_first = sorted(self.view.memories(None), key=lambda r: r.day or "today", reverse=True)
        ids = ((memory, _cues_id(self.view, memory)) for memory in newest_first)
        lacking = (m for m, name in ids if not (self.store.find(name) or self.view.is_forgotten(name)))
        return list(islice(lacking, _LINES_PER_CALL))

    def _ask(self, lines: list[Record]) -> int:
        """Have the model give these lines' cues, and return for how many lines they were stored."""
        named = by_short_id(lines)
        texts = {
            name: ": ".join(filter(None, [heading_of(r), self.view.full(r).text]))
            for name, r in named.items()
        }
        asked = "\n".join(f"{name} {clip(text, _LONGEST_LINE)}" for name, text in texts.items())
        language = self.home.language
        system = language.say("reflection.cues_prompt", cues=language.say("reflection.about_cues"))
        answer = self._models.ask_for("cues", system, asked, dict[str, list[str] | str], max_tokens=2500)
        if answer is None:
            return 0
        if named.keys().isdisjoint(answer):
            self._models.reject("cues", language.say("model.garbage"))
            return 0
        with self.home.locked():
            self.store.refresh()
            # A line may have been forgotten or reworded while the model wrote.
            still = {
                name: r for name, r in named.items() if (now := self.view.get(r.id)) and now.key == r.key
            }
            given = [
                (memory, cues.split(",") if isinstance(cues := answer.get(name, []), str) else cues)
                for name, memory in still.items()
                if self.view.status(memory) == "current"
            ]
            write_cues(self.view, given)
            self._remove_orphans()
            self._last_call.write([self.home.now()])
        return len(given)

    def _remove_orphans(self) -> None:
        """Remove the cues of typed lines that have since been reworded, which gives a line another id."""
        before = (self.home.now() - _ORPHAN_AFTER).date().isoformat()
        pages = (page for page in self.store.area("archive") if role(page.path).kind == "cues")
        old = (record for page in pages for record in page.records if record.day <= before)
        self.store.remove([record for record in old if not self.store.find(record.source)])
