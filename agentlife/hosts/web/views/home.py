"""The first view: one day's life line, and a little of everything else."""

from __future__ import annotations

from datetime import date, datetime, timedelta

from agentlife.hosting import find_day
from agentlife.hosts.web.visit import Context, Visit
from agentlife.results.features import GAUGES, Feeling, MoodPoint, Stretch

_PLOTTED = timedelta(30)
_EVIDENCE = 12


def _hour(moment: datetime, day: date) -> float:
    since_midnight = moment.replace(tzinfo=None) - datetime(day.year, day.month, day.day)
    return round(min(24, max(0, since_midnight / timedelta(hours=1))), 2)


def _line(visit: Visit, day: date) -> Context:
    [line] = visit.agent.days.recent(1, day, cwd=visit.cwd)
    paged = visit.paged(line.blocks, 24)
    names = [name for block in paged.items for name in block.evidence[:_EVIDENCE]]
    quotes = visit.agent.browse.excerpts(names, cwd=visit.cwd)

    def placed(stretch: Stretch) -> Context:
        return {"left": _hour(stretch.start, day), "right": _hour(stretch.end, day)}

    return {
        "day": line.day,
        "body": line.body,
        "strip": [placed(block) | {"kind": block.kind} for block in line.blocks if block.kind != "gap"],
        "offline": list(map(placed, line.offline)),
        "paged": paged,
        "blocks": [
            (block, [quotes[name] for name in block.evidence[:_EVIDENCE] if name in quotes])
            for block in paged.items
        ],
        "before": day - timedelta(1),
        "after": day + timedelta(1),
    }


def _plot(feeling: Feeling, now: datetime) -> Context | None:
    """Return each gauge as points in a square of 100, from the first reading of the last month until now."""
    dated = ((point.at.astimezone(now.tzinfo), point) for point in feeling.history)
    points: list[tuple[datetime, MoodPoint | Feeling]] = [
        (at, point) for at, point in dated if now - _PLOTTED <= at < now
    ]
    points.append((now, feeling))
    start = points[0][0]
    if now - start < timedelta(hours=1):
        return None
    lines = {
        name: " ".join(
            f"{(at - start) / (now - start) * 100:.1f},{100 - getattr(point, name):.0f}"
            for at, point in points
        )
        for name in GAUGES
    }
    return {"lines": lines, "since": start.date()}


def home(visit: Visit) -> Context:
    agent, cwd, now = visit.agent, visit.cwd, visit.agent.home.now()
    feeling, asked = agent.mood.now(cwd=cwd), find_day(visit["day"])
    return {
        "phase": agent.days.phase(cwd=cwd),
        "hour": _hour(now, now.date()),
        "line": _line(visit, asked if asked and date.min < asked < now.date() else now.date()),
        "feeling": feeling,
        "gauges": GAUGES,
        "plot": _plot(feeling, now) if feeling else None,
        "profile": agent.profile(cwd=cwd),
        "people": agent.browse.people(cwd=cwd)[:24],
        "goals": agent.goals.list(all_projects=True, cwd=cwd)[:4],
        "diary": [(day, agent.diary.entry(day, cwd=cwd)) for day in agent.diary.days(cwd=cwd)[:1]],
        "dreams": agent.diary.dreams(1, cwd=cwd),
    }
