"""The diary in a conversation: what the agent writes into it there, and what a first block shows of it."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timedelta

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.diary.evidence import drawn_on, happened
from agentlife.features.diary.files import DiaryFiles, DiaryKind, is_own
from agentlife.features.feature import Caller
from agentlife.memory.new_record import new_record
from agentlife.memory.recall import only_quotes
from agentlife.prompt.line import PromptLine
from agentlife.search.word_patterns import opening_sentences
from agentlife.store.layout import role
from agentlife.store.local_files import JsonFile
from agentlife.store.records import Record
from agentlife.text.ids import derived_id
from agentlife.text.strings import one_line

_DAILY_LIMIT = 4000
"""Characters, for the public and the private entry each."""
_SHOWN_DAYS = 2
_SHOWN_LENGTH = 240
_PARAGRAPHS_TRIED = 8
_CLOCKS_DIFFER = timedelta(minutes=10)


class ConversationDiary:
    """Adds the agent's own words to today's entry, and quotes the latest entries in a first block."""

    def __init__(self, files: DiaryFiles) -> None:
        self._files, self.view, self.store, self.home = files, files.view, files.store, files.home
        self._unlinked = JsonFile(self.store.local / "unlinked.json", dict[str, DiaryKind])
        """The paragraphs that do not yet name the message that they answered, each with its kind of entry."""

    def write(self, kind: DiaryKind, text: str, caller: Caller) -> None:
        """Add to today's entry. Each paragraph is one escaped line, so none can pose as a memory."""
        today = self.home.now().date()
        project = caller.place.project
        earlier = [record.text for record in self._files.records(kind, today) or [] if is_own(record)]
        if not text.strip() or len(text) + sum(map(len, earlier)) > _DAILY_LIMIT:
            raise AgentlifeError("diary.bad_length", limit=_DAILY_LIMIT)
        events = happened(self.view, str(today)).get(project, [])
        records = []
        for paragraph in dict.fromkeys(map(one_line, re.split(r"\n\s*\n", self.home.mask(text).text))):
            if paragraph and paragraph not in earlier:
                sources = [r.id for r in drawn_on(paragraph, events, self.home.language)]
                draft = new_record(
                    self.store, paragraph, "diary", project=project, author="agent", sources=sources
                )
                records.append(replace(draft, id=derived_id(kind, draft.id), session=caller.session))
        with self.home.locked():
            self._files.save(kind, today, records, append=True)
            self._unlinked.write(self._unlinked.read() | {record.id: kind for record in records})

    def link_to_message(self, turn: Record) -> None:
        """Make the paragraphs that were written during a reply name the message that it answered.

        A message is logged only after its reply, so they could not do so before.
        """
        if not self._unlinked.read():
            return
        start = (turn.at or self.home.now()) - _CLOCKS_DIFFER
        today = self.home.now().date()
        with self.home.locked():
            waiting = self._unlinked.read()
            of_others = dict[str, DiaryKind]()
            for kind, day in {(kind, day) for kind in waiting.values() for day in (start.date(), today)}:
                for record in (r for r in self._files.records(kind, day) or [] if r.id in waiting):
                    if record.session not in ("", turn.session) or record.project != turn.project:
                        of_others[record.id] = kind
                    elif record.at and record.at > start:
                        with suppress(AgentlifeError):  # One file that cannot be written stops no other.
                            self._files.restamp(record, reply_to=turn.id)
            self._unlinked.write(of_others)

    def prompt_lines(self, project: str) -> list[PromptLine]:
        """Return one paragraph from each of the latest public entries, the agent's own if there is one.

        Those made by rule are left out: they only quote the talk, which the summaries tell.
        """
        today = self.home.now().date()
        lines = dict[str, PromptLine]()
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
            for record in self.view.current([*filter(is_own, reversed(told)), *told][:_PARAGRAPHS_TRIED]):
                if (start := _start_of(record.text)) and not start.endswith((":", "：")):
                    text = self.home.language.say("prompt.kinds.diary", day=file.day[5:], text=start)
                    lines.setdefault(file.day, PromptLine(record.id, "recent", text, "diary.why"))
        return list(lines.values())


def _start_of(paragraph: str) -> str:
    """Return as many whole sentences as fit, since half of one can say the opposite."""
    start = ""
    for sentence in opening_sentences(paragraph):
        gap = " " if start and start[-1].isascii() else ""
        if len(start + gap + sentence) > _SHOWN_LENGTH:
            break
        start += gap + sentence
    return start
