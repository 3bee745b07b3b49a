"""The page over HTTP on loopback, for the one browser that was handed the token."""

from __future__ import annotations

import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Route

from agentlife import AgentlifeError
from agentlife.hosts.long_lived import LongLivedAgent
from agentlife.hosts.web import api
from agentlife.hosts.web.access import LOOPBACK, Access
from agentlife.hosts.web.shell import shell

_HEADERS = {
    "cache-control": "no-store",
    "content-security-policy": "frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "x-content-type-options": "nosniff",
}
_COOKIE_SECONDS = 400 * 86400
"""The longest that browsers allow. Each visit renews it."""


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        # `os.strerror` does not know Windows's socket errors.
        cause = str(error.strerror).partition(" (while")[0]
        raise AgentlifeError("serve.port_taken", port=port, cause=cause) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # Or each short answer waits 40 ms.
    return listener


class Guard:
    """Checks who is asking, then hands the request to `api.handle`."""

    def __init__(self, long_lived: LongLivedAgent, port: int, dsh_link: Callable[[], str] | None) -> None:
        self._long_lived = long_lived
        self._access = Access(long_lived.agent.home.state_folder)
        self._dsh_link = dsh_link
        # Any other name is a site that was pointed at this machine.
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
        self._cookie = f"agentlife-{port}"  # Browsers do not keep cookies apart by port.

    async def answer(self, request: Request) -> Response:
        response = await self._answer(request)
        response.headers.update(_HEADERS)
        return response

    async def _answer(self, request: Request) -> Response:
        host, query = request.headers.get("host", "").lower(), dict(request.query_params)
        if host not in self._hosts or request.headers.get("origin") not in (None, f"http://{host}"):
            return self._notice(request, 403, "foreign")
        has_cookie = self._access.is_token(request.cookies.get(self._cookie, ""))
        if "token" in query:
            if has_cookie or self._access.is_token(query["token"]) or self._access.redeem(query["token"]):
                return self._signed_in(RedirectResponse(request.url.remove_query_params("token"), 303))
            return self._notice(request, 401, "no_token")
        if not has_cookie:
            return self._notice(request, 401, "no_token")
        if request.url.path == "/dsh":
            if not self._dsh_link:
                return self._notice(request, 404, "dsh_off")
            link = self._dsh_link()
            if not link:
                return self._notice(request, 503, "dsh_starting", refresh="2")
            return self._signed_in(RedirectResponse(link, 303))
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > api.BODY_LIMIT:
                break
        route = query.get("route", "")
        made = await run_in_threadpool(
            api.handle, self._long_lived.agent, request.method, route, query, bytes(body)
        )
        response = Response(made.body, made.status, media_type=made.content_type)
        return response if route else self._signed_in(response)

    def _signed_in(self, response: Response) -> Response:
        response.set_cookie(
            self._cookie, self._access.token(), _COOKIE_SECONDS, httponly=True, samesite="strict"
        )
        return response

    def _notice(self, request: Request, status: int, key: str, **headers: str) -> Response:
        language = self._long_lived.agent.home.language
        if "route" in request.query_params:
            return JSONResponse({"error": language.say(f"serve.{key}")}, status)
        return HTMLResponse(shell(language, notice=language.say(f"serve.{key}")), status, headers)


def run(
    long_lived: LongLivedAgent, listener: socket.socket, dsh_link: Callable[[], str] | None = None
) -> None:
    """Serve until Ctrl-C or a request to end."""
    guard = Guard(long_lived, listener.getsockname()[1], dsh_link)
    app = Starlette(routes=[Route("/", guard.answer, methods=["GET", "POST"]), Route("/dsh", guard.answer)])
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        proxy_headers=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=3,
    )
    # Uvicorn raises the signal again once it has stopped, and the default action would skip the clean-up.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])
