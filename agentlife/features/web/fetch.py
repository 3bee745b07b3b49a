"""Fetching one address politely, within limits of size and time, from public hosts only."""

from __future__ import annotations

import socket
import ssl
import time
import zlib
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from threading import Thread
from urllib.request import getproxies, proxy_bypass

import httpx
import webencodings
from msgspec import Struct
from protego import Protego

from agentlife.errors import AgentlifeError
from agentlife.features.formats.decoding import decoded
from agentlife.features.web.guard import is_public, is_stand_in, looks_public
from agentlife.store.local_files import JsonFile
from agentlife.system.folders import state_folder
from agentlife.system.http import retry_after
from agentlife.text.ids import derived_id

ROBOT = "agentlife"
_MOST_REDIRECTS = 5
_USUAL_PAUSE_SECONDS = 60
_CONNECT_SECONDS = 8
_ROBOTS_KEPT_SECONDS = 3600
_ROBOTS_SIZE = 512 * 1024


class HttpReply(Struct, frozen=True):
    """A response with its body read and inflated. `url` is the address after any redirects."""

    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        """The body in the charset that the reply declares, read as a browser would. Without one it is guessed."""
        charset = httpx.Response(self.status, headers=self.headers).charset_encoding
        if encoding := webencodings.lookup(charset or ""):
            return str(webencodings.decode(self.body, encoding)[0]).replace("\r\n", "\n")
        return decoded(self.body)


def user_agent(contact: str = "") -> str:
    """Return the header in Wikimedia's form. Its policy wants the operator's own contact, so there is no default."""
    return (
        f"{ROBOT}/{version(ROBOT)} ({contact.strip() or 'a personal reading bot'}) httpx/{httpx.__version__}"
    )


def resolve(name: str) -> list[str]:
    """Return the IP addresses of a host name. There are none if it is not known."""
    try:
        found = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


@cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _origin(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def _proxy_for(url: httpx.URL) -> str | None:
    proxies = getproxies()
    proxy = None if proxy_bypass(url.netloc.decode()) else proxies.get(url.scheme) or proxies.get("all")
    return proxy if not proxy or "://" in proxy else f"http://{proxy}"


def _asked_pauses() -> JsonFile[dict[str, float]]:
    """Return the file that says until when each site wants to be left alone. All processes share it."""
    return JsonFile(state_folder() / "web-pauses.json", dict[str, float])


def _note_pause(site: str, seconds: float) -> None:
    pauses = _asked_pauses()
    now = time.time()
    pauses.write({other: end for other, end in pauses.read().items() if end > now} | {site: now + seconds})


@dataclass
class Fetcher:
    """Fetches addresses, and keeps each site's robots.txt and pauses."""

    agent: Callable[[], str] = user_agent
    """The User-Agent header."""
    guard: Callable[[str], bool] = is_public
    resolve: Callable[[str], list[str]] = resolve
    size_limit: int = 20 * 1024 * 1024
    time_limit: float = 30
    _robots: dict[str, tuple[float, Protego]] = field(default_factory=dict)
    _not_before: dict[str, float] = field(default_factory=dict)

    def get(self, address: str, *, api: bool = False, accept: str = "*/*", pause: float = 0) -> HttpReply:
        """Return a successful reply, or raise.

        An `api` has rules of its own in place of robots.txt, such as a `pause` in seconds after a call.
        """
        deadline = time.monotonic() + self.time_limit
        outcome: Future[HttpReply] = Future()

        def work() -> None:
            try:
                outcome.set_result(self._follow(address, deadline, api, accept, pause))
            except Exception as error:
                outcome.set_exception(error)

        # Time-outs are per read, and a name's look-up has none: only a thread can be given up on in time.
        Thread(target=work, daemon=True).start()
        try:
            reply = outcome.result(self.time_limit)
        except (TimeoutError, httpx.TimeoutException) as error:
            raise AgentlifeError("reading.slow", seconds=f"{self.time_limit:g}") from error
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, zlib.error) as error:
            raise AgentlifeError("reading.unreachable", cause=type(error).__name__) from error
        if not 200 <= reply.status < 300:
            raise AgentlifeError("reading.status", status=reply.status)
        return reply

    def _follow(
        self, address: str, deadline: float, api: bool, accept: str = "*/*", pause: float = 0
    ) -> HttpReply:
        """Follow redirects, checking each address on the way, and return the last reply."""
        url = httpx.URL(address)
        for _ in range(_MOST_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host or url.userinfo:
                raise AgentlifeError("reading.not_public")
            if not api:
                rules = self._robots_rules(url, deadline)
                if not rules.can_fetch(str(url), ROBOT):
                    raise AgentlifeError("reading.robots")
                pause = rules.crawl_delay(ROBOT) or 0
            reply = self._request_after_pause(url, deadline, accept, pause)
            if reply.status not in (301, 302, 303, 307, 308):
                return reply
            url = url.join(reply.headers.get("location", ""))
        raise AgentlifeError("reading.redirects")

    def _robots_rules(self, url: httpx.URL, deadline: float) -> Protego:
        """Return a site's robots.txt. As RFC 9309 has it, no file allows everything and a server's fault nothing."""
        known = self._robots.get(origin := _origin(url))
        if not known or time.monotonic() - known[0] > _ROBOTS_KEPT_SECONDS:
            reply = self._follow(f"{origin}/robots.txt", deadline, api=True)
            if reply.status >= 500 or reply.status == 429:
                raise AgentlifeError("reading.status", status=reply.status)
            text = reply.body[:_ROBOTS_SIZE].decode("utf-8-sig", "replace") if reply.status < 300 else ""
            known = self._robots[origin] = time.monotonic(), Protego.parse(text)
        return known[1]

    def _request_after_pause(self, url: httpx.URL, deadline: float, accept: str, pause: float) -> HttpReply:
        """Send a request once the site's pause is over, and note the next pause. Raise if the wait is too long."""
        site = derived_id(_origin(url))
        asked_end = _asked_pauses().read().get(site, 0) - time.time() + time.monotonic()
        ready_at = max(self._not_before.get(site, 0), asked_end)
        if ready_at > deadline - self.time_limit / 2 and ready_at > time.monotonic():
            raise AgentlifeError("reading.busy")
        time.sleep(max(0, ready_at - time.monotonic()))
        reply = self._request(url, deadline, accept)
        self._not_before[site] = time.monotonic() + pause
        usual = _USUAL_PAUSE_SECONDS if reply.status in (429, 503) else 0
        if reply.status >= 400 and (asked := retry_after(reply.headers) or usual):
            _note_pause(site, asked)
        return reply

    def _targets(self, url: httpx.URL, proxy: str | None) -> list[httpx.URL]:
        """Return the addresses to connect to, or raise if the host is not public.

        Without a proxy they are the very IP addresses that were checked, so that a second look-up cannot give
        another.
        """
        name = url.raw_host.decode()
        addresses = self.resolve(name)
        if proxy and all(map(is_stand_in, addresses)) and looks_public(name):
            return [url]
        if not addresses:
            raise AgentlifeError("reading.no_host")
        if not all(map(self.guard, addresses)):
            raise AgentlifeError("reading.not_public")
        return [url] if proxy else [url.copy_with(host=address) for address in addresses]

    def _request(self, url: httpx.URL, deadline: float, accept: str) -> HttpReply:
        """Send one request, to the first of the host's addresses that accepts a connection."""
        proxy = _proxy_for(url)
        *others, last = self._targets(url, proxy)
        headers = {"Host": url.netloc.decode(), "User-Agent": self.agent(), "Accept": accept}
        transport = httpx.HTTPTransport(proxy=proxy, verify=_certificates())
        with httpx.Client(
            transport=transport, headers=headers | {"Accept-Encoding": "gzip"}, trust_env=False
        ) as client:

            def ask(target: httpx.URL) -> HttpReply:
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                timeout = httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS))
                name = {} if proxy else {"sni_hostname": url.raw_host.decode()}
                with client.stream("GET", target, timeout=timeout, extensions=name) as response:
                    body = self._body(response, deadline) if response.is_success else b""
                    return HttpReply(str(url), response.status_code, response.headers, body)

            for target in others:
                with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                    return ask(target)
            return ask(last)

    def _body(self, response: httpx.Response, deadline: float) -> bytes:
        """Read and inflate a body, within the limits of size and time."""
        # httpx would inflate a small reply to any size in one step.
        is_packed = response.headers.get("content-encoding", "identity").lower() != "identity"
        inflater = zlib.decompressobj(32 + zlib.MAX_WBITS)
        body = bytearray()
        for chunk in response.iter_raw():
            body += inflater.decompress(chunk, self.size_limit + 1 - len(body)) if is_packed else chunk
            if len(body) > self.size_limit:
                raise AgentlifeError("reading.too_large", megabytes=self.size_limit >> 20)
            if time.monotonic() > deadline:
                raise TimeoutError
            if inflater.eof:
                break
        return bytes(body)
