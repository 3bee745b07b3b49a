"""The front room: one day's life line, and a little of everything else."""

from __future__ import annotations

from datetime import date, datetime, timedelta
from typing import Any

from agentlife.features.mood.mood import GAUGES
from agentlife.hosts.web.visit import Context, Visit
from agentlife.memory.results import shown
from agentlife.system.clock import find_day

_PLOTTED = timedelta(30)
_EVIDENCE = 12


def _hour(time: str, day: date) -> float:
    moment = datetime.fromisoformat(time).replace(tzinfo=None)
    return round(min(24, max(0, (moment - datetime(day.year, day.month, day.day)) / timedelta(hours=1))), 2)


def _line(visit: Visit, day: date) -> Context:
    library, line = visit.space.library, visit.space.life.day(day.isoformat())

    def placed(span: dict[str, Any]) -> Context:
        return span | {"left": _hour(span["start"], day), "right": _hour(span["end"], day)}

    def with_evidence(block: dict[str, Any]) -> Context:
        named = filter(None, map(library.get, block["evidence"][:_EVIDENCE]))
        records = (record for record in named if library.standing(record) != "forgotten")
        return block | {"quotes": [shown(library, record) | {"time": record.time} for record in records]}

    blocks = [placed(block) for block in line["blocks"]]
    paged = visit.paged(blocks, 24)
    return line | {
        "strip": [block for block in blocks if block["kind"] != "gap"],
        "offline": [placed(span) for span in line["offline"]],
        "paged": paged,
        "blocks": [with_evidence(block) for block in paged.items],
        "before": day - timedelta(1),
        "after": day + timedelta(1),
    }


def _plot(feeling: dict[str, Any], now: datetime) -> Context | None:
    """Each gauge as points in a square of 100, from the first reading of the last month until now."""
    dated = (
        (datetime.fromisoformat(point["at"]).astimezone(now.tzinfo), point) for point in feeling["history"]
    )
    points = [*((at, point) for at, point in dated if now - _PLOTTED <= at < now), (now, feeling)]
    start = points[0][0]
    if now - start < timedelta(hours=1):
        return None
    lines = {
        name: " ".join(
            f"{(at - start) / (now - start) * 100:.1f},{100 - point[name]:.0f}" for at, point in points
        )
        for name in GAUGES
    }
    return {"lines": lines, "since": start.date()}


def home(visit: Visit) -> Context:
    space, now = visit.space, visit.agent.home.now()
    mask, feeling, asked = visit.agent.home.mask, space.inner.feeling(), find_day(visit["day"])
    latest = space.inner.diary_days()[:1]
    return {
        "phase": space.life.phase(),
        "hour": _hour(now.isoformat(), now.date()),
        "line": _line(visit, asked if asked and date.min < asked < now.date() else now.date()),
        "feeling": feeling,
        "gauges": GAUGES,
        "plot": _plot(feeling, now) if feeling else None,
        "profile": visit.agent.profile(cwd=visit.cwd),
        "people": [
            {"id": person.id, "name": mask(person.name).text, "relation": mask(person.relation).text}
            for person in space.learner.people()[:24]
        ],
        "goals": space.inner.goals()[:4],
        "diary": [(day, space.inner.diary(day)) for day in latest],
        "dreams": space.inner.dreams(1),
    }
