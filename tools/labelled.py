"""The conversations and the stories in one form, for fitting: open homes, with messages whose right lines are known."""

from __future__ import annotations

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bench_stories import Story
from conversations import read_conversations

from agentlife import Agent
from agentlife.engine.engine import Engine
from agentlife.memory.view import MemoryView
from agentlife.store.home import Home
from agentlife.store.records import Record


@dataclass
class Probe:
    message: str
    needs: list[str]
    """Ids of turns and notes. If there are none, any line that matches `wanted` is right."""
    wanted: str = ""
    before: list[list[str]] = field(default_factory=list)
    project: str = ""

    def need_met_by(self, record: Record) -> int:
        """Return the place of the need that a record is, or was made from. -1 if there is none."""
        if not self.needs:
            return 0 if re.search(self.wanted, record.text, re.I) else -1
        names = {record.id, record.imported_id, *(record.sources if record.is_memory else ())}
        return next((at for at, name in enumerate(self.needs) if name in names), -1)


@dataclass
class LabelledHome:
    data_set: str
    column: str
    """The set, and for a story the folder in which it was played."""
    view: MemoryView
    probes: list[Probe]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the conversations, with the stories in a folder `stories`")
    parser.add_argument("homes", type=Path, nargs="+", help="folders that `bench_stories.py play` has filled")
    parser.add_argument("--model", default="off", help="the embeddings")
    parser.add_argument("--ablate", action="store_true", help="also leave out each signal in turn")
    parser.add_argument("--held-out", type=Path, help="a file for each set's weights as fitted on the others")


def labelled_homes(options: argparse.Namespace) -> Iterator[LabelledHome]:
    """Yield each home in turn. It is open only until the next."""
    for conversation in read_conversations(options.data):
        with conversation.agent(options.model) as agent:
            probes = [
                Probe(question["question"], question["evidence"]) for question in conversation.questions
            ]
            yield LabelledHome(conversation.data_set, conversation.data_set, _view(agent), probes)
    for homes in options.homes:
        for file in sorted(options.data.glob("stories/*/*.json")):
            story = Story(file, argparse.Namespace(homes=homes, embeddings=options.model))
            if story.folder.exists():
                with story.open(story.folder) as agent:
                    yield LabelledHome(story.set, f"{story.set} ({homes.name})", _view(agent), _probes(story))


def _probes(story: Story) -> list[Probe]:
    return [
        Probe(
            probe["message"],
            [story.id_of(name) for name in probe.get("needs", [])],
            probe.get("wanted", ""),
            probe.get("before", []),
            probe.get("project", ""),
        )
        for probe in story.data["probes"]
        if probe.get("needs") or probe.get("wanted")
    ]


def _view(agent: Agent) -> MemoryView:
    """The raw signals are no part of the public API, so the home is opened once more beneath it."""
    space = Engine(Home(agent.home.root, agent.home.now)).space()
    space.refresh()
    space.view.index.warm()
    return space.view
