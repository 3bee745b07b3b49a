"""Using the web on request: looking up a term, searching for pages or plugins, and reading one address."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable

from agentlife.errors import AgentlifeError
from agentlife.features.reading.digest import gives_orders
from agentlife.features.reading.reading import Reading, site_of
from agentlife.features.reading.subjects import Subjects
from agentlife.features.web.extract import Article
from agentlife.store.records import Record
from agentlife.text.strings import clip, one_line

_TERM, _ADDRESS = 100, 2000
_ENTRY, _SNIPPET, _PAGE = 1200, 240, 4000
_RESULTS = 6
_SCHEME = re.compile(r"https?://", re.IGNORECASE)


def as_given(address: str, texts: Iterable[str]) -> str | None:
    """The whole address as one of these texts spells it. One that the model made up could carry memory out."""
    bare = re.escape(_SCHEME.sub("", address, 1).rstrip("/"))
    whole = re.compile(
        rf"(?<![\w./@-])(https?://)?{bare}/?(?![\w/%=&+~-]|[.?#:@]\w)", re.ASCII | re.IGNORECASE
    )
    found = next(filter(None, map(whole.search, texts)), None) if bare else None
    return found and (found[0] if found[1] else f"https://{found[0]}")


class Lookup:
    def __init__(self, reading: Reading, messages: Iterable[str]) -> None:
        self.reading, self.actions = reading, reading.actions
        self.view, self.home = reading.view, reading.home
        self._services: dict[str, Callable[[str], list[Article]]] = {
            "DSH": reading.snippets,
            "Wikipedia": reading.web.search_wikipedia,
            "arXiv": reading.web.search_arxiv,
            "GitHub": reading.web.search_plugins,
        }
        self._messages = messages
        self._found = deque[str](maxlen=200)

    def answer(self, term: str, project: str, *, search: bool = False) -> str:
        if _SCHEME.match(term := one_line(term)):
            return self._visit(term, project)
        if search:
            return self._ask(term, project, ["DSH", "Wikipedia", "arXiv"], _RESULTS)
        return self._ask(term, project, ["Wikipedia", "DSH"], 1)

    def plugins(self, query: str, project: str) -> str:
        return self._ask(one_line(query), project, ["GitHub"], _RESULTS)

    def _ask(self, term: str, project: str, services: list[str], count: int) -> str:
        """The results of the first service that has any."""
        if not term:
            raise AgentlifeError("life.no_text")
        if len(term) > _TERM or Subjects(self.view).identifies(term):
            raise AgentlifeError("reading.too_personal")
        attempt, causes = self._begin(self._say("life.did.lookup", term=term), project), []
        language = self.home.language
        for name in services:
            try:
                with self.home.thread_lock.released():
                    found = self._services[name](term)
            except AgentlifeError as error:
                causes.append(f"{name}: {language.explain(error)}")
                continue
            if good := [a for a in found if a.text and not gives_orders(self._line(a, _ENTRY), language)]:
                return self._shown(good[:count], _SNIPPET if count > 1 else _ENTRY)
        cause = " ".join(causes) or self._say("reading.nothing")
        self.actions.failed(attempt, cause)
        return self._say("reading.cannot_look_up", cause=cause)

    def probe(self) -> str:
        """Whether each way of searching answers."""
        attempt = self._begin(self._say("life.did.probe"))
        lines = []
        for name in ("Wikipedia", "DSH") if self.home.host.search else ("Wikipedia",):
            try:
                with self.actions.waiting_for(attempt, name):
                    found = self._services[name](self._say("reading.probe"))
                outcome = self._say("reading.reached", count=len(found))
            except AgentlifeError as error:
                outcome = self.home.language.explain(error)
            lines.append(f"{name}: {outcome}")
        return "\n".join(lines)

    def _visit(self, asked: str, project: str) -> str:
        address = as_given(asked, self._givers()) if len(asked) <= _ADDRESS else None
        if not address or self.home.mask(address).kinds:
            raise AgentlifeError("reading.not_given")
        attempt = self._begin(self._say("life.did.visit", site=site_of(address)), project)
        with self.actions.waiting_for(attempt):
            article = self.reading.read(Article(address, "", ""))
        return self._shown([article], _PAGE)

    def _givers(self) -> list[str]:
        turns = self.view.current(r for r in self.actions.logged(2) if r.speaker == "user")
        notes = (page for page in self.view.store.area("reading") if self.view.current(page.records))
        return [
            *self._messages,
            *self._found,
            *(r.text for r in turns),
            *(str(p.header.get("url")) for p in notes),
        ]

    def _begin(self, text: str, project: str = "") -> Record:
        with self.actions.within_quota("lookup", self.home.settings.life.hands.lookups_per_day):
            return self.actions.log("lookup", text, project=project)

    def _shown(self, articles: list[Article], length: int) -> str:
        self._found.extend(article.url for article in articles)
        lines = "\n".join(self._line(article, length) for article in articles)
        return self._say("reading.from_web", text=self.home.mask(lines).text)

    @staticmethod
    def _line(article: Article, length: int) -> str:
        return f"{clip(article.title, 150)} ({clip(article.url, 500)}): {clip(article.text, length)}"

    def _say(self, key: str, **values: object) -> str:
        return self.home.language.say(key, **values)
