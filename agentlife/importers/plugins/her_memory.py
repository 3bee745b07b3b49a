"""The reader for her-memory, which keeps a folder of Markdown for each of its stores."""

from __future__ import annotations

import glob
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PureWindowsPath

from msgspec import Struct

from agentlife.importers.imported_data import (
    ImportedData,
    ImportedDocument,
    ImportedLine,
    ImportedMood,
    SettingValue,
)
from agentlife.importers.plugins.bullets import bullets
from agentlife.importers.plugins.dsh import working_folders
from agentlife.importers.plugins.plugin_config import config_of, dsh_folder_of
from agentlife.importers.source import Milliseconds, SourceFolder
from agentlife.store.layout import CORE, INBOX, file_name, log_path, topic_path
from agentlife.store.state import State
from agentlife.system.clock import find_day

_PERSONAS = ("人设.txt", "人设文件.txt")
_LEADING_TIME = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)\s+(\d\d?)[:：](\d\d)\s+")
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?-->[ \t]*$\n?")


class _HerMemoryState(Struct, rename="camel"):
    mood: float = 60
    intimacy: float = 10
    energy: float = 70
    notes: list[str] = []
    last_interaction_at: Milliseconds | None = None


class _Scope(Struct):
    cwd: str = ""
    scope: str = "_shared"


class _HerMemoryConfig(Struct, rename="camel"):
    sandbox_cwd: str = ""
    scope_map: list[_Scope] = []
    bridge_cwd_match: str = "qq-bridge"
    user_title: str = ""
    persona: str = ""
    persona_file: str = ""


def read(source: SourceFolder) -> ImportedData:
    config = config_of(source, "her-memory", _HerMemoryConfig)
    found = ImportedData(user_names=["他", "主人", "He"], settings=_settings(source, config))
    found.documents += _personas(source, config)
    for store in _stores(source):
        space = _space_of(store.name)
        if space and not (space in source.home.settings.spaces or f"spaces.{space}" in found.settings):
            source.report.advise("space", name=space)
        for pattern, target in (("core.md", CORE), ("inbox.md", INBOX), ("topics/*.md", "")):
            for path, text in source.texts(pattern, store):
                found.lines += _memories(source, path, text, target or topic_path(path.stem), space)
        for path, text in source.texts("log/*.md", store):
            day = find_day(path.stem)
            target = log_path(str(day)) if day else f"notes/{file_name(path.stem)}.md"
            found.documents.append(
                ImportedDocument(
                    category="logs", where=source.where(path), path=target, text=text, space=space
                )
            )
        for path, state in source.json_files("state.json", _HerMemoryState, store):
            found.moods.append(ImportedMood(source.where(path), _state(source, state, path), space))
    source.leave_rest(source.root)
    return found


def _stores(source: SourceFolder) -> list[Path]:
    return sorted(path for path in source.root.glob("_*") if path.is_dir())


def _space_of(store: str) -> str:
    """Return the space that takes a store's data. The shared store goes to the main one."""
    return "" if store.lower() == "_shared" else file_name(store.lstrip("_").replace(".", "-"))


def _settings(source: SourceFolder, config: _HerMemoryConfig) -> dict[str, SettingValue]:
    """Return settings by which folders that were kept apart stay apart, and a group chat's gets no memory."""
    spaces: dict[str, list[str]] = defaultdict(list)
    for scope in (_Scope(config.sandbox_cwd, "_sandbox"), *config.scope_map):
        if scope.cwd and _space_of(scope.scope):
            spaces[f"spaces.{_space_of(scope.scope)}"].append(scope.cwd)
    parts = {
        part for folder in working_folders(dsh_folder_of(source)) for part in PureWindowsPath(folder).parts
    }
    group_chat = config.bridge_cwd_match.lower()
    ignored = sorted(part for part in parts if group_chat and group_chat in part.lower())
    return {**spaces, "ignored": ignored, "persona.user_title": config.user_title}


def _personas(source: SourceFolder, config: _HerMemoryConfig) -> Iterator[ImportedDocument]:
    """Yield the personas. Of two for one space, the one that the plugin preferred comes first."""
    main = source.root / (config.persona_file or _PERSONAS[1])
    places = [("", main)] + [
        (_space_of(store.name), store / name) for store in _stores(source) for name in _PERSONAS
    ]
    if Path(config.sandbox_cwd).is_absolute():
        places[1:1] = [(_space_of("_sandbox"), Path(config.sandbox_cwd, name)) for name in _PERSONAS]
    for space, file in places:
        for path, text in source.texts(glob.escape(file.name), file.parent):
            persona = _COMMENT.sub("", text)
            yield ImportedDocument(
                category="personas", where=source.where(path), path="AGENT.md", text=persona, space=space
            )
    if config.persona and not main.exists():
        yield ImportedDocument(category="personas", where="persona", path="AGENT.md", text=config.persona)


def _split_time(source: SourceFolder, text: str) -> tuple[datetime | None, str]:
    """Return the time that a text starts with, if it is a valid one, and the rest of the text."""
    with suppress(ValueError):
        if written := _LEADING_TIME.match(text):
            year, month, day, hour, minute = map(int, written.groups())
            if 1970 < year < 9000:
                return source.time(datetime(year, month, day, hour, minute)), text[written.end() :]
    return None, text


def _memories(source: SourceFolder, path: Path, text: str, target: str, space: str) -> Iterator[ImportedLine]:
    name = source.where(path)
    for line, heading, written in bullets(text):
        at, words = _split_time(source, written)
        yield ImportedLine(
            kind="memory",
            ref=f"her-memory:{space}:{written}",
            where=f"{name}:{line}",
            text=words,
            at=at,
            path=target,
            heading="" if target == INBOX else heading,
            space=space,
        )


def _state(source: SourceFolder, old: _HerMemoryState, path: Path) -> State:
    """Return the plugin's mood with its latest note. The older notes are reported as left."""
    talked = source.time(old.last_interaction_at) if old.last_interaction_at else None
    for _ in old.notes[:-1]:
        source.report.count("mood_notes", "left", source.where(path), "older_note")
    noted, note = _split_time(source, old.notes[-1] if old.notes else "")
    return State(
        mood=old.mood,
        closeness=old.intimacy,
        energy=old.energy,
        at=talked,
        talked=talked,
        note=note,
        noted=noted,
    )
