"""Reading the texts in `books/` a passage at a time."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timedelta

from agentlife.errors import AgentlifeError
from agentlife.features.feature import FeatureContext
from agentlife.features.formats.child_process import parse_in_child
from agentlife.features.formats.decoding import decoded
from agentlife.features.shared.day_state import DayState, read_day_state, save_day_state
from agentlife.results.features import Book
from agentlife.store.layout import file_name
from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.own_files import files_in, is_free_of_links
from agentlife.store.records import Record
from agentlife.text.strings import fold

_PASSAGE_LENGTH = 1800
_GUTENBERG = re.compile(r"(?:https?://(?:www\.)?gutenberg\.org/ebooks/|pg|#)?(\d{1,6})/?")
_START = re.compile(r"\*\*\* ?START OF TH\w+ PROJECT GUTENBERG.*\s*")
_END = re.compile(r"\*\*\* ?END OF TH\w+ PROJECT GUTENBERG")
_LAST_BREAK = re.compile(r"(?s).*\n\n|.*[.!?。！？][”\"」]?|.*\s")
_CATALOGUE_LASTS = timedelta(days=30)
_PASSED_OVER_DAYS = 7
_FINISHED = 10**9
"""The bookmark of a book that has been read to its end."""


def _file_name_of(path: str) -> str:
    """Return a book's file name, by which its bookmark is kept."""
    return path.partition("/")[2]


def title_of(name: str) -> str:
    """Return a book's file name without its Project Gutenberg number and its ending."""
    return re.sub(r"^pg\d+ |\.\w+$", "", name)


