"""Commands that sync, archive and merge the home."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import click

from agentlife.errors import AgentlifeError
from agentlife.hosts.cli.common import FOLDER, Run, with_run

_PATH = click.Path(path_type=Path)


@click.command()
@with_run()
def sync(run: Run) -> None:
    """Commit, pull, merge and push with git. After one run against a remote, it also runs by itself."""
    with run.agent.home.turnstile:
        done = run.agent.named_space("").transfer.sync()
    if not done.remote:
        line = run.say("sync.no_remote", home=run.agent.home.root)
    else:
        line = run.say("sync.sent" if done.pushed else "sync.done", remote=done.remote, count=done.received)
    run.report(done, [line])


def _archive(run: Run, given: Path, name: str, *, private: bool) -> None:
    from agentlife.sync.backups import write_archive

    home = run.agent.home
    target = (given / f"{name}-{home.now():%Y-%m-%d-%H%M%S}.zip" if given.is_dir() else given).absolute()
    with suppress(AgentlifeError):  # A home that cannot be written needs its backup most.
        run.agent.named_space("").transfer.settle()
    counts = write_archive(home, target, private=private)
    run.report({"path": str(target), "counts": counts}, [run.say("backup.written", path=target, **counts)])


@click.command()
@click.argument("path", type=_PATH, required=False)
@with_run()
def backup(run: Run, path: Path | None) -> None:
    """Write a checked archive of the whole home. By default it goes beside the daily ones."""
    from agentlife.system.folders import backup_folder, make_private

    _archive(run, path or make_private(backup_folder(run.agent.home.root)), "backup", private=True)


@click.command()
@click.argument("path", type=_PATH, required=False)
@click.option("--private", is_flag=True, help="Include the private diary.")
@with_run()
def export(run: Run, path: Path | None, private: bool) -> None:
    """Write an archive without the private diary. By default it goes into the working folder."""
    _archive(run, path or run.cwd, "agentlife", private=private)


@click.command()
@click.argument("folder", metavar="DIR", type=FOLDER)
@with_run()
def merge(run: Run, folder: Path) -> None:
    """Fold another home into this one. DIR is only read, and a second run changes nothing."""
    changed = run.agent.named_space("").transfer.merge(folder)
    run.report({"changed": changed}, [run.say("backup.merged", count=len(changed), path=folder)])


@click.command("merge-driver", hidden=True)
@click.argument("versions", nargs=3, type=_PATH)
@click.argument("path")
def merge_driver(versions: tuple[Path, Path, Path], path: str) -> None:
    """Merge one file for git, which runs this in the home."""
    from agentlife.store.home import Home
    from agentlife.sync.merge_driver import merge_for_git

    merge_for_git(Home(Path.cwd()), *versions, path)
