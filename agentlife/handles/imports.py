"""`agent.imports`: bringing in another program's data."""

from __future__ import annotations

from datetime import tzinfo
from pathlib import Path

from agentlife import importers
from agentlife.handles.handle import Handle
from agentlife.importers.chat import Progress
from agentlife.results.home import ImportReport


class ImportsHandle(Handle):
    def found(self) -> list[tuple[str, Path]]:
        """Return the name and folder of each program whose data lies in its usual place."""
        return importers.noticed()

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
        folder = importers.locate(name, path)
        report = importers.move_in(
            name,
            folder,
            self._home,
            lambda space: self._engine.space(space).learner,
            zone=zone,
            dry_run=dry_run,
            progress=progress,
        )
        return ImportReport(name, str(folder), dry_run, report.as_data(), list(report.lines()))
