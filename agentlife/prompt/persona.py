"""The persona: layers of Markdown, merged by section."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.results.prompt import AGENT, UNTRUSTED, Persona, PersonaSection
from agentlife.store.home import Home
from agentlife.store.layout import folded
from agentlife.store.markdown.prose import find_ignoring_case, read_sections
from agentlife.store.records import Place
from agentlife.system.folders import dsh_folder
from agentlife.text.masking import mask
from agentlife.text.strings import without_tags

"""The layer of an `AGENT.md` that came with a folder. It adds sections and replaces none."""
_SENTENCE_END = re.compile(r"""[。！？；]+[”’」』）]*|(?<=\D\D)[.!?]+["'”’)]*(?=\s)""")


def trust_name(place: Place) -> str:
    """Return what `persona.trusted` calls this place: its project, or else its folder."""
    return place.project or place.cwd


def layer_files(home: Home, place: Place, problems: list[Problem]) -> list[tuple[str, Path]]:
    """Return each layer with its file, the lowest first. A space's own persona replaces the global ones."""
    root = home.root / "spaces" / place.space if place.space else home.root
    own = find_ignoring_case(root, AGENT) if place.space else None
    layers: list[tuple[str, Path | None]] = (
        [("home", own)]
        if own
        else [
            ("dsh", find_ignoring_case(dsh_folder(), AGENT)),
            ("home", find_ignoring_case(home.root, AGENT)),
        ]
    )
    kept = find_ignoring_case(root / "personas", f"{place.project}.md") if place.project else None
    found = _nearest(place, problems)
    if folded(trust_name(place)) in map(folded, home.settings.persona.trusted):
        layers.append(("project", found or kept))
    else:
        layers += [("project", kept), (UNTRUSTED, found)]
    once: dict[Path, tuple[str, Path]] = {}  # The home may lie in DSH's folder, or be the project.
    for layer, path in layers:
        if path:
            once.setdefault(path.resolve(), (layer, path))
    return list(once.values())


def _nearest(place: Place, problems: list[Problem]) -> Path | None:
    if not place.cwd:
        return None
    root = Path(place.root or place.cwd)
    for folder in (Path(place.cwd), *Path(place.cwd).parents):
        if folder.is_relative_to(root) and (path := find_ignoring_case(folder, AGENT)):
            # A cloned repository could otherwise send any file of the user's to the model.
            if Path(os.path.realpath(path)).is_relative_to(root):
                return path
            problems.append(Problem.of("persona.links_outside", str(path)))
    return None


def build_persona(home: Home, place: Place) -> Persona:
    settings, problems = home.settings.persona, list[Problem]()
    names = {"agent_name": settings.agent_name, "user_title": settings.user_title}
    said = " ".join(home.language.say(f"persona.{key}", name=name) for key, name in names.items() if name)
    merged: dict[str, PersonaSection] = {}
    hidden: list[PersonaSection] = []
    for layer, path in layer_files(home, place, problems):
        found = tuple(read_sections(path, problems))
        sections = _layer(found, layer, str(path), home.settings.privacy.keep_phone_numbers)
        if layer == UNTRUSTED:
            if sections and merged:
                note = home.language.say("persona.untrusted")
                merged[f":{layer}"] = PersonaSection(f":{layer}", "", note, layer, str(path))
            merged |= {f"{layer} {key}": replace(s, key=f"{layer} {key}") for key, s in sections.items()}
            continue
        if sections and settings.mode == "exclusive":
            hidden, merged = [*hidden, *merged.values()], {}
        # A heading with nothing under it has nothing to put in another section's place.
        sections = {
            k: s for k, s in sections.items() if not (k in merged and s.heading and "\n" not in s.text)
        }
        hidden += [merged[key] for key in sections if key in merged]
        merged |= sections
    chosen = [
        *([PersonaSection(":settings", "", said, "settings", "config.yaml")] if said else []),
        *merged.values(),
    ]
    text = "\n\n".join(section.text for section in chosen)
    if len(text) > settings.budget:
        problems.append(Problem.of("persona.too_long", AGENT, length=len(text), budget=settings.budget))
        text = _within(text, settings.budget, home.language.say("persona.cut"))
    return Persona(chosen, hidden, problems, text)


@lru_cache(maxsize=8)  # The persona is built for every prompt, and seldom changes.
def _layer(
    found: tuple[tuple[str, str], ...], layer: str, path: str, keep_phones: bool
) -> dict[str, PersonaSection]:
    """Return a file's sections, masked. Those with the same heading become one."""
    parts: dict[str, tuple[str, list[str]]] = {}
    parent, parents = "", dict[str, str]()
    for heading, text in found:
        # Text under no heading has nothing to be matched by, so it adds up.
        key = re.sub(r"[\W_]+", "", heading.casefold()) or heading or f":{layer}"
        parent = key if text.startswith("# ") else parent
        # "## Tone" under "# WorkTalk" is not that under "# Home".
        if parents.setdefault(key, parent) != parent:
            key = f"{key} under {parent}"
        parts.setdefault(key, (heading, []))[1].append(text)
    sections = {}
    for key, (heading, texts) in parts.items():
        text = mask("\n\n".join(texts), keep_phones=keep_phones).text
        sections[key] = PersonaSection(
            key, heading, text if layer in ("dsh", "home") else without_tags(text), layer, path
        )
    return sections


def _within(text: str, budget: int, notice: str) -> str:
    """Keep the lines that fit. One that does not gives as many of its first sentences as do."""
    kept, space_left = [], budget - len(notice)
    for line in text.split("\n"):
        if len(line) >= space_left:
            ends = [found.end() for found in _SENTENCE_END.finditer(line[:space_left])]
            if not (line := line[: max((end for end in ends if end < space_left), default=0)]):
                continue
        kept.append(line)
        space_left -= len(line) + 1
    return "\n".join([*kept, notice]).lstrip() if space_left >= 0 else ""
