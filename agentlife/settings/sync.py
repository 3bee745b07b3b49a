"""Settings of sync and backup."""

from typing import Annotated

from msgspec import Meta

from agentlife.settings.section import Section, about


class SyncSettings(Section, frozen=True):
    """Sync by git. It starts once you have run `agentlife sync` against a remote on this machine."""

    enabled: Annotated[bool, about("Go on syncing by itself, at start and when idle.")] = True
    minutes: Annotated[int, Meta(ge=1), about("Minutes between two such syncs.")] = 5


class BackupSettings(Section, frozen=True):
    """Checked archives of the home, kept outside it."""

    enabled: Annotated[bool, about("Write one on each day on which something has changed.")] = True
    keep: Annotated[int, Meta(ge=1), about("Daily backups to keep.")] = 14