def _percent(state: DayState, name: str) -> int | None:
    """Return how much of a book has been read, or None if its length is not known, as with an imported bookmark."""
    mark, length = state.bookmarks.get(name, 0), state.lengths.get(name)
    if mark >= _FINISHED:
        return 100
    if length:
        return min(99, 100 * mark // length)
    return None if mark else 0


class Books:
    """Finds, downloads and reads the books of one space, and keeps their bookmarks."""

    def __init__(self, context: FeatureContext) -> None:
        self._context = context
        self.actions, self.store, self.home = context.actions, context.store, context.home

    def listed(self) -> list[Book]:
        """Return every book, with how much of it has been read."""
        state = None
        with suppress(AgentlifeError):  # A broken state.json is reported elsewhere.
            state = read_day_state(self.store)
        return [
            Book(title_of(_file_name_of(path)), path, _percent(state, _file_name_of(path)) if state else None)
            for path in files_in(self.store, "books")
        ]

    def text(self, path: str) -> str:
        """Return a book's text without Project Gutenberg's front and back matter, which stays in the file."""

        with self.home.thread_lock.released():
            data = self.store.data(path) or b""
            try:
                text = parse_in_child("epub", data).text if path.lower().endswith(".epub") else decoded(data)
            except AgentlifeError as error:
                cause = self.home.language.explain(error)
                raise AgentlifeError("life.bad_book", path=path, cause=cause) from error
        start, end = _START.search(text), _END.search(text)
        text = text[start.end() if start else 0 : end.start() if end else None].strip()
        if not text:
            raise AgentlifeError("life.empty_book", path=path)
        return text

    def current(self) -> str | None:
        """Return the path of the book being read, or else of the first unfinished one.

        One that would not open is passed over for a week.
        """
        if not (paths := files_in(self.store, "books")):
            return None
        state = read_day_state(self.store)
        broken = {action.book for action in self.actions.recent(_PASSED_OVER_DAYS)}
        unfinished = [
            p for p in paths if p not in broken and state.bookmarks.get(_file_name_of(p), 0) < _FINISHED
        ]
        return min(unfinished, key=lambda path: _file_name_of(path) != state.book, default=None)

    def find(self, wanted: str) -> str | None:
        """Return a book's path by words of its name, or by its Project Gutenberg number, downloading it if need be."""
        wanted = fold(wanted.strip()).removeprefix("books/")
        paths = files_in(self.store, "books")
        if not wanted:
            return self.current()
        if found := _GUTENBERG.fullmatch(wanted):
            patterns = [rf"^pg{int(found[1])}\b"]
            if wanted.isdecimal():  # A bare number may also be a title, such as 1984.
                patterns.append(rf"(?<!\d){wanted}(?!\d)")
            ours = (
                path
                for pattern in patterns
                for path in paths
                if re.search(pattern, fold(_file_name_of(path)))
            )
            return next(ours, None) or self._download(int(found[1]))
        words = re.findall(r"\w+", wanted) or [wanted]
        return min(
            (p for p in paths if all(word in fold(_file_name_of(p)) for word in words)), key=len, default=None
        )

    def in_catalogue(self, wanted: str) -> list[str]:
        """Return a line for each of Project Gutenberg's books that fit, or none while downloads are off."""
        if not (wanted.strip() and self.home.settings.life.reading.enabled):
            return []
        # Downloads are off by default, and then it need not load.
        from agentlife.features.reading.catalogue import Catalogue, parse_catalogue  # noqa: PLC0415

        path = self.home.cache / "gutenberg"
        today = self.home.now().date()
        catalogue = load_cache(path, Catalogue)
        if not catalogue or abs(today - catalogue.fetched) > _CATALOGUE_LASTS:
            with self.actions.waiting_for(self._log_download("life.did.catalogue")):
                catalogue = parse_catalogue(self._context.web.catalogue(), today)
                save_cache(path, catalogue)
        with self.home.thread_lock.released():
            return catalogue.matches(wanted)

    def read_next_passage(self, path: str, *, unprompted: bool = False) -> tuple[Record, str]:
        """Move the bookmark on by one passage. Return the logged action and the passage."""
        name = _file_name_of(path)
        text = self._text_or_failure(path)
        with self.actions.within_quota("book", self.home.settings.life.hands.passages_per_day):
            state = read_day_state(self.store)
            bookmark = state.bookmarks.get(name, 0)
            start = bookmark if bookmark < len(text) else 0
            passage = text[start : start + _PASSAGE_LENGTH]
            if start + _PASSAGE_LENGTH < len(text) and (
                whole := _LAST_BREAK.match(passage, _PASSAGE_LENGTH // 2)
            ):
                passage = passage[: whole.end()]
            end = start + len(passage)
            is_over = end == len(text)
            bookmarks = state.bookmarks | {name: _FINISHED if is_over else end}
            save_day_state(
                self.store, book=name, bookmarks=bookmarks, lengths=state.lengths | {name: len(text)}
            )
            said = self.home.language.say("life.did.book", path=path, start=start, end=end, total=len(text))
            if is_over:
                said += self.home.language.say("life.did.finished")
            return self.actions.log("book", said, unprompted=unprompted), self.home.mask(passage.strip()).text

    def _text_or_failure(self, path: str) -> str:
        """Return a book's text, or log that it does not open and raise.

        Such a book must not keep the agent from the others, nor be tried at every tick.
        """
        try:
            return self.text(path)
        except AgentlifeError as error:
            if error.key != "store.cannot_read":  # Another program holds it for now.
                said = self.home.language.say("life.did.failure", cause=self.home.language.explain(error))
                self.actions.log("failure", said, book=path)
            raise

    def _log_download(self, key: str, **values: object) -> Record:
        quota = self.home.settings.life.hands.downloads_per_day
        return self.actions.log_within_quota("download", quota, self.home.language.say(key, **values))

    def _download(self, number: int) -> str:
        """Fetch a book from Project Gutenberg, and return its path."""
        if not self.home.settings.life.reading.enabled:
            raise AgentlifeError("life.no_downloads")
        if not is_free_of_links(self.store, self.store.path_on_disk("books")):
            raise AgentlifeError("life.not_in_room", path="books")
        with self.actions.waiting_for(self._log_download("life.did.download", number=number)):
            if not _START.search(text := self._context.web.book(number)):
                raise AgentlifeError("reading.empty")
        title = re.search(r"(?m)^Title: *(.+)", text[:5000])
        path = f"books/pg{number} {file_name(title[1] if title else '')}.txt"
        self.store.create(path, text)
        return self.store.path_on_disk(path)
