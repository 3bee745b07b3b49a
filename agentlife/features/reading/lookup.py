"""Using the web on request: looking up a term, searching for pages or plugins, and reading one address."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable

from agentlife.errors import AgentlifeError
from agentlife.features.reading.digest import gives_orders
from agentlife.features.reading.subjects import Subjects
from agentlife.features.reading.web_reader import WebReader, site_of
from agentlife.features.web.extract import Article
from agentlife.store.records import Record
from agentlife.text.strings import clip, one_line

_LONGEST_TERM, _LONGEST_ADDRESS = 100, 2000
_ENTRY_LENGTH, _SNIPPET_LENGTH, _PAGE_LENGTH = 1200, 240, 4000
"""How much is shown of a single result, of one among several, and of a page."""
_MOST_RESULTS = 6
_ADDRESSES_KEPT = 200
_SCHEME = re.compile(r"https?://", re.IGNORECASE)


def as_given(address: str, texts: Iterable[str]) -> str | None:
    """Return the whole address as one of these texts spells it, or None if none holds it.

    An address that the model made up could carry memory out.
    """
    bare = re.escape(_SCHEME.sub("", address, 1).rstrip("/"))
    whole = re.compile(
        rf"(?<![\w./@-])(https?://)?{bare}/?(?![\w/%=&+~-]|[.?#:@]\w)", re.ASCII | re.IGNORECASE
    )
    found = next(filter(None, map(whole.search, texts)), None) if bare else None
    return found and (found[0] if found[1] else f"https://{found[0]}")


class WebLookup:
    """Answers the model's requests. Each is logged, and counts to a quota."""

    def __init__(self, reader: WebReader, messages: Iterable[str]) -> None:
        self._reader, self.actions = reader, reader.actions
        self.view, self.home = reader.view, reader.home
        self._services: dict[str, Callable[[str], list[Article]]] = {
            "DSH": reader.search_host,
            "Wikipedia": reader.web.search_wikipedia,
            "arXiv": reader.web.search_arxiv,
            "GitHub": reader.web.search_plugins,
        }
        self._messages = messages
        self._found_addresses = deque[str](maxlen=_ADDRESSES_KEPT)

    def answer(self, term: str, project: str, *, search: bool = False) -> str:
        """Read an address, list search results, or else give the one best entry for a term."""
        if _SCHEME.match(term := one_line(term)):
            return self._visit(term, project)
        if search:
            return self._ask(term, project, ["DSH", "Wikipedia", "arXiv"], _MOST_RESULTS)
        return self._ask(term, project, ["Wikipedia", "DSH"], 1)

    def plugins(self, query: str, project: str) -> str:
        return self._ask(one_line(query), project, ["GitHub"], _MOST_RESULTS)

    def _ask(self, term: str, project: str, services: list[str], count: int) -> str:
        """Return the results of the first service that has any, or say why there are none."""
        if not term:
            raise AgentlifeError("life.no_text")
        if len(term) > _LONGEST_TERM or Subjects(self.view).identifies(term):
            raise AgentlifeError("reading.too_personal")
        attempt = self._log(self.home.language.say("life.did.lookup", term=term), project)
        causes = []
        language = self.home.language
        for name in services:
            try:
                with self.home.thread_lock.released():
                    found = self._services[name](term)
            except AgentlifeError as error:
                causes.append(f"{name}: {language.explain(error)}")
                continue
            if good := [
                a for a in found if a.text and not gives_orders(self._line(a, _ENTRY_LENGTH), language)
            ]:
                return self._shown(good[:count], _SNIPPET_LENGTH if count > 1 else _ENTRY_LENGTH)
        cause = " ".join(causes) or self.home.language.say("reading.nothing")
        self.actions.log_failure(attempt, cause)
        return self.home.language.say("reading.cannot_look_up", cause=cause)

    def probe(self) -> str:
        """Say whether each way of searching answers."""
        attempt = self._log(self.home.language.say("life.did.probe"))
        lines = []
        for name in ("Wikipedia", "DSH") if self.home.host.search else ("Wikipedia",):
            try:
                with self.actions.waiting_for(attempt, name):
                    found = self._services[name](self.home.language.say("reading.probe"))
                outcome = self.home.language.say("reading.reached", count=len(found))
            except AgentlifeError as error:
                outcome = self.home.language.explain(error)
            lines.append(f"{name}: {outcome}")
        return "\n".join(lines)

    def _visit(self, asked: str, project: str) -> str:
        address = as_given(asked, self._texts_with_addresses()) if len(asked) <= _LONGEST_ADDRESS else None
        if not address or self.home.mask(address).kinds:
            raise AgentlifeError("reading.not_given")
        attempt = self._log(self.home.language.say("life.did.visit", site=site_of(address)), project)
        with self.actions.waiting_for(attempt):
            article = self._reader.read(Article(address, "", ""))
        return self._shown([article], _PAGE_LENGTH)

    def _texts_with_addresses(self) -> list[str]:
        """Return the texts whose addresses may be read: the user's recent words, search results and reading notes."""
        turns = self.view.current(r for r in self.actions.log_records(2) if r.speaker == "user")
        notes = (page for page in self.view.store.area("reading") if self.view.current(page.records))
        return [
            *self._messages,
            *self._found_addresses,
            *(r.text for r in turns),
            *(str(p.header.get("url")) for p in notes),
        ]

    def _log(self, text: str, project: str = "") -> Record:
        quota = self.home.settings.life.hands.lookups_per_day
        return self.actions.log_within_quota("lookup", quota, text, project=project)

    def _shown(self, articles: list[Article], length: int) -> str:
        """Return the articles marked as web text, and allow their addresses to be read later."""
        self._found_addresses.extend(article.url for article in articles)
        lines = "\n".join(self._line(article, length) for article in articles)
        return self.home.language.say("reading.from_web", text=self.home.mask(lines).text)

    @staticmethod
    def _line(article: Article, length: int) -> str:
        return f"{clip(article.title, 150)} ({clip(article.url, 500)}): {clip(article.text, length)}"
