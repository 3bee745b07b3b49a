"""Putting the plugin into DSH and taking it out: a folder of files, and one row in DSH's patch list."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

import msgspec
from ruamel.yaml.nodes import Node

from agentlife import AgentlifeError
from agentlife.hosting import Language, dsh_folder, read_file, write_file
from agentlife.hosts.dsh_install import layout, profiles
from agentlife.hosts.dsh_install.patches import Patches, child, scalar
from agentlife.hosts.dsh_install.predecessors import Mounted


def _patches() -> Patches:
    return Patches(dsh_folder() / layout.PATCH_FILE)


def _our_row(patches: Patches) -> tuple[Node, Node] | None:
    return next((pair for pair in patches.rows() if scalar(pair[0], "id") == layout.ROW_ID), None)


def mounted_python() -> str | None:
    """Return the Python that DSH starts the worker with, or None if the plugin is not mounted."""
    found = _our_row(_patches())
    return scalar(child(found[0], "config"), "python") if found else None


def install(language: Language) -> None:
    patches = _patches()
    copy_files(language)  # First: DSH 0.1 does not start if a row's file is missing.
    found = _our_row(patches)
    if not found and profiles.with_agentlife() and Path(sys.prefix).parent == layout.bundle_folder():
        return  # The bundle mounts its own environment, and a row would outlast `dsh plugin remove`.
    python = child(child(found[0], "config"), "python") if found else None
    if python is None:
        if found:
            patches.remove_row(*found)
        row = {"id": layout.ROW_ID, "name": layout.ENTRY, "config": {"python": sys.executable}}
        patches.append({"insert": [row]})
    elif python.value != sys.executable:
        patches.replace(python, sys.executable)
    patches.save()


def copy_files(language: Language) -> None:
    """Bring the installed files up to this version and language."""
    wanted = {layout.plugin_folder() / path.name: path.read_bytes() for path in layout.SHIPPED.iterdir()}
    wanted[layout.words_file()] = msgspec.json.encode(language.get("dsh.plugin"))
    for path, data in wanted.items():
        if read_file(path) != data:
            write_file(path, data)


def uninstall() -> bool:
    """Take the plugin out, and return whether it was there. Queued exchanges stay for the next install."""
    patches, folder = _patches(), layout.plugin_folder()
    if found := _our_row(patches):
        patches.remove_row(*found)
        patches.save()
    if names := profiles.with_agentlife():
        commands = "; ".join(f"dsh plugin --profile {name} remove {layout.BUNDLE}" for name in names)
        raise AgentlifeError("dsh.bundle.still_added", commands=commands)
    was_there = layout.words_file().exists()
    if any(layout.queue_folder().glob("*.json")):
        for path in folder.glob("*.*"):
            path.unlink()
    elif folder.exists():
        shutil.rmtree(folder)
    return was_there or found is not None


def switch_off(old: Mounted) -> None:
    if not old.row_id:
        raise AgentlifeError("dsh.no_row_id", name=old.package, path=old.patch_file)
    patches = Patches(old.patch_file)
    patches.append({"id": old.row_id, "disabled": True})
    patches.save()
