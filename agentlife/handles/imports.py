"""`agent.imports`: bringing in another program's data."""

from __future__ import annotations

from datetime import tzinfo
from pathlib import Path

from agentlife.handles.handle import Handle
from agentlife.importers.chat import Progress
from agentlife.results.home import ImportReport


class ImportsHandle(Handle):
    """The readers load on first use, since they bring in sqlite3 and zstandard."""

    def found(self) -> list[tuple[str, Path]]:
        """Return the name and folder of each program whose data lies in its usual place."""
        from agentlife.importers.registry import in_usual_places  # noqa: PLC0415

        return in_usual_places()

    def run(
        self,
        name: str,
        path: Path | None = None,
        *,
        zone: tzinfo | None = None,
        dry_run: bool = False,
        progress: Progress = iter,
    ) -> ImportReport:
        """Import the data of `name`, such as `her-memory`, by default from its usual place."""
        from agentlife.importers.run import run_import  # noqa: PLC0415

        return run_import(
            name,
            path,
            self._home,
            lambda space: self._engine.space(space).learner,
            zone=zone,
            dry_run=dry_run,
            progress=progress,
        )
