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
from agentlife.store.config.fallback import Config
from agentlife.store.config.load import last_good_config, read_config
from agentlife.store.config.overrides import language_with, override_files
from agentlife.store.layout import CONFIG, is_empty
from agentlife.store.projects.names import ProjectNames
from agentlife.store.projects.places import Places
from agentlife.store.projects.repository import read_repository
from agentlife.store.records import Place
from agentlife.system.clock import Clock, system_clock
from agentlife.system.fair_lock import FairLock
from agentlife.system.file_lock import file_lock
from agentlife.system.folders import cache_folder, make_private, state_folder
from agentlife.system.host import Host
from agentlife.text.language import Language
from agentlife.text.masking import Masked, mask
from agentlife.text.strings import well_formed

if TYPE_CHECKING:
    from filelock import BaseFileLock

FORMAT = 1
_LOCK_TIMEOUT_SECONDS = 60
_SIGNS_OF_USE = ("machine", "seen", "config.json")
"""What the state folder holds once this machine has written or read a home."""


class Home:
    """The folder of Markdown and JSON, as this machine sees it. `Store` reads and writes each of its spaces."""

    def __init__(self, root: Path, now: Clock | None = None, host: Host | None = None) -> None:
        if root.exists() and not root.is_dir():
            raise AgentlifeError("store.not_a_folder", path=root)
        self.root = root
        self.now = now or system_clock
        self.host = host or Host()
        self.thread_lock = FairLock()
        self.local = state_folder(root)
        """This machine's state folder for the home. It is never synced."""
        self.cache = cache_folder(root)
        self._projects = ProjectNames(root, self.local)
        self._config = Config()
        self._settings_read_from: object = None
        self._language_read_from: object = None
        self.refresh()

    def refresh(self) -> None:
        """Take in changed settings and language overrides."""
        overrides = override_files(self.root)
        stats = [(file, files.stat_of(file)) for file in overrides]
        try:
            data = files.read_bytes(self.root / CONFIG)
        except OSError:
            data = b"\xff"  # Unreadable is not absent: it is reported, and the last good settings hold.
        if self._settings_read_from != (data, stats):
            last_good = self.local / "config.json"
            self._config = last_good_config(last_good) if self.is_missing else read_config(data, last_good)
            self.settings = self._config.settings
            self._settings_read_from = data, stats
        if self._language_read_from != (self.settings.language, stats):
            self.language: Language = language_with(self.settings.language, self.root, overrides)
            self._language_read_from = self.settings.language, stats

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
            self._settings_read_from = self._language_read_from = None
            self.refresh()

    def place(self, cwd: str | os.PathLike[str] | None) -> Place:
        """Return the space and the project that a working folder belongs to."""
        if cwd is None:
            return Place()
        return Places(self._projects, self.settings, self._config.doubtful).find(cwd)

    def is_at_work(self, place: Place) -> bool:
        """Return whether the agent keeps its own life to itself here: in a project, unless it is a companion."""
        return bool(place.project) and self.settings.persona.style != "companion"

    def share_project(self, place: Place) -> None:
        """Record in the home which repository this project is. Call it after writing something of the project."""
        if place.root and not place.is_ignored and os.path.exists(os.path.join(place.root, ".git")):
            with self.locked(), files.reporting_write_errors(self.root):
                self._projects.share(read_repository(Path(place.root)), place.project, self.machine)

    def spaces(self) -> list[str]:
        """Return the names of the spaces that have files, after "" for the main one."""
        return ["", *sorted(path.name for path in self.root.glob("spaces/[!.]*") if path.is_dir())]

    def mask(self, text: str) -> Masked:
        """Mask the secrets in a text. Every text passes here on its way into the home, a prompt or a tool's answer."""
        return mask(well_formed(text), keep_phones=self.settings.privacy.keep_phone_numbers)

    @cached_property
    def machine(self) -> str:
        """A random name for this copy of the home."""
        return self._name_this_machine().read_text()

    def _name_this_machine(self) -> Path:
        """Give this machine a random name if it has none, and return the file that holds it."""
        path = self.local / "machine"
        if not path.exists():
            with files.reporting_write_errors(self.local):
                files.write(path, os.urandom(3).hex().encode(), when=lambda: not path.exists())
        return path

    def problems(self) -> list[Problem]:
        if self.is_missing:
            return [Problem.of("store.missing", home=self.root)]
        error = self._format_error()
        return [
            *([Problem.from_error(error)] if error else []),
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
        with files.reporting_write_errors(self.local):
            make_private(self.local)
            try:
                self._lock.acquire(timeout=_LOCK_TIMEOUT_SECONDS, poll_interval=0.002)
            except TimeoutError as error:
                raise AgentlifeError("store.busy", seconds=_LOCK_TIMEOUT_SECONDS) from error
        try:
            self._make_writable()
            yield
        finally:
            self._lock.release()

    @contextmanager
    def tick_lock(self) -> Iterator[bool]:
        """Take the lock for ticks without waiting. Yield False if another process or thread has it."""
        lock = file_lock(make_private(self.local) / "clock.lock")
        with suppress(TimeoutError):
            lock.acquire(blocking=False)
        try:
            yield lock.is_locked
        finally:
            lock.release()

    @cached_property
    def _lock(self) -> BaseFileLock:
        return file_lock(self.local / "write.lock")

    def _format_error(self) -> AgentlifeError | None:
        """Return the error to raise if `format.json` is damaged or is from a later release."""
        try:
            written = json.loads(files.read_bytes(self.root / "format.json") or b"{}")
            version = int(written.get("format", written.get("version", FORMAT)))
        except (OSError, ValueError, TypeError, AttributeError):
            return AgentlifeError("store.bad_format", format=FORMAT)
        return AgentlifeError("store.newer_format", found=version, known=FORMAT) if version > FORMAT else None

    def _make_writable(self) -> None:
        """Raise unless this release may write to the home, and create the files that every home has."""
        if error := self._format_error():
            raise error
        if not (path := self.root / "format.json").exists():
            with files.reporting_write_errors(self.root):
                files.write(path, b'{"format": %d}\n' % FORMAT)
        self._name_this_machine()
