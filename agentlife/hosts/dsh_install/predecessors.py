"""The four plugins that agentlife replaces. One still mounted would inject twice and clash in tool names."""

from __future__ import annotations

from pathlib import Path, PurePosixPath

from msgspec import Struct

from agentlife.hosting import dsh_folder
from agentlife.hosts.dsh_install import profiles
from agentlife.hosts.dsh_install.layout import PATCH_FILE
from agentlife.hosts.dsh_install.patches import Patches, scalar

ROW_IDS = {
    "dsh-her-memory": "dsh-her-memory",
    "dsh-agent-soul": "agent-soul",
    "life-innovation": "life-innovation",
    "dsh-plugin-life": "dsh-plugin-life",
}
"""Each package, with the row that it mounts as a bundle."""


class Mounted(Struct, frozen=True):
    package: str
    row_id: str
    patch_file: Path
    """Where an entry switches it off."""


def mounted() -> list[Mounted]:
    shared = Patches(dsh_folder() / PATCH_FILE)
    found = [row for row in _inserted(shared) if _is_on(row, [shared])]
    for profile in profiles.folders():
        own = Patches(profile / PATCH_FILE)
        bundled = [
            Mounted(name, ROW_IDS[name], own.path) for name in profiles.bundles(profile) if name in ROW_IDS
        ]
        found += [row for row in bundled + _inserted(own) if _is_on(row, [own, shared])]
    return list(dict.fromkeys(found))


def _inserted(patches: Patches) -> list[Mounted]:
    """Return the rows that name one of the packages, or a file in a folder of that name."""
    return [
        Mounted(package, scalar(row, "id"), patches.path)
        for row, _ in patches.rows()
        for package in ROW_IDS
        if package in PurePosixPath(scalar(row, "name").replace("\\", "/")).parts
    ]


def _is_on(row: Mounted, layers: list[Patches]) -> bool:
    """Return whether a row is enabled. The last layer that sets `disabled` decides."""
    nodes = [node for layer in layers for node in (*(own for own, _ in layer.rows()), *layer.entries)]
    words = [scalar(node, "disabled") for node in nodes if scalar(node, "id") == row.row_id]
    return next(filter(None, reversed(words)), "").lower() != "true"
