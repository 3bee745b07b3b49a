"""Reading on the web: one round of choosing a subject, searching for it and writing notes."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import urlsplit

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.formats.child_process import PAGE_LIMIT
from agentlife.features.reading.digest import check_article, digest, is_empty
from agentlife.features.reading.note_file import ReadingHeader, write_note
from agentlife.features.reading.subjects import Subject, Subjects
from agentlife.features.shared.actions import Actions
from agentlife.features.web.extract import Article
from agentlife.features.web.services import Web
from agentlife.llm.models import Models
from agentlife.memory.new_record import new_record
from agentlife.store.records import Record
from agentlife.text.strings import clip, fold

_MONTH_DAYS = 30
_MOST_CANDIDATES = 8
_ROUND_SECONDS = 90


def site_of(url: str) -> str:
    """Return an address's host name for the log, or "?"."""
    try:
        return clip(urlsplit(url).hostname or "?", 60)
    except ValueError:
        return "?"


def _names(article: Article) -> set[str]:
    """Return the address and title by which a page is known again.

    A title that is only its site's name tells nothing.
    """
    return {fold(article.url), fold(article.title)} - {site_of(article.url)}


class WebReader:
    """Reads pages, and keeps a note of each that it read of its own accord."""

    def __init__(self, actions: Actions, models: Models, web: Web) -> None:
        self.actions, self.models, self.web = actions, models, web
        self.view, self.store, self.home = actions.view, actions.store, actions.home

    def read_round(self, drive: str) -> list[Record]:
        """Read about one subject, and return the actions that were logged. There are none if no subject is left."""
        settings = self.home.settings.life.reading
        say = self.home.language.say
        before = {action.id for action in self.actions.recent()}
        searches = self.view.current(self.actions.of_kind("search", _MONTH_DAYS))
        if not (subject := Subjects(self.view).choose(drive, searches, self.models)):
            return []
        search = self._log_search(subject)
        headers = [page.header for page in self.store.area("reading")]
        # One article often has several addresses, but then one title.
        known = {fold(str(header.get(name))) for header in headers for name in ("url", "title")}
        fresh = (a for a in self._candidates(subject.text, search) if fold(a.url) not in known)
        deadline = time.monotonic() + _ROUND_SECONDS
        read = 0
        for candidate in islice(fresh, _MOST_CANDIDATES):
            article = self._try_to_read(candidate, search)
            if article and known.isdisjoint(_names(article)):
                self._keep(article, subject, search)
                known |= _names(article)
                read += 1
            known.add(fold(candidate.url))
            if read >= settings.pages or time.monotonic() > deadline:
                break
        if not read:
            self.actions.log_failure(search, say("reading.nothing"), round_failed=True)
        return [action for action in self.actions.recent() if action.id not in before]

    def _log_search(self, subject: Subject) -> Record:
        interest = subject.interest
        return self.actions.log_within_quota(
            "search",
            self.home.settings.life.reading.rounds_per_day,
            self.home.language.say("life.did.search", subject=subject.text),
            sources=filter(None, [interest.source]),
            unprompted=True,
            subject=subject.text,
            within_interest=interest.name if interest.name != subject.text else "",
            next_interest=subject.next_interest,
        )

    def _candidates(self, query: str, attempt: Record) -> Iterator[Article]:
        """Yield search results. A service is asked only when those before it have not given enough."""
        # A subject that comes round again goes on where it left off, or it would soon find only what it has read.
        skip = sum(page.header.get("intent") == query for page in self.store.area("reading"))
        services: dict[str, Callable[[], list[Article]]] = {
            "DSH": lambda: [replace(found, text="") for found in self.search_host(query)],  # No page yet.
            "Wikipedia": lambda: self.web.search_wikipedia(query, skip),
            "arXiv": lambda: self.web.search_arxiv(query),
        }
        for name, search in services.items():
            try:
                with self.actions.waiting_for(attempt, name):
                    found = search()
            except AgentlifeError:
                continue
            yield from found

    def _try_to_read(self, candidate: Article, search: Record) -> Article | None:
        """Like `read`, but log a failure and return None."""
        with suppress(AgentlifeError), self.actions.waiting_for(search, site_of(candidate.url)):
            return self.read(candidate)
        return None

    def read(self, candidate: Article) -> Article:
        """Return a search result with its text, fetching the page if need be. Raise if it is not fit to read."""
        language = self.home.language
        may_browse = self.home.settings.life.reading.browser
        article = candidate
        if is_empty(candidate, language):
            article = self.web.read(candidate.url, lambda found: may_browse and is_empty(found, language))
        title = clip(article.title or candidate.title or site_of(article.url), 150)
        article = Article(article.url, title, article.text[:PAGE_LIMIT])
        check_article(article, language)
        return article

    def _keep(self, article: Article, subject: Subject, search: Record) -> None:
        """Write the note of an article, and log that it was read."""
        made = digest(article, subject, self.models, self.home.language)
        url, title, summary, feeling = (
            self.home.mask(text).text for text in (article.url, article.title, made.summary, made.feeling)
        )
        with self.home.locked():
            note = new_record(self.store, summary, "reading", source=search, importance=made.importance)
            header = ReadingHeader(
                title=title,
                url=url,
                date=note.day,
                intent=subject.text,
                feeling=feeling,
                interest=made.interest,
                importance=made.importance,
            )
            write_note(self.store, header, note)
            text = self.home.language.say("life.did.read", subject=subject.text, site=site_of(article.url))
            self.actions.log(
                "read",
                text,
                sources=[note.id],
                subject=subject.text,
                interest=made.interest,
                characters_read=len(article.text),
            )

    def search_host(self, query: str) -> list[Article]:
        """Return the results of the host's own search, if it has one. Their text is only a snippet."""
        search = self.home.host.search
        return [
            Article(found.url, found.title, found.snippet or found.title)
            for found in (search(query) if search else [])
        ]
