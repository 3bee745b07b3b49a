"""DSH's profiles, and the bundles that `dsh plugin add` has put into them."""

from __future__ import annotations

from pathlib import Path

import msgspec

from agentlife.hosting import dsh_folder
from agentlife.hosts.dsh_install.layout import BUNDLE


def folders() -> list[Path]:
    return sorted(dsh_folder().glob("profiles/*/"))


def bundles(profile: Path) -> list[str]:
    try:
        manifest = msgspec.json.decode((profile / "package.json").read_text("utf-8-sig"))
        return msgspec.convert(manifest["dsh"]["profile"]["bundles"], list[str])
    except (OSError, ValueError, LookupError, TypeError):
        return []  # Not a profile that DSH could start.


def with_agentlife() -> list[str]:
    """Return the names of the profiles that have agentlife's bundle."""
    return [profile.name for profile in folders() if BUNDLE in bundles(profile)]
