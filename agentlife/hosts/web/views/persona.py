"""The persona's layers, and an editor for those that lie in the home."""

from __future__ import annotations

from agentlife import AgentlifeError
from agentlife.hosts.web.render import link
from agentlife.hosts.web.visit import Context, Done, Visit
from agentlife.results.prompt import AGENT

_CONFLICTS = "archive/conflicts/"


def _editable(visit: Visit) -> dict[str, str]:
    project = {"project": f"personas/{visit.place.project}.md"} if visit.place.project else {}
    return {"home": AGENT} | project


def persona(visit: Visit) -> Context:
    agent, editable = visit.agent, _editable(visit)
    path, kept = editable.get(visit["edit"]), visit["kept"]
    return {
        "persona": agent.persona.merged(cwd=visit.cwd),
        "files": agent.persona.files(cwd=visit.cwd),
        "editable": editable,
        "editing": agent.home.read_file(path, cwd=visit.cwd) if path else None,
        "kept": agent.home.read_file(kept, cwd=visit.cwd).text if kept.startswith(_CONFLICTS) else "",
    }


def save(visit: Visit) -> Done:
    if not (path := _editable(visit).get(visit["layer"])):
        raise AgentlifeError("web.no_route")
    saved = visit.agent.home.save_file(path, visit["text"], based_on=visit["digest"], cwd=visit.cwd)
    return Done(visit.say("saved"), go=link("persona", kept=saved.kept))
