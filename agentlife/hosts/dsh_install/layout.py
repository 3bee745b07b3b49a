"""The installed plugin's files, in DSH's folder. `dsh/plugin/local.mjs` is the other user of these names."""

from __future__ import annotations

from pathlib import Path

from agentlife.hosting import dsh_folder

SHIPPED = Path(__file__).parents[1] / "dsh" / "plugin"
PATCH_FILE = "cordis.patch.yml"
ROW_ID = "agentlife"
ENTRY = "./plugins/agentlife/plugin.mjs"
BUNDLE = "dsh-agentlife"


def plugin_folder() -> Path:
    """Return the folder of the plugin's copy. DSH 0.1 would not start if its files went with the package."""
    return dsh_folder() / "plugins" / "agentlife"


def bundle_folder() -> Path:
    """Return the folder of the bundle's private environment and log. `dsh_bundle/start.mjs` makes it."""
    return dsh_folder() / "agentlife-bundle"


def words_file() -> Path:
    """Return the file of the plugin's wording in the user's language."""
    return plugin_folder() / "words.json"


def queue_folder() -> Path:
    """Return the folder with one file for each event that no worker has taken yet."""
    return plugin_folder() / "local" / "queue"


def turn_file() -> Path:
    """Return the file that says when a turn last got its block."""
    return plugin_folder() / "local" / "turn.json"


def faults_file() -> Path:
    """Return the file of the worker's latest failures."""
    return plugin_folder() / "local" / "failures.json"
