"""What the model is sent: the block, the persona and the tools."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct

from agentlife.errors import Problem

Effect = Literal["reads", "writes", "goes_online", "deletes"]
"""The most that a call of a tool can do."""


class Choice(Struct, frozen=True):
    """Why a line is in the block or not."""

    id: str
    text: str
    part: str
    included: bool
    reason: str


class Prompt(Struct, frozen=True):
    persona: str
    block: str
    choices: list[Choice] = []


class ToolDefinition(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""
    effect: Effect


AGENT = "AGENT.md"
UNTRUSTED = "repository"
"""The layer of a repository's own AGENT.md, which may only add sections."""


class PersonaSection(Struct, frozen=True):
    key: str
    heading: str
    text: str
    """With its heading."""
    layer: str
    """`settings`, `dsh`, `home`, `project` or `repository`."""
    path: str


class Persona(Struct, frozen=True):
    sections: list[PersonaSection]
    hidden: list[PersonaSection]
    """What a higher layer replaced."""
    problems: list[Problem]
    text: str


class ProbeResult(Struct, frozen=True):
    question: str
    memory: bool
    answer: str
    passed: bool
    fault: str
    reason: str
    passed_before: bool | None


class ProbeScore(Struct, frozen=True):
    passed: int
    total: int


class PersonaCheck(Struct, frozen=True):
    with_memory: ProbeScore
    without_memory: ProbeScore
    last_run: dict[str, ProbeScore]
    last_run_at: str
    results: list[ProbeResult]


class Trusted(Struct, frozen=True):
    name: str
    """What `persona.trusted` calls the repository."""
    path: Path
    """Its AGENT.md."""
