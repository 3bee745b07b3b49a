"""Running a page's scripts. The browser has no network of its own: the fetcher answers each of its requests."""

from __future__ import annotations

import shutil
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from agentlife.errors import AgentlifeError
from agentlife.features.web.fetch import Fetcher, HttpReply

if TYPE_CHECKING:
    from playwright.sync_api import Route

_MOST_REQUESTS = 40
_IDLE_MILLISECONDS = 5000
_FETCHED_TYPES = ("document", "script", "xhr", "fetch")
_PASSED_HEADERS = ("content-type", "access-control-allow-origin")
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
]


def rendered(first: HttpReply, fetcher: Fetcher, *, sandbox: bool = True) -> str:
    """Return the HTML of a fetched page once its scripts have run."""
    try:
        from playwright.sync_api import Error, sync_playwright  # noqa: PLC0415 (an optional extra)
    except ImportError as error:
        raise AgentlifeError("reading.no_browser") from error
    deadline = time.monotonic() + fetcher.time_limit
    replies = [first]

    def milliseconds_left() -> float:
        return max(1, 1000 * (deadline - time.monotonic()))

    def answer(route: Route) -> None:
        request = route.request
        is_spent = (
            len(replies) > _MOST_REQUESTS or sum(len(reply.body) for reply in replies) > fetcher.size_limit
        )
        is_wanted = request.method == "GET" and request.resource_type in _FETCHED_TYPES
        if is_spent or not is_wanted or time.monotonic() > deadline:
            return route.abort()
        try:
            replies.append(first if len(replies) == 1 else fetcher.get(request.url))
        except AgentlifeError:
            replies.append(HttpReply(request.url, 0, {}, b""))
            return route.abort()
        kept = {name: value for name, value in replies[-1].headers.items() if name in _PASSED_HEADERS}
        return route.fulfill(headers=kept, body=replies[-1].body)

    try:
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=_NO_NETWORK, chromium_sandbox=sandbox
            )
            page = browser.new_page(service_workers="block", accept_downloads=False, offline=True)
            page.context.route("**/*", answer)
            page.goto(first.url, timeout=milliseconds_left())
            with suppress(Error):
                page.wait_for_load_state("networkidle", timeout=min(_IDLE_MILLISECONDS, milliseconds_left()))
            return f"<html>{page.locator('html').inner_html(timeout=milliseconds_left())}</html>"
    except Error as error:
        raise AgentlifeError("reading.no_browser") from error
