"""The diary in a conversation: what the agent writes into it there, and what a first block shows of it."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timedelta
from itertools import accumulate

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.diary.evidence import drawn_on, happened
from agentlife.features.diary.files import Book, DiaryFiles, is_own
from agentlife.features.feature import Caller
from agentlife.memory.edits import new_record
from agentlife.memory.recall import only_quotes
from agentlife.memory.word_patterns import sentences
from agentlife.prompt.line import PromptLine
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record
from agentlife.text.ids import derived_id
from agentlife.text.strings import one_line

_A_DAY = 4000
"""Characters in each book."""
_SHOWN_DAYS, _SHOWN_LENGTH, _TRIED = 2, 240, 8
_CLOCKS_DIFFER = timedelta(minutes=10)


class OwnWords:
    def __init__(self, files: DiaryFiles) -> None:
        self._files, self.view, self.store, self.home = files, files.view, files.store, files.home
        self._unlinked = JsonFile(self.store.local / "unlinked.json", dict[str, Book])
        """The book of each paragraph that does not yet name the message that it answered."""

    def write(self, book: Book, text: str, caller: Caller) -> None:
        """Add to today's entry. Each paragraph is one escaped line, so none can pose as a memory."""
        today, project = self.home.now().date(), caller.place.project
        earlier = [record.text for record in self._files.records(book, today) or [] if is_own(record)]
        if not text.strip() or len(text) + sum(map(len, earlier)) > _A_DAY:
            raise AgentlifeError("diary.bad_length", limit=_A_DAY)
        events, records = happened(self.view, str(today)).get(project, []), []
        for paragraph in dict.fromkeys(map(one_line, re.split(r"\n\s*\n", self.home.mask(text).text))):
            if paragraph and paragraph not in earlier:
                sources = [r.id for r in drawn_on(paragraph, events, self.home.language)]
                draft = new_record(
                    self.store, paragraph, "diary", project=project, author="agent", sources=sources
                )
                records.append(replace(draft, id=derived_id(book, draft.id), session=caller.session))
        with self.home.locked():
            self._files.save(book, today, records, append=True)
            self._unlinked.write(self._unlinked.read() | {record.id: book for record in records})

    def link(self, turn: Record) -> None:
        """A message is logged after its reply, so only now can what was written during the reply name it."""
        if not self._unlinked.read():
            return
        start, today = (turn.at or self.home.now()) - _CLOCKS_DIFFER, self.home.now().date()
        with self.home.locked():
            waiting, of_others = self._unlinked.read(), dict[str, Book]()
            for book, day in {(book, day) for book in waiting.values() for day in (start.date(), today)}:
                for record in (r for r in self._files.records(book, day) or [] if r.id in waiting):
                    if record.session not in ("", turn.session) or record.project != turn.project:
                        of_others[record.id] = book
                    elif record.at and record.at > start:
                        with suppress(AgentlifeError):  # It must not stop the mood.
                            self._files.restamp(record, reply_to=turn.id)
            self._unlinked.write(of_others)

    def prompt_lines(self, project: str) -> list[PromptLine]:
        """One paragraph from each of the latest public entries, the agent's own if there is one. Those made by
        rule only quote the talk, which the summaries tell."""
        today, lines = self.home.now().date(), dict[str, PromptLine]()
        oldest = str(today - timedelta(_SHOWN_DAYS))
        for page in reversed(self.store.area("diary")):
            file = role(page.path)
            if file.day < oldest or len(lines) == _SHOWN_DAYS:
                break
            if file.kind != "diary" or file.day > str(today):
                continue
            told = [
                r for r in page.records if r.kind == "diary" and r.project == project and not only_quotes(r)
            ]
            for record in self.view.current([*filter(is_own, reversed(told)), *told][:_TRIED]):
                if (start := _start_of(record.text)) and not start.endswith((":", "：")):
                    text = self.home.language.say("prompt.kinds.diary", day=file.day[5:], text=start)
                    lines.setdefault(file.day, PromptLine(record.id, "recent", text, "diary.why"))
        return list(lines.values())


def _start_of(paragraph: str) -> str:
    """Whole sentences, since half of one can say the opposite."""
    starts = accumulate(sentences(paragraph), lambda so_far, more: so_far + " " * so_far[-1].isascii() + more)
    return max((start for start in starts if len(start) <= _SHOWN_LENGTH), key=len, default="")
