"""One import from start to end. A dry run makes the same decisions and writes none of them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from datetime import UTC, tzinfo
from pathlib import Path

from tzlocal import get_localzone

from agentlife.errors import AgentlifeError
from agentlife.importers.chat import Progress
from agentlife.importers.destination import Destination
from agentlife.importers.documents import DocumentImport
from agentlife.importers.imported_data import ImportedData, ImportedDocument, ImportedLine
from agentlife.importers.lines import LineImport
from agentlife.importers.registry import IMPORTERS, locate
from agentlife.importers.report import Category, ReportBuilder
from agentlife.importers.source import SourceFolder
from agentlife.importers.values import import_mood, import_rhythm, import_setting
from agentlife.memory.learn.learner import Learner
from agentlife.memory.off_record.privacy import ImportPrivacy
from agentlife.results.home import ImportReport
from agentlife.store.home import Home
from agentlife.store.records import IGNORED
from agentlife.system.clock import is_system_time


def run_import(
    name: str,
    path: Path | None,
    home: Home,
    learner_of: Callable[[str], Learner],
    *,
    zone: tzinfo | None,
    dry_run: bool,
    progress: Progress,
) -> ImportReport:
    """Read a program's data and write it into the home. `learner_of` returns a space's learner by its name."""
    folder = locate(name, path)
    report = ReportBuilder(home.language)
    found = IMPORTERS[name].read(SourceFolder(folder, zone or _local_zone(home), home, report))
    with home.thread_lock:
        if not dry_run:
            home.create()
        _write(found, Destination(home, learner_of, dry_run=dry_run), report, progress)
    return report.build(name, folder, dry_run=dry_run)


def _local_zone(home: Home) -> tzinfo:
    """Return the user's time zone. The system clock carries only today's offset, and old data needs the rules."""
    now = home.now()
    try:
        return get_localzone() if is_system_time(now) else now.tzinfo or UTC
    except (LookupError, ValueError) as error:
        raise AgentlifeError("imports.no_zone") from error


def _write(found: ImportedData, destination: Destination, report: ReportBuilder, progress: Progress) -> None:
    found.lines = [line for line in found.lines if _has_memory(line, report)]
    found.lines = list(_on_the_record(found.lines, report))
    lines = LineImport(found, destination, report)
    lines.decide()
    for fact in found.facts:
        lines.count_fact(fact)
    if not destination.dry_run:
        lines.write(progress)
    with nullcontext() if destination.dry_run else destination.home.locked():
        documents = DocumentImport(lines, destination, report)
        for document in found.documents:
            if _has_memory(document, report):
                with _skipping_broken_file(report, document.category, document.where):
                    documents.add(document)
        for mood in found.moods:
            with _skipping_broken_file(report, "moods", mood.where):
                import_mood(mood, destination, report)
        for name, value in found.rhythm.items():
            with _skipping_broken_file(report, "rhythm", name):
                import_rhythm(name, value, destination, report)
        for name, value in found.settings.items():
            with _skipping_broken_file(report, "settings", name):
                import_setting(name, value, destination, report)
        if not destination.dry_run:
            for place in found.places:
                destination.home.share_project(place)
            destination.save_imported_ids()


def _has_memory(item: ImportedLine | ImportedDocument, report: ReportBuilder) -> bool:
    """Return False, and count the item as left, if it comes from a folder that the user has switched memory off for."""
    if item.space == IGNORED:
        report.count(item.category, "left", item.where, "ignored")
    return item.space != IGNORED


def _on_the_record(lines: list[ImportedLine], report: ReportBuilder) -> Iterator[ImportedLine]:
    """Yield the lines without what was said off the record."""
    transcript = ImportPrivacy(report.language)
    for line in lines:
        is_talk = line.speaker in ("user", "assistant") or line.action == "tools"
        if is_talk and line.at and line.text.strip():
            line.text = transcript.kept(line.session or str(line.at.date()), line.speaker, line.text)
            if not line.text:
                report.count(line.category, "left", line.where, "off_record")
                continue
        yield line


@contextmanager
def _skipping_broken_file(report: ReportBuilder, category: Category, where: str) -> Iterator[None]:
    """Count an item as left if its file in the home cannot be read. A file that cannot be written ends the import."""
    try:
        yield
    except AgentlifeError as error:
        if error.key == "store.cannot_write":
            raise
        report.count(category, "left", where, "home_file", cause=report.language.explain(error))
