"""`agent.home`: the folder, its settings, and its first run."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from agentlife.engine import setup
from agentlife.engine.engine import Engine, Folder
from agentlife.engine.schemas import schemas
from agentlife.handles.handle import Handle
from agentlife.memory import user_edits
from agentlife.prompt.persona import layer_files
from agentlife.results.home import File, SetupAnswers
from agentlife.settings import Settings
from agentlife.store.files import stat_of
from agentlife.store.layout import CONFIG
from agentlife.store.moving import choose_home
from agentlife.store.records import Place
from agentlife.store.state import STATE
from agentlife.system.clock import Clock
from agentlife.system.host import Host
from agentlife.text.ids import derived_id
from agentlife.text.language import Language
from agentlife.text.strings import well_formed


class HomeHandle(Handle):
    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.root: Path = engine.home.root
        self.state_folder: Path = engine.home.local
        """This machine's notes on the home. They are never synced."""
        self.cache_folder: Path = engine.home.cache
        self.now: Clock = engine.home.now
        self.host: Host = engine.home.host

    @property
    def settings(self) -> Settings:
        """As of the latest call that read the home."""
        return self._home.settings

    @property
    def language(self) -> Language:
        return self._home.language

    def place(self, cwd: Folder) -> Place:
        """Return the project and space that a working folder belongs to."""
        return self._home.place(cwd)

    def mask(self, text: str) -> str:
        """Return the text without its secrets."""
        return self._home.mask(text).text

    def exclusive(self) -> AbstractContextManager[None]:
        """Keep other threads out over several calls. A call that waits for a model still lets them in."""
        return self._home.thread_lock

    def create(self) -> None:
        """Make the home if it is new to this machine. One that has gone missing is left for `start_afresh`."""
        self._home.create()

    def start_afresh(self) -> None:
        """Give up a home that has gone missing, so that a new one can take its place."""
        self._home.start_afresh()

    def move_to(self, folder: Path) -> bool:
        """Make this folder the machine's home. Return True if the files moved, False if a home was there already."""
        return choose_home(self._home, folder)

    @property
    def is_first_run(self) -> bool:
        return not (self.root / CONFIG).exists()

    def setup_answers(self) -> SetupAnswers:
        """Return the answers to the first run's questions that the settings now give."""
        return setup.answers_in_force(self.settings)

    def set_up(self, answers: SetupAnswers) -> None:
        """Make the home and save these answers. Nothing of the user's is replaced."""
        setup.apply(self._engine, answers)

    def schemas(self) -> dict[str, dict[str, Any]]:
        """Return the JSON Schemas of `config`, `state`, `memory-header` and `reading-header`."""
        return schemas()

    def read_file(self, path: str, *, cwd: Folder = None) -> File:
        with self._engine.within(cwd) as (space, _):
            return user_edits.read_file(space.store, path)

    def save_file(self, path: str, text: str, *, based_on: str, cwd: Folder = None) -> File:
        """Save a file as an editor would. If it no longer has the digest `based_on`, that version is archived."""
        with self._engine.within(cwd) as (space, _):
            return user_edits.save_file(space.store, path, well_formed(text), based_on)

    def version(self, *, private: bool = False, cwd: Folder = None) -> str:
        """Return a text that changes with any file of this space. With `private`, the private diary counts too."""
        with self._engine.within(cwd) as (space, place):
            store = space.store
            unparsed = [STATE, *(store.unread_files("diary/private") if private else [])]
            files = [self.root / CONFIG, *(store.root / path for path in unparsed)]
            files += [path for _, path in layer_files(self._home, place, [])]
            return derived_id(
                os.getpid(), store.space, store.version, id(self.language), *map(stat_of, files)
            )
