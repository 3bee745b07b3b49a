"""Makes the home and the plugin's files as `agentlife install` does, and tells `start.mjs` what to mount."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.metadata import version

import msgspec

from agentlife import Agent, AgentlifeError
from agentlife.hosting import dsh_folder, write_file
from agentlife.hosts.dsh_install import installer, layout


def _numbers(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:3]]


def _command() -> str:
    """Return the `agentlife` command as it is typed in a terminal, which on Windows is PowerShell."""
    script = shutil.which("agentlife", path=sysconfig.get_path("scripts"))
    words = [script] if script else [sys.executable, "-m", "agentlife"]
    if os.name == "nt":
        return " ".join(["& '" + words[0].replace("'", "''") + "'", *words[1:]])
    return shlex.join(words)


def main(bundle_version: str, digest: str) -> None:
    if _numbers(version("agentlife")) < _numbers(bundle_version):
        sys.exit(f"agentlife {version('agentlife')} is older than the bundle's {bundle_version}.")
    with Agent.open(create=False) as agent:
        # The worker names a fault of the home, and waits for its drive. That is no reason to install again.
        try:
            if agent.home.is_first_run:
                agent.home.set_up(agent.home.setup_answers())
        except (AgentlifeError, OSError) as error:
            print(error)
        installer.copy_files(agent.home.language)
    entry = str(dsh_folder() / layout.ENTRY)
    ready = {
        "digest": digest,
        "entry": entry,
        "python": sys.executable,
        "command": _command(),
        "needs": [entry, sys.executable, sys.base_prefix, __file__],
    }
    write_file(layout.bundle_folder() / "ready.json", msgspec.json.encode(ready))


if __name__ == "__main__":
    main(*sys.argv[1:])
