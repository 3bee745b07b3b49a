"""Conversations with questions, for the recall benchmarks.

A data folder has a folder for each set, with two files of JSON lines for each conversation:
`NAME.turns.jsonl` as `agentlife import chat` reads it, and `NAME.questions.jsonl` with
`{"question": text, "evidence": [turn ids]}`.
"""

from __future__ import annotations

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from agentlife import Agent
from agentlife.hosts.cli import cli


@dataclass
class Conversation:
    data_set: str
    file: Path
    turns: list[dict[str, Any]]
    questions: list[dict[str, Any]]

    @property
    def now(self) -> datetime:
        """Questions are asked a day after the last turn."""
        return datetime.fromisoformat(self.turns[-1]["time"]).astimezone() + timedelta(days=1)

    @contextmanager
    def agent(self, model: str) -> Iterator[Agent]:
        """On a new home, into which the conversation has been imported."""
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"AGENTLIFE_EMBEDDINGS": model, "XDG_STATE_HOME": folder, "DSH_HOME": folder}
            home, now = Path(folder, "home"), self.now
            arguments = [
                "import",
                "chat",
                self.file,
                "--home",
                home,
                "--cwd",
                folder,
                "--now",
                now.isoformat(),
            ]
            with redirect_stdout(None):
                cli.main([str(argument) for argument in arguments], standalone_mode=False)
            with Agent.open(home, now=lambda: now) as agent:
                if agent.warm() != (model != "off"):
                    raise SystemExit(f"{model} is not ready. Run: agentlife model {model}")
                yield agent
            shutil.rmtree(agent.home.cache_folder, ignore_errors=True)


def read_conversations(data: Path) -> list[Conversation]:
    def lines(file: Path) -> list[dict[str, Any]]:
        return [json.loads(line) for line in file.read_bytes().splitlines()]

    return [
        Conversation(
            file.parent.name,
            file,
            lines(file),
            lines(file.with_name(file.name.replace(".turns.", ".questions."))),
        )
        for file in sorted(data.glob("*/*.turns.jsonl"))
    ]


def share_found(evidence: list[str], found: list[str | None]) -> float:
    return len(set(evidence) & set(found)) / len(set(evidence))
