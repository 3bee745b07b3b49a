"""Reading the texts in `books/` a passage at a time."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import timedelta

from agentlife.errors import AgentlifeError
from agentlife.features.feature import FeatureContext
from agentlife.features.shared.day_state import Own, read_own, save_own
from agentlife.results.features import Book
from agentlife.store.layout import file_name
from agentlife.store.local_files import load_cache, save_cache
from agentlife.store.own_files import files_in, is_inside
from agentlife.store.records import Record
from agentlife.text.strings import fold

_PASSAGE = 1800
_GUTENBERG = re.compile(r"(?:https?://(?:www\.)?gutenberg\.org/ebooks/|pg|#)?(\d{1,6})/?")
_START = re.compile(r"\*\*\* ?START OF TH\w+ PROJECT GUTENBERG.*\s*")
_END = re.compile(r"\*\*\* ?END OF TH\w+ PROJECT GUTENBERG")
_LAST_BREAK = re.compile(r"(?s).*\n\n|.*[.!?。！？][”\"」]?|.*\s")
_CATALOGUE_LASTS = timedelta(days=30)
_PASSED_OVER_DAYS = 7
_FINISHED = 10**9
"""The bookmark of a book that has been read to its end."""


def _name(path: str) -> str:
    return path.partition("/")[2]


def title_of(name: str) -> str:
    return re.sub(r"^pg\d+ |\.\w+$", "", name)


def _percent(own: Own, name: str) -> int | None:
    """None if its length is not known, as with an imported bookmark."""
    mark, length = own.bookmarks.get(name, 0), own.lengths.get(name)
    if mark >= _FINISHED:
        return 100
    if length:
        return min(99, 100 * mark // length)
    return None if mark else 0


class Books:
    def __init__(self, context: FeatureContext) -> None:
        self._context, self.actions, self.store, self.home = (
            context,
            context.actions,
            context.store,
            context.home,
        )

    def shelf(self) -> list[Book]:
        own = None
        with suppress(AgentlifeError):  # A broken state.json is reported elsewhere.
            own = read_own(self.store)
        return [
            Book(title_of(_name(path)), path, _percent(own, _name(path)) if own else None)
            for path in files_in(self.store, "books")
        ]

    def text(self, path: str) -> str:
        """Without Project Gutenberg's front and back matter, which stays in the file."""
        from agentlife.features.formats.apart import parse_apart
        from agentlife.features.formats.decoding import decoded

        with self.home.thread_lock.released():
            data = self.store.data(path) or b""
            try:
                text = parse_apart("epub", data).text if path.lower().endswith(".epub") else decoded(data)
            except AgentlifeError as error:
                raise AgentlifeError(
                    "life.bad_book", path=path, cause=self.home.language.explain(error)
                ) from error
        start, end = _START.search(text), _END.search(text)
        if not (text := text[start.end() if start else 0 : end.start() if end else None].strip()):
            raise AgentlifeError("life.empty_book", path=path)
        return text

    def current(self) -> str | None:
        """The book being read, else the first that is not finished. One that would not open waits for a week."""
        if not (paths := files_in(self.store, "books")):
            return None
        own, broken = (
            read_own(self.store),
            {action.book for action in self.actions.recent(_PASSED_OVER_DAYS)},
        )
        unfinished = [p for p in paths if p not in broken and own.bookmarks.get(_name(p), 0) < _FINISHED]
        return min(unfinished, key=lambda path: _name(path) != own.book, default=None)

    def find(self, wanted: str) -> str | None:
        """By words of its name, or by its Project Gutenberg number, which downloads it if need be."""
        wanted, paths = fold(wanted.strip()).removeprefix("books/"), files_in(self.store, "books")
        if not wanted:
            return self.current()
        if found := _GUTENBERG.fullmatch(wanted):
            # A bare number may also be a title, such as 1984.
            named = [rf"^pg{int(found[1])}\b", *[rf"(?<!\d){wanted}(?!\d)"] * wanted.isdecimal()]
            ours = (path for name in named for path in paths if re.search(name, fold(_name(path))))
            return next(ours, None) or self._download(int(found[1]))
        words = re.findall(r"\w+", wanted) or [wanted]
        return min((p for p in paths if all(word in fold(_name(p)) for word in words)), key=len, default=None)

    def in_catalogue(self, wanted: str) -> list[str]:
        """A line for each of Project Gutenberg's books that fit. No line while downloads are off."""
        from agentlife.features.reading.catalogue import Catalogue, unpacked

        if not (wanted.strip() and self.home.settings.life.reading.enabled):
            return []
        path, today = self.home.cache / "gutenberg", self.home.now().date()
        catalogue = load_cache(path, Catalogue)
        if not catalogue or abs(today - catalogue.fetched) > _CATALOGUE_LASTS:
            with self.actions.waiting_for(self._begin_download("life.did.catalogue")):
                save_cache(path, catalogue := unpacked(self._context.web.catalogue(), today))
        with self.home.thread_lock.released():
            return catalogue.matches(wanted)

    def read_on(self, path: str, *, unprompted: bool = False) -> tuple[Record, str]:
        """The action, and the passage after the bookmark."""
        name, say, text = _name(path), self.home.language.say, self._text_or_failure(path)
        with self.actions.within_quota("book", self.home.settings.life.hands.passages_per_day):
            own = read_own(self.store)
            start = own.bookmarks.get(name, 0) if own.bookmarks.get(name, 0) < len(text) else 0
            passage = text[start : start + _PASSAGE]
            if start + _PASSAGE < len(text) and (whole := _LAST_BREAK.match(passage, _PASSAGE // 2)):
                passage = passage[: whole.end()]
            is_over = (end := start + len(passage)) == len(text)
            marks = own.bookmarks | {name: _FINISHED if is_over else end}
            save_own(self.store, book=name, bookmarks=marks, lengths=own.lengths | {name: len(text)})
            said = say("life.did.book", path=path, start=start, end=end, total=len(text))
            said += say("life.did.finished") if is_over else ""
            return self.actions.log("book", said, unprompted=unprompted), self.home.mask(passage.strip()).text

    def _text_or_failure(self, path: str) -> str:
        """A book that does not open must not keep it from the others, nor be tried at every tick."""
        try:
            return self.text(path)
        except AgentlifeError as error:
            if error.key != "store.cannot_read":  # Another program holds it for now.
                said = self.home.language.say("life.did.failure", cause=self.home.language.explain(error))
                self.actions.log("failure", said, book=path)
            raise

    def _begin_download(self, key: str, **values: object) -> Record:
        with self.actions.within_quota("download", self.home.settings.life.hands.downloads_per_day):
            return self.actions.log("download", self.home.language.say(key, **values))

    def _download(self, number: int) -> str:
        if not self.home.settings.life.reading.enabled:
            raise AgentlifeError("life.no_downloads")
        if not is_inside(self.store, self.store.spelled("books")):
            raise AgentlifeError("life.not_in_room", path="books")
        with self.actions.waiting_for(self._begin_download("life.did.download", number=number)):
            if not _START.search(text := self._context.web.book(number)):
                raise AgentlifeError("reading.empty")
        title = re.search(r"(?m)^Title: *(.+)", text[:5000])
        path = f"books/pg{number} {file_name(title[1] if title else '')}.txt"
        self.store.create(path, text)
        return self.store.spelled(path)
