"""A file of weights for each data set, fitted on the other sets alone, for the benchmarks to use."""

from __future__ import annotations

import json
from pathlib import Path

from agentlife.prompt import relevant
from agentlife.search import signals

WEIGHTS = {"ranking": signals.WEIGHTS, "sending": relevant.WEIGHTS}


def save(file: Path, kind: str, by_set: dict[str, dict[str, float]]) -> None:
    saved = json.loads(file.read_bytes()) if file.exists() else {}
    file.write_text(json.dumps(saved | {kind: by_set}, indent=1))


def use(file: Path | None, data_set: str) -> None:
    """Make this process search and send with the weights that have not seen this set."""
    for kind, by_set in json.loads(file.read_bytes()).items() if file else ():
        WEIGHTS[kind].update(by_set[data_set])
