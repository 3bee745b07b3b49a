"""Commands that sync, archive and merge the home."""

from __future__ import annotations

from pathlib import Path

import click

from agentlife import merge_for_git
from agentlife.hosts.cli.common import FOLDER, Run, with_run
from agentlife.results.home import Archive

_PATH = click.Path(path_type=Path)


@click.command()
@with_run()
def sync(run: Run) -> None:
    """Commit, pull, merge and push with git. After one run against a remote, it also runs by itself."""
    done = run.agent.sync.run()
    if not done.remote:
        line = run.say("sync.no_remote", home=run.agent.home.root)
    else:
        line = run.say("sync.sent" if done.pushed else "sync.done", remote=done.remote, count=done.received)
    run.report(done, [line])


def _report(run: Run, archive: Archive) -> None:
    run.report(archive, [run.say("backup.written", path=archive.path, **archive.counts)])


@click.command()
@click.argument("path", type=_PATH, required=False)
@with_run()
def backup(run: Run, path: Path | None) -> None:
    """Write a checked archive of the whole home. By default it goes beside the daily ones."""
    _report(run, run.agent.sync.backup(path))


@click.command()
@click.argument("path", type=_PATH, required=False)
@click.option("--private", is_flag=True, help="Include the private diary.")
@with_run()
def export(run: Run, path: Path | None, private: bool) -> None:
    """Write an archive without the private diary. By default it goes into the working folder."""
    _report(run, run.agent.sync.export(path or run.cwd, private=private))


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@with_run()
def merge(run: Run, folder: Path) -> None:
    """Fold another home into this one. DIR is only read, and a second run changes nothing."""
    changed = run.agent.sync.merge(folder)
    run.report({"changed": changed}, [run.say("backup.merged", count=len(changed), path=folder)])


@click.command("merge-driver", hidden=True)
@click.argument("versions", nargs=3, type=_PATH)
@click.argument("path")
def merge_driver(versions: tuple[Path, Path, Path], path: str) -> None:
    """Merge one file for git, which runs this in the home."""
    merge_for_git(Path.cwd(), *versions, path)
