"""From a fetched page or PDF to its running text."""

from __future__ import annotations

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.formats.child_process import parse_in_child
from agentlife.features.web.fetch import HttpReply

_HTML_LIMIT = 2_000_000


class Article(Struct, frozen=True):
    """A page or a search result. All of it is a stranger's text."""

    url: str
    title: str
    text: str


def is_html(reply: HttpReply) -> bool:
    return "html" in reply.headers.get("content-type", "html").lower()


def extract(reply: HttpReply) -> Article:
    """Return the article in a PDF, a page or plain text. Raise for any other content."""
    if reply.body.startswith(b"%PDF-"):
        found = parse_in_child("pdf", reply.body)
        return Article(reply.url, found.title, found.text)
    if is_html(reply):
        return from_html(reply.url, reply.text)
    if reply.headers["content-type"].lower().startswith(("text/plain", "text/markdown")):
        return Article(reply.url, "", reply.text)
    raise AgentlifeError("reading.empty")


def from_html(url: str, html: str) -> Article:
    found = parse_in_child("html", html[:_HTML_LIMIT].encode(errors="replace"))
    return Article(url, found.title, found.text)
