"""The installed plugin's files, in DSH's folder. `plugin/local.mjs` is the other user of these names."""

from __future__ import annotations

from pathlib import Path

from agentlife.hosting import dsh_folder

SHIPPED = Path(__file__).parent / "plugin"
PATCH_FILE = "cordis.patch.yml"
ROW_ID = "agentlife"
ENTRY = "./plugins/agentlife/plugin.mjs"


def plugin_folder() -> Path:
    """A copy, since DSH 0.1 does not start if a plugin's file is gone, as it would be with the package."""
    return dsh_folder() / "plugins" / "agentlife"


def words_file() -> Path:
    """The plugin's wording in the user's language."""
    return plugin_folder() / "words.json"


def queue_folder() -> Path:
    """One file for each event that no worker has taken yet."""
    return plugin_folder() / "local" / "queue"


def turn_file() -> Path:
    """When a turn last got its block."""
    return plugin_folder() / "local" / "turn.json"


def faults_file() -> Path:
    """The worker's latest failures."""
    return plugin_folder() / "local" / "failures.json"
