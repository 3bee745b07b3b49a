"""The web as the agent uses it: searching, and reading an address through the site's API where it has one."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote, unquote, urlencode
from xml.etree import ElementTree

import msgspec
from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.web.browser import rendered
from agentlife.features.web.extract import Article, extract, from_html, is_html
from agentlife.features.web.fetch import Fetcher
from agentlife.text.strings import clip, has_chinese, one_line

Shape = TypeVar("Shape")
_ATOM = "{http://www.w3.org/2005/Atom}"
_WIKIPEDIA = re.compile(r"https?://([a-z-]{2,12})(?:\.m)?\.wikipedia\.org/(?:wiki|zh-\w+)/([^?#]+)")
_ARXIV = re.compile(r"https?://(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|html)/((?:[\w.-]+/)?\d+(?:\.\d+)?)")
_GITHUB = re.compile(r"https?://(?:www\.)?github\.com/(\w[\w-]*/(?!\.\.?(?:/|$))[\w.-]+)/?(?:[?#]|$)")
_BILIBILI = re.compile(r"https?://(?:www\.|m\.)?bilibili\.com/video/(BV\w{10})")


# The parts of each service's JSON answer that are used.
class _WikiPage(Struct):
    title: str
    index: int = 0
    extract: str = ""


class _WikiQuery(Struct):
    pages: list[_WikiPage] = []


class _WikiError(Struct):
    code: str = ""
    info: str = ""


class _WikiAnswer(Struct):
    query: _WikiQuery | None = None
    error: _WikiError | None = None


class _GitHubRepository(Struct):
    full_name: str
    html_url: str
    description: str | None = None
    stargazers_count: int = 0
    pushed_at: str | None = None


class _GitHubAnswer(Struct):
    items: list[_GitHubRepository]
    incomplete_results: bool = False


class _BilibiliVideo(Struct):
    title: str = ""
    desc: str = ""


class _BilibiliAnswer(Struct):
    code: int = 0
    message: str = ""
    data: _BilibiliVideo | None = None


@dataclass
class Web:
    """The services that the agent uses, with the base address of each."""

    fetcher: Fetcher
    wikipedia: str = "https://{language}.wikipedia.org"
    arxiv: str = "https://export.arxiv.org"
    github: str = "https://api.github.com"
    bilibili: str = "https://api.bilibili.com"
    # Project Gutenberg asks programs to use a mirror, never its main site.
    gutenberg: str = "https://gutenberg.pglaf.org"
    arxiv_pause: float = 3
    sandbox: bool = True

    def search_wikipedia(self, query: str, skip: int = 0) -> list[Article]:
        """Return the articles that match, each with its introduction, leaving out the first `skip`."""
        language = "zh" if has_chinese(query) else "en"
        return self._ask_wikipedia(
            language, generator="search", gsrsearch=query, gsrlimit="10", gsroffset=str(skip), exintro="1"
        )

    def search_arxiv(self, query: str) -> list[Article]:
        """Return a few papers that hold every word, each with its abstract. A Chinese query finds none."""
        words = [] if has_chinese(query) else re.findall(r"\w{3,}", query)
        terms = " AND ".join(f"all:{word}" for word in words)
        return self._ask_arxiv(search_query=terms, max_results="3") if words else []

    def search_plugins(self, query: str) -> list[Article]:
        """Return repositories with the topic that DSH's plugins carry. Others carry it too, hence the word "dsh"."""
        # Plain words in lower case, so that none is read as a qualifier or an operator.
        words = " ".join(re.findall(r"\w[\w.+#-]*", query.lower()))
        asked = urlencode({"q": f"{words} dsh topic:dsh-plugin", "sort": "stars", "per_page": 10})
        answer = self._json(f"{self.github}/search/repositories?{asked}", _GitHubAnswer)
        if answer.incomplete_results and not answer.items:  # The search ran out of time.
            raise _reported("incomplete_results")
        return [
            Article(
                found.html_url,
                found.full_name,
                f"★{found.stargazers_count} {(found.pushed_at or '')[:10]} {found.description or ''}",
            )
            for found in answer.items
        ]

    def read(self, url: str, needs_browser: Callable[[Article], bool] = lambda _: False) -> Article:
        """Return the article at an address. If `needs_browser` says so of a page, its scripts are run first."""
        if found := _WIKIPEDIA.match(url):
            return _first(self._ask_wikipedia(found[1], titles=unquote(found[2]), converttitles="1"))
        if found := _ARXIV.match(url):
            return _first(self._ask_arxiv(id_list=found[1]))
        if found := _GITHUB.match(url):
            address = f"{self.github}/repos/{found[1]}/readme"
            readme = self.fetcher.get(address, api=True, accept="application/vnd.github.html+json")
            return Article(url, found[1], from_html(url, f"<html><body>{readme.text}</body></html>").text)
        if found := _BILIBILI.match(url):
            video = self._json(f"{self.bilibili}/x/web-interface/view?bvid={found[1]}", _BilibiliAnswer)
            if video.code or not video.data:
                raise _reported(f"{video.code}: {video.message}")
            return Article(url, video.data.title, video.data.desc)
        article = extract(reply := self.fetcher.get(url))
        if is_html(reply) and needs_browser(article):
            return from_html(reply.url, rendered(reply, self.fetcher, sandbox=self.sandbox))
        return article

    def book(self, number: int) -> str:
        """Return the text of a Project Gutenberg book."""
        return self.fetcher.get(f"{self.gutenberg}/cache/epub/{number}/pg{number}.txt", api=True).text

    def catalogue(self) -> bytes:
        """Return Project Gutenberg's list of books, as gzipped CSV."""
        return self.fetcher.get(f"{self.gutenberg}/cache/epub/feeds/pg_catalog.csv.gz", api=True).body

    def _json(self, url: str, shape: type[Shape]) -> Shape:
        try:
            return msgspec.json.decode(self.fetcher.get(url, api=True).body, type=shape)
        except ValueError as error:
            raise AgentlifeError("reading.unexpected") from error

    def _ask_wikipedia(self, language: str, **asked: str) -> list[Article]:
        usual = {"action": "query", "format": "json", "formatversion": "2", "redirects": "1"}
        if language == "zh":
            # Or simplified and traditional characters come mixed, as the authors typed them.
            usual["variant"] = "zh-cn"
        query = urlencode(usual | {"prop": "extracts", "explaintext": "1"} | asked)
        try:
            answer = self._json(f"{self.wikipedia.format(language=language)}/w/api.php?{query}", _WikiAnswer)
        except AgentlifeError as error:
            if error.values.get("status") in ("403", "429"):
                raise AgentlifeError("reading.wants_contact", **error.values) from error
            raise
        if answer.error:
            raise _reported(f"{answer.error.code}: {answer.error.info}")
        site = f"https://{language}.wikipedia.org/wiki/"
        return [
            Article(site + quote(page.title.replace(" ", "_")), page.title, page.extract)
            for page in sorted(answer.query.pages if answer.query else [], key=lambda page: page.index)
        ]

    def _ask_arxiv(self, **asked: str) -> list[Article]:
        reply = self.fetcher.get(
            f"{self.arxiv}/api/query?{urlencode(asked)}", api=True, pause=self.arxiv_pause
        )
        try:
            feed = ElementTree.fromstring(reply.body)
        except ElementTree.ParseError as error:
            raise AgentlifeError("reading.unexpected") from error
        if feed.tag != f"{_ATOM}feed":
            raise AgentlifeError("reading.unexpected")
        papers = [
            Article(*(one_line(entry.findtext(_ATOM + name, "")) for name in ("id", "title", "summary")))
            for entry in feed.findall(f"{_ATOM}entry")
        ]
        if errors := [paper for paper in papers if "/api/errors" in paper.url]:
            raise _reported(errors[0].text)
        return [paper for paper in papers if _ARXIV.match(paper.url)]


def _reported(cause: str) -> AgentlifeError:
    """Return the error for one that a service sent with status 200."""
    return AgentlifeError("reading.reported", cause=clip(cause, 120))


def _first(articles: list[Article]) -> Article:
    if not articles:
        raise AgentlifeError("reading.empty")
    return articles[0]
