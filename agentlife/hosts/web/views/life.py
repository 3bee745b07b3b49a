"""What the agent read and wrote by itself."""

from __future__ import annotations

from agentlife.hosts.web.visit import Context, Done, Visit


def reading(visit: Visit) -> Context:
    return {"paged": visit.paged(visit.agent.days.reading_notes(cwd=visit.cwd), 12)}


def notes(visit: Visit) -> Context:
    return {"paged": visit.paged(visit.agent.days.notes(cwd=visit.cwd), 8)}


def books(visit: Visit) -> Context:
    return {"paged": visit.paged(visit.agent.days.books(cwd=visit.cwd))}


def resend(visit: Visit) -> Done:
    return Done(visit.agent.reminders.resend(visit["id"], cwd=visit.cwd))
