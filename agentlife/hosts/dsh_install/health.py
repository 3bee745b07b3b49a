"""How the plugin is doing, for `status` and `doctor`. It reads only DSH's folder."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Literal, TypeVar

import msgspec
from msgspec import Struct

from agentlife import AgentlifeError, Problem
from agentlife.hosting import dsh_folder
from agentlife.hosts.dsh_install import layout, profiles

T = TypeVar("T")
RECENT = timedelta(minutes=15)
"""How long a failure stays a problem although the worker has come back."""


class WorkerFault(Struct, frozen=True):
    time: datetime
    kind: Literal["missing", "exited", "hung", "late", "failed"]
    cause: str = ""


class WordedFault(Struct, frozen=True):
    time: str
    kind: str
    cause: str


class PluginStatus(Struct, frozen=True):
    installed: bool
    last_hook: str | None
    """When a turn last got its block."""
    queued: int
    faults: list[WordedFault]


def _read(path: Path, shape: type[T]) -> T | None:
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except (OSError, ValueError):
        return None


def _shown(time: datetime, now: datetime) -> str:
    return time.astimezone(now.tzinfo).isoformat(timespec="seconds")


def _is_installed() -> bool:
    if profiles.with_agentlife():
        return True
    if not layout.words_file().exists():
        return False
    if not layout.bundle_folder().exists():
        return True
    # `dsh plugin remove` leaves the plugin's files, so they prove nothing.
    from agentlife.hosts.dsh_install import installer  # noqa: PLC0415  It loads ruamel.

    with suppress(AgentlifeError):
        return installer.mounted_python() is not None
    return False


def report(now: datetime) -> PluginStatus:
    fired, faults = _read(layout.turn_file(), datetime), _read(layout.faults_file(), list[WorkerFault]) or []
    return PluginStatus(
        installed=_is_installed(),
        last_hook=_shown(fired, now) if fired else None,
        queued=len(list(layout.queue_folder().glob("*.json"))),
        faults=[WordedFault(_shown(fault.time, now), fault.kind, fault.cause) for fault in faults],
    )


def problems(now: datetime) -> list[Problem]:
    if not layout.words_file().exists() and not (dsh_folder() / layout.PATCH_FILE).exists():
        return []
    try:
        return [*_set_up_problems(), *worker_problems(now)]
    except AgentlifeError as error:
        return [Problem.from_error(error)]


def worker_problems(now: datetime) -> list[Problem]:
    """Return the worker's latest failure of each kind, unless it is long mended."""
    fired = _read(layout.turn_file(), datetime)
    latest = {fault.kind: fault for fault in _read(layout.faults_file(), list[WorkerFault]) or []}
    return [
        Problem.of(f"dsh.faults.{kind}", time=_shown(fault.time, now), cause=fault.cause)
        for kind, fault in latest.items()
        if now - fault.time < RECENT or not fired or fired < fault.time
    ]


def _set_up_problems() -> list[Problem]:
    from agentlife.hosts.dsh_install import installer, predecessors  # noqa: PLC0415  They load ruamel.

    python, copied = installer.mounted_python(), layout.words_file().exists()
    if python is None and not profiles.with_agentlife():
        return [Problem.of("dsh.not_mounted")] if copied and not layout.bundle_folder().exists() else []
    found = [
        Problem.of("dsh.predecessor", str(old.patch_file), name=old.package) for old in predecessors.mounted()
    ]
    if python is None:
        return found  # The bundle mends its own files and Python when DSH starts.
    if not copied:
        found.append(Problem.of("dsh.files_missing", str(layout.plugin_folder())))
    if os.path.isabs(python) and not os.path.exists(python):
        found.append(Problem.of("dsh.python_missing", python=python))
    return found
