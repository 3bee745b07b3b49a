"""Commands that bring data in."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta, timezone, tzinfo
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo, available_timezones

import click
from msgspec.structs import asdict

from agentlife.hosting import importer_help
from agentlife.hosts.cli.common import Run, printable, with_run
from agentlife.results.home import ImportReport

_PLACES_SHOWN = 3


@click.group("import")
def import_group() -> None:
    """Bring in conversations, another plugin's data or a backup."""


@import_group.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@with_run()
def chat(run: Run, file: Path) -> None:
    """Import JSON lines of {"id", "time", "speaker", "text"}. A second run adds nothing."""
    with click.open_file(str(file), "rb") as lines:
        counts = run.agent.import_chat(run.progress(lines, unit=" lines"), name=str(file), cwd=run.cwd)
    run.report(counts, [run.say("cli.imported", **counts)])


@import_group.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--force", is_flag=True, help="Replace what the home holds. It is backed up first.")
@with_run()
def backup(run: Run, path: Path, force: bool) -> None:
    """Restore an archive written by `backup` or `export`."""
    done = run.agent.sync.restore(path, force=force)
    lines = [run.say("backup.imported", **done.counts)]
    if done.replaced:
        lines.append(run.say("backup.replaced", path=done.replaced))
    run.report(done, lines)


def _zone(_context: click.Context, _option: click.Parameter, written: str | None) -> tzinfo | None:
    if written is None:
        return None
    if name := next((name for name in available_timezones() if name.lower() == written.lower()), None):
        return ZoneInfo(name)
    if offset := re.fullmatch(r"(?i)(?:UTC|GMT)? ?([+-])([01]?\d)(?::?([0-5]\d))?", written):
        return timezone(int(f"{offset[1]}1") * timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)))
    raise click.BadParameter("write a zone such as Asia/Shanghai, or an offset such as +08:00")


def _report_lines(run: Run, report: ImportReport) -> Iterator[str]:
    """Word a report: a line for each kind of item, with the remarks on it below."""
    comma = run.agent.home.language.get("imports.comma")
    yield run.say(
        "imports.dry_run" if report.dry_run else "imports.done", name=report.source, path=report.path
    )
    for what, counts in report.counts.items():
        fates = (
            run.say(f"imports.fate.{fate}", count=count)
            for fate, count in asdict(counts).items()
            if count and fate != "found"
        )
        yield run.say("imports.row", what=run.say(f"imports.what.{what}"), fates=comma.join(fates))
        for remark in (remark for remark in report.remarks if remark.what == what):
            places = list(dict.fromkeys(remark.where))
            hidden = places[_PLACES_SHOWN:]
            more = run.say("imports.more", count=len(hidden)) if hidden else ""
            yield run.say("imports.remark", where=comma.join(places[:_PLACES_SHOWN]) + more, why=remark.why)
    if not report.counts:
        yield run.say("imports.nothing")
    if report.learned:
        yield run.say("imports.learned", count=report.learned)
    yield from report.advice
    yield run.say("imports.next_after_dry_run" if report.dry_run else "imports.next")


def _add_importer(name: str, help_text: str) -> None:
    @import_group.command(name, help=help_text)
    @click.argument("path", type=click.Path(path_type=Path), required=False)
    @click.option("--dry-run", is_flag=True, help="Report what would be brought, and write nothing.")
    @click.option(
        "--tz", metavar="ZONE", callback=_zone, help="The zone it was used in. Default: the local one."
    )
    @with_run()
    def import_data(run: Run, path: Path | None, dry_run: bool, tz: tzinfo | None) -> None:
        report = run.agent.imports.run(
            name, path, zone=tz, dry_run=dry_run, progress=partial(run.progress, unit=" batches")
        )
        run.report(report, map(printable, _report_lines(run, report)))


for _name, _help_text in importer_help().items():
    _add_importer(_name, _help_text)
