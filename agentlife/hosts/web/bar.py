"""The status bar above DSH's input, worded here so that the plugin only displays it."""

from __future__ import annotations

from msgspec import Struct

from agentlife import health
from agentlife.errors import Problem
from agentlife.features.mood.mood import GAUGES
from agentlife.hosts.dsh import health as dsh
from agentlife.hosts.web.visit import Visit
from agentlife.store.layout import INBOX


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
    home, space, faults = visit.agent.home, visit.space, problems(visit)
    feeling, inbox = space.inner.feeling(), len(space.store.records(INBOX))
    names, memories = home.language.get("mood.names"), len(space.library.memories(visit.place.project))
    privacy = visit.agent.off_record.read(visit["session"])
    return Bar(
        feeling.get("face", ""),
        [Gauge(key, names[key], feeling[key], feeling["words"][key]) for key in GAUGES if feeling],
        visit.say("bar.memories", count=memories, turns=sum(page.turns for page in space.store.area("log"))),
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
    return bar(visit, visit.space.inner.poke())


def problems(visit: Visit) -> list[Problem]:
    """Those of this space that are known without a search. The settings show all of `doctor`'s."""
    agent = visit.agent
    found = health.problems(agent.home, agent.models, [visit.space], visit.place, thorough=False)
    return found + dsh.worker_problems(agent.home.now())
