"""What all spaces of one home share: settings, language, clock, format and the lock."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agentlife.errors import AgentlifeError, Problem
from agentlife.store import files
from agentlife.store.changes.scanner import stat_of
from agentlife.store.config.load import CONFIG, Config, last_good_config, read_config
from agentlife.store.config.overrides import language_with, override_files
from agentlife.store.layout import is_empty
from agentlife.store.projects.names import Projects
from agentlife.store.projects.places import Places
from agentlife.store.projects.repository import read_repository
from agentlife.store.records import Place
from agentlife.system.clock import Clock, system_clock
from agentlife.system.fair_lock import FairLock
from agentlife.system.folders import cache_folder, make_private, state_folder
from agentlife.system.host import Host
from agentlife.text.language import Language
from agentlife.text.masking import Masked, mask
from agentlife.text.strings import well_formed

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 1
_LOCK_PATIENCE = 60
_SIGNS_OF_USE = ("machine", "seen", "config.json")
"""What the state folder holds once this machine has written or read a home."""


class Home:
    def __init__(self, root: Path, now: Clock | None = None, host: Host | None = None) -> None:
        if root.exists() and not root.is_dir():
            raise AgentlifeError("store.not_a_folder", path=root)
        self.root = root
        self.now = now or system_clock
        self.host = host or Host()
        self.thread_lock = FairLock()
        self.local = state_folder(root)
        self.cache = cache_folder(root)
        self._projects = Projects(root, self.local)
        self._config = Config()
        self._seen: tuple[bytes | None, object] | None = None
        self.refresh()

    def refresh(self) -> None:
        """Take in changed settings and language overrides."""
        overrides = override_files(self.root)
        stamps = [(file, stat_of(file)) for file in overrides]
        try:
            data = files.read_bytes(self.root / CONFIG)
        except OSError:
            data = b"\xff"  # Unreadable is not absent: it is reported, and the last good settings hold.
        if (data, stamps) != self._seen:
            last_good = self.local / "config.json"
            self._config = last_good_config(last_good) if self.is_missing else read_config(data, last_good)
            self.settings = self._config.settings
            if not self._seen or (self.settings.language, stamps) != (self.language.code, self._seen[1]):
                self.language: Language = language_with(self.settings.language, self.root, overrides)
            self._seen = data, stamps

    @property
    def is_missing(self) -> bool:
        """Whether this machine has used the home and cannot find it. An unmounted drive may leave an empty folder."""
        if os.path.exists(self.root / "format.json"):
            return False
        with suppress(OSError):
            if not is_empty(self.root):
                return False
        return any((self.local / name).exists() for name in _SIGNS_OF_USE)

    def require(self) -> None:
        """Raise if the home is missing, so that nobody takes its files for deleted or writes a new one."""
        if self.is_missing:
            raise AgentlifeError("store.missing", home=self.root)

    def create(self) -> None:
        """Make the home if it is new to this machine. A missing one is left for `start_afresh`."""
        if self.is_missing:
            return
        if not self.root.exists():
            self._make_writable()
        elif is_empty(self.root):
            with suppress(OSError, AgentlifeError):  # The first real write will say what is wrong.
                self.root.chmod(0o700)
                self._make_writable()

    def start_afresh(self) -> None:
        """Give up a missing home: drop what this machine knew of it, so that a new one can take its place."""
        if self.is_missing:
            for folder in (self.local, self.cache):
                shutil.rmtree(folder, ignore_errors=True)
            self._seen = None
            self.refresh()

    def place(self, cwd: str | os.PathLike[str] | None) -> Place:
        return (
            Place() if cwd is None else Places(self._projects, self.settings, self._config.doubtful).find(cwd)
        )

    def share_project(self, place: Place) -> None:
        """Record in the home which repository this project is. Call it after writing something of the project."""
        if place.root and not place.is_ignored and os.path.exists(os.path.join(place.root, ".git")):
            with self.locked(), _writing(self.root):
                self._projects.share(read_repository(Path(place.root)), place.project, self.machine)

    def spaces(self) -> list[str]:
        """The names of the spaces that have files, after "" for the main one."""
        return ["", *sorted(path.name for path in self.root.glob("spaces/[!.]*") if path.is_dir())]

    def mask(self, text: str) -> Masked:
        """Every text passes through here on its way into the home, a prompt or a tool's answer."""
        return mask(well_formed(text), keep_phones=self.settings.privacy.keep_phone_numbers)

    @cached_property
    def machine(self) -> str:
        """A random name for this copy of the home."""
        return self._name_this_machine().read_text()

    def _name_this_machine(self) -> Path:
        path = self.local / "machine"
        if not path.exists():
            with _writing(self.local):
                files.write(path, os.urandom(3).hex().encode(), when=lambda: not path.exists())
        return path

    def problems(self) -> list[Problem]:
        if self.is_missing:
            return [Problem.of("store.missing", home=self.root)]
        fault = self._format_fault()
        return [
            *([Problem.from_error(fault)] if fault else []),
            *self._config.problems,
            *self.language.problems,
            *self._projects.problems(),
        ]

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes from writing. It may be nested. Never wait for a model or the network in it."""
        if self._lock.is_locked:
            yield
            return
        self.require()
        with _writing(self.local):
            make_private(self.local)
            try:
                self._lock.acquire(timeout=_LOCK_PATIENCE, poll_interval=0.002)
            except TimeoutError as error:
                raise AgentlifeError("store.busy", seconds=_LOCK_PATIENCE) from error
        try:
            self._make_writable()
            yield
        finally:
            self._lock.release()

    @contextmanager
    def running_the_clock(self) -> Iterator[bool]:
        """False while another process or thread is doing what is due."""
        from filelock import FileLock

        lock = FileLock(make_private(self.local) / "clock.lock")
        with suppress(TimeoutError):
            lock.acquire(blocking=False)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @cached_property
    def _lock(self) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self.local / "write.lock")

    def _format_fault(self) -> AgentlifeError | None:
        try:
            written = json.loads(files.read_bytes(self.root / "format.json") or b"{}")
            version = int(written.get("format", written.get("version", FORMAT)))
        except (OSError, ValueError, TypeError, AttributeError):
            return AgentlifeError("store.bad_format", format=FORMAT)
        return AgentlifeError("store.newer_format", found=version, known=FORMAT) if version > FORMAT else None

    def _make_writable(self) -> None:
        if fault := self._format_fault():
            raise fault
        if not (path := self.root / "format.json").exists():
            with _writing(self.root):
                files.write(path, b'{"format": %d}\n' % FORMAT)
        self._name_this_machine()


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AgentlifeError("store.cannot_write", path=path, cause=error.strerror) from error
