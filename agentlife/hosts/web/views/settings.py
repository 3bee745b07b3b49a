"""Problems, the model's use, the settings and the first run."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from agentlife import AgentlifeError
from agentlife.hosting import CODES, Language, as_typed
from agentlife.hosts.dsh_install import health as dsh
from agentlife.hosts.web.visit import Context, Done, Visit
from agentlife.results.home import SetupAnswers


class Setting(Struct):
    name: str
    label: str
    about: str
    schema: dict[str, Any]
    value: Any

    @property
    def kind(self) -> str:
        """A type of JSON Schema, `choice`, or `section` for the heading of those that follow."""
        is_section = "properties" in self.schema
        return (
            "section"
            if is_section
            else "choice"
            if "enum" in self.schema
            else self.schema.get("type", "object")
        )


def _listed(visit: Visit) -> list[Setting]:
    home, schema = visit.agent.home, visit.agent.home.schemas()["config"]
    return list(_walk(schema, schema["$defs"], msgspec.to_builtins(home.settings), "", home.language))


def _walk(
    section: dict[str, Any],
    definitions: dict[str, Any],
    values: dict[str, Any],
    above: str,
    language: Language,
) -> Iterator[Setting]:
    for key, part in sorted(section["properties"].items(), key=lambda item: "$ref" in item[1]):
        schema = definitions[part["$ref"].rpartition("/")[2]] | part if "$ref" in part else part
        name = above + key
        label, *translated = language.data("web_settings").get(name, [key])
        about = translated[0] if translated else schema.get("description", "")
        yield (setting := Setting(name, label, about, schema, values[key]))
        if setting.kind == "section":
            yield from _walk(schema, definitions, values[key], f"{name}.", language)


def settings(visit: Visit) -> Context:
    agent = visit.agent
    problems = agent.problems(cwd=visit.cwd, thorough=True) + dsh.problems(agent.home.now())
    return {
        "paged": visit.paged(problems, 20),
        "model": agent.models.status(),
        "root": agent.home.root,
        "listed": _listed(visit),
        "as_typed": as_typed,
    }


def save(visit: Visit) -> Done:
    name, typed = visit["name"], visit["value"].strip()
    kind = next((setting.kind for setting in _listed(visit) if setting.name == name), "section")
    if kind == "section":
        raise AgentlifeError("web.no_route")
    visit.agent.set(name, bool(typed) if kind == "boolean" else typed)
    return Done(visit.say("saved"))


def welcome(visit: Visit) -> Context:
    """Ask the first run's questions, in the language just picked, which is not saved yet."""
    picked = next((Language(code) for code in CODES if code == visit["spoken"]), visit.agent.home.language)
    return {"answers": visit.agent.home.setup_answers(), "language": picked}


def set_up(visit: Visit) -> Done:
    try:
        answers = msgspec.convert(dict(visit.fields), SetupAnswers, strict=False)
    except msgspec.ValidationError as error:
        raise AgentlifeError("web.bad_request", cause=error) from error
    visit.agent.home.set_up(answers)
    return Done(visit.say("welcome.done"), go="#home")
