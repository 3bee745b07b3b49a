"""The page's one entry, free of any transport. Whoever calls it has checked who is asking."""

from __future__ import annotations

import logging
from collections.abc import Callable, Mapping

import msgspec
from msgspec import Struct

from agentlife import Agent, AgentlifeError
from agentlife.hosts.faults import describe
from agentlife.hosts.web import bar, live
from agentlife.hosts.web.render import render
from agentlife.hosts.web.shell import shell
from agentlife.hosts.web.views import home, inner, life, memory, persona, prompt, settings
from agentlife.hosts.web.visit import Context, Visit

BODY_LIMIT = 2 * 1024 * 1024
HTML = "text/html; charset=utf-8"

VIEWS: dict[str, Callable[[Visit], Context]] = {
    "home": home.home,
    "memory": memory.memories,
    "changes": memory.changes,
    "trash": memory.trash,
    "goals": inner.goals,
    "diary": inner.diary,
    "reading": life.reading,
    "notes": life.notes,
    "books": life.books,
    "persona": persona.persona,
    "prompt": prompt.prompt,
    "settings": settings.settings,
    "welcome": settings.welcome,
}
"""Each has a template of its name, and gives a piece of HTML."""
_JSON: dict[tuple[str, str], Callable[[Visit], object]] = {
    ("GET", "version"): live.version,
    ("GET", "bar"): bar.bar,
    ("POST", "poke"): bar.poke,
    ("POST", "remember"): memory.remember,
    ("POST", "reword"): memory.reword,
    ("POST", "pin"): memory.pin,
    ("POST", "forget"): memory.forget,
    ("POST", "restore"): memory.restore,
    ("POST", "tidy"): memory.tidy,
    ("POST", "add-goal"): inner.add_goal,
    ("POST", "close-goal"): inner.close_goal,
    ("POST", "let-go"): inner.let_go,
    ("POST", "write-diary"): inner.write_diary,
    ("POST", "reset-mood"): inner.reset_mood,
    ("POST", "resend"): life.resend,
    ("POST", "save-persona"): persona.save,
    ("POST", "set"): settings.save,
    ("POST", "set-up"): settings.set_up,
}


class Response(Struct, frozen=True):
    status: int
    content_type: str
    body: bytes


def handle(agent: Agent, method: str, route: str, query: Mapping[str, str], body: bytes | str) -> Response:
    """Answer one request. A POST's body is a JSON object of strings, and a failure is `{"error": message}`."""

    def refusal(status: int, error: Exception) -> Response:
        return _json({"error": describe(error, agent.home.language)}, status)

    if (method, route) == ("GET", ""):
        return _html(shell(agent.home.language, query.get("theme", "")))
    if (method, route) not in _JSON and not (method == "GET" and route in VIEWS):
        return refusal(404, AgentlifeError("web.no_route"))
    if len(body) > BODY_LIMIT:
        return refusal(413, AgentlifeError("web.too_large", megabytes=BODY_LIMIT >> 20))
    try:
        form = msgspec.json.decode(body or "{}", type=dict[str, str])
    except ValueError as error:
        return refusal(400, AgentlifeError("web.bad_request", cause=error))
    try:
        with agent.home.exclusive():
            visit = Visit(agent, agent.home.place(query.get("cwd") or None), {**form, **query})
            return _html(_view(visit, route)) if route in VIEWS else _json(_JSON[method, route](visit))
    except AgentlifeError as error:
        return refusal(400, error)
    except Exception as error:
        logging.exception("the page's route %s failed", route)
        return refusal(500, error)


def _view(visit: Visit, view: str) -> str:
    frame = {"version": live.version(visit), "problem_count": len(bar.problems(visit))}
    # A home that is in use already has its first run offered, not imposed.
    frame["is_first_run"] = visit.agent.home.is_first_run
    if view == "home" and frame["is_first_run"] and not visit.agent.browse.counts(cwd=visit.cwd).files:
        view = "welcome"
    try:
        return render(visit, view, frame | VIEWS[view](visit))
    except AgentlifeError as error:
        return render(visit, "fault", frame | {"message": visit.agent.home.language.explain(error)})


def _html(text: str) -> Response:
    return Response(200, HTML, text.encode(errors="replace"))


def _json(value: object, status: int = 200) -> Response:
    return Response(status, "application/json", msgspec.json.encode(value))
