"""her-memory: a folder of Markdown for each store."""

from __future__ import annotations

import glob
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path, PureWindowsPath

from msgspec import Struct
from msgspec.structs import replace

from agentlife.importers.imported_data import Document, Entry, Feelings, ImportedData, Setting
from agentlife.importers.plugins.bullets import bullets
from agentlife.importers.plugins.dsh import working_folders
from agentlife.importers.plugins.mounts import config_of, dsh_of
from agentlife.importers.source import Milliseconds, Source
from agentlife.store.layout import CORE, INBOX, file_name, log_path, topic_path
from agentlife.store.state import State
from agentlife.system.clock import find_day

_PERSONAS = ("人设.txt", "人设文件.txt")
_STAMP = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)\s+(\d\d?)[:：](\d\d)\s+")
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?-->[ \t]*$\n?")


class _State(Struct, rename="camel"):
    mood: float = 60
    intimacy: float = 10
    energy: float = 70
    notes: list[str] = []
    last_interaction_at: Milliseconds | None = None


class _Scope(Struct):
    cwd: str = ""
    scope: str = "_shared"


class _Config(Struct, rename="camel"):
    sandbox_cwd: str = ""
    scope_map: list[_Scope] = []
    bridge_cwd_match: str = "qq-bridge"
    user_title: str = ""
    persona: str = ""
    persona_file: str = ""


def read(source: Source) -> ImportedData:
    config = config_of(source, "her-memory", _Config)
    found = ImportedData(user_names=["他", "主人", "He"], settings=_settings(source, config))
    found.documents += _personas(source, config)
    for store in _stores(source):
        space = _space(store.name)
        if space and not (space in source.home.settings.spaces or f"spaces.{space}" in found.settings):
            source.report.advise("space", name=space)
        for pattern, fixed in (("core.md", CORE), ("inbox.md", INBOX), ("topics/*.md", "")):
            for path, text in source.texts(pattern, store):
                found.entries += _memories(source, path, text, fixed or topic_path(path.stem), space)
        for path, text in source.texts("log/*.md", store):
            day, where = find_day(path.stem), source.name(path)
            target = log_path(str(day)) if day else f"notes/{file_name(path.stem)}.md"
            found.documents.append(Document(what="logs", where=where, path=target, text=text, space=space))
        for path, state in source.objects("state.json", _State, store):
            found.feelings.append(Feelings(source.name(path), _state(source, state, path), space))
    source.leave_rest(source.root)
    return found


def _stores(source: Source) -> list[Path]:
    return sorted(path for path in source.root.glob("_*") if path.is_dir())


def _space(store: str) -> str:
    return "" if store.lower() == "_shared" else file_name(store.lstrip("_").replace(".", "-"))


def _settings(source: Source, config: _Config) -> dict[str, Setting]:
    """Folders that were kept apart stay apart, and a group chat's gets no memory."""
    spaces: dict[str, list[str]] = defaultdict(list)
    for scope in (_Scope(config.sandbox_cwd, "_sandbox"), *config.scope_map):
        if scope.cwd and _space(scope.scope):
            spaces[f"spaces.{_space(scope.scope)}"].append(scope.cwd)
    parts = {part for folder in working_folders(dsh_of(source)) for part in PureWindowsPath(folder).parts}
    mark = config.bridge_cwd_match.lower()
    ignored = sorted(part for part in parts if mark and mark in part.lower())
    return {**spaces, "ignored": ignored, "persona.user_title": config.user_title}


def _personas(source: Source, config: _Config) -> Iterator[Document]:
    """Of two for one space, the one that the plugin preferred comes first."""
    main = source.root / (config.persona_file or _PERSONAS[1])
    places = [("", main)] + [
        (_space(store.name), store / name) for store in _stores(source) for name in _PERSONAS
    ]
    if Path(config.sandbox_cwd).is_absolute():
        places[1:1] = [(_space("_sandbox"), Path(config.sandbox_cwd, name)) for name in _PERSONAS]
    for space, file in places:
        for path, text in source.texts(glob.escape(file.name), file.parent):
            persona = _COMMENT.sub("", text)
            yield Document(
                what="personas", where=source.name(path), path="AGENT.md", text=persona, space=space
            )
    if config.persona and not main.exists():
        yield Document(what="personas", where="persona", path="AGENT.md", text=config.persona)


def _stamped(source: Source, text: str) -> tuple[datetime | None, str]:
    try:
        if stamp := _STAMP.match(text):
            year, month, day, hour, minute = map(int, stamp.groups())
            if 1970 < year < 9000:
                return source.time(datetime(year, month, day, hour, minute)), text[stamp.end() :]
    except ValueError:
        pass
    return None, text


def _memories(source: Source, path: Path, text: str, target: str, space: str) -> Iterator[Entry]:
    name = source.name(path)
    for line, heading, written in bullets(text):
        at, words = _stamped(source, written)
        yield Entry(
            kind="memory",
            ref=f"her-memory:{space}:{written}",
            where=f"{name}:{line}",
            text=words,
            at=at,
            path=target,
            heading="" if target == INBOX else heading,
            space=space,
        )


def _state(source: Source, old: _State, path: Path) -> State:
    talked = source.time(old.last_interaction_at) if old.last_interaction_at else None
    state = State(mood=old.mood, closeness=old.intimacy, energy=old.energy, at=talked, talked=talked)
    for _ in old.notes[:-1]:
        source.report.count("mood_notes", "left", source.name(path), "older_note")
    noted, note = _stamped(source, old.notes[-1] if old.notes else "")
    return replace(state, note=note, noted=noted)
