"""The status bar above DSH's input, worded here so that the plugin only displays it."""

from __future__ import annotations

from msgspec import Struct

from agentlife import Problem
from agentlife.hosts.dsh_install import health as dsh
from agentlife.hosts.web.visit import Visit
from agentlife.results.features import GAUGES


class Gauge(Struct):
    key: str
    label: str
    value: int
    """From 0 to 100."""
    word: str


class Bar(Struct):
    face: str
    gauges: list[Gauge]
    memories: str
    hint: str
    problem: str
    private: str
    """Says so while the conversation is off the record."""
    note: str = ""
    """What the agent says to a double-click."""


def bar(visit: Visit, note: str = "") -> Bar:
    home, faults = visit.agent.home, problems(visit)
    feeling, counts = visit.agent.mood.now(cwd=visit.cwd), visit.agent.browse.counts(cwd=visit.cwd)
    names, inbox = home.language.get("mood.names"), counts.inbox
    privacy = visit.agent.conversation(visit["session"]).privacy
    return Bar(
        feeling.face if feeling else "",
        [Gauge(key, names[key], getattr(feeling, key), feeling.words[key]) for key in GAUGES if feeling],
        visit.say("bar.memories", count=counts.memories, turns=counts.turns),
        visit.say("bar.inbox", count=inbox) if 0 < home.settings.fading.inbox_lines <= inbox else "",
        home.language.explain(faults[0]) if faults else "",
        visit.say("bar.private")
        if privacy.rest
        else visit.say("bar.private_message")
        if privacy.latest
        else "",
        note,
    )


def poke(visit: Visit) -> Bar:
    return bar(visit, visit.agent.mood.poke(cwd=visit.cwd))


def problems(visit: Visit) -> list[Problem]:
    """Return the problems that are known without a search. The settings view shows all of `doctor`'s."""
    return visit.agent.browse.problems(cwd=visit.cwd) + dsh.worker_problems(visit.agent.home.now())
