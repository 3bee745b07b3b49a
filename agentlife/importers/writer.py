"""Filing what a reader found. A dry run makes the same decisions and writes none of them."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import msgspec
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.importers.chat import Progress
from agentlife.importers.destination import Destination
from agentlife.importers.documents import Documents
from agentlife.importers.imported_data import Document, Entry, Feelings, ImportedData, Setting
from agentlife.importers.leaks import Leaks
from agentlife.importers.lines import Lines, what_of
from agentlife.importers.records import record_of
from agentlife.importers.report import Report, What
from agentlife.memory.off_record.privacy import Transcript
from agentlife.settings import Settings
from agentlife.store.config.edit import set_value
from agentlife.store.layout import CONFIG
from agentlife.store.records import IGNORED, Record
from agentlife.store.state import State, read_state, update_state
from agentlife.text.ids import derived_id
from agentlife.text.language import Language
from agentlife.text.strings import one_line


def write(found: ImportedData, destination: Destination, report: Report, progress: Progress) -> None:
    home, dry_run = destination.home, destination.dry_run
    found.entries = [entry for entry in found.entries if _is_wanted(entry, what_of(entry), report)]
    found.entries = list(_on_the_record(found.entries, home.language, report))
    records = [record_of(entry, home, found.user_names) for entry in found.entries]
    lines = Lines(destination, Leaks(found, records, home), report)
    lines.sort_out(list(zip(found.entries, records, strict=True)))
    for assertion in found.assertions:
        lines.judge(assertion)
    if not dry_run:
        lines.write(progress)
    with nullcontext() if dry_run else home.locked():
        documents = Documents(lines)
        for document in found.documents:
            if _is_wanted(document, document.what, report):
                with _unless_broken(report, document.what, document.where):
                    documents.file(document)
        for feelings in found.feelings:
            with _unless_broken(report, "moods", feelings.where):
                _feel(feelings, lines)
        for name, value in found.rhythm.items():
            with _unless_broken(report, "rhythm", name):
                _keep_rhythm(name, value, destination, report)
        for name, value in found.settings.items():
            with _unless_broken(report, "settings", name):
                _set(name, value, destination, report)
        if not dry_run:
            for place in found.places:
                home.share_project(place)
            destination.sign()


def _is_wanted(item: Entry | Document, what: What, report: Report) -> bool:
    if item.space == IGNORED:
        report.count(what, "left", item.where, "ignored")
    return item.space != IGNORED


def _on_the_record(entries: list[Entry], language: Language, report: Report) -> Iterator[Entry]:
    transcript = Transcript(language)
    for entry in entries:
        if (
            entry.at
            and (entry.speaker in ("user", "assistant") or entry.action == "tools")
            and entry.text.strip()
        ):
            entry.text = transcript.kept(entry.session or str(entry.at.date()), entry.speaker, entry.text)
            if not entry.text:
                report.count(what_of(entry), "left", entry.where, "off_record")
                continue
        yield entry


@contextmanager
def _unless_broken(report: Report, what: What, where: str) -> Iterator[None]:
    """A file of the home that cannot be read keeps out only what belongs in it. One that cannot be written is fatal."""
    try:
        yield
    except AgentlifeError as error:
        if error.key == "store.cannot_write":
            raise
        report.count(what, "left", where, "home_file", cause=report.language.explain(error))


def _feel(feelings: Feelings, lines: Lines) -> None:
    """An agent that already has feelings keeps them. Only its closeness can grow."""
    destination, report, old = lines.destination, lines.report, feelings.state.with_numbers({})
    store, name = destination.store(feelings.space), derived_id("mood", feelings.space, old.numbers())
    note = Record("", "note", store.home.mask(old.note).text)
    if earlier := destination.fate_of(name):
        report.count("moods", earlier)
        if note.text:
            report.count("mood_notes", earlier)
        return
    present = read_state(store)
    is_blank = not (present.talked or present.note) and present.numbers() == State().numbers()
    is_closer = old.closeness > present.closeness and "closeness" not in present.typed()

    def change(state: State) -> State:
        if is_blank:
            return replace(old, note=note.text, raised=state.raised, rhythm=state.rhythm)
        return replace(state, closeness=old.closeness) if is_closer else state

    if not destination.dry_run:
        update_state(store, change)
    destination.take(name)
    why = "" if is_blank else "closeness_only" if is_closer else "own_value"
    report.count("moods", "brought" if is_blank or is_closer else "left", feelings.where, why)
    if note.text:
        report.count("mood_notes", "brought" if is_blank else "left", feelings.where, why and "own_value")


def _keep_rhythm(key: str, value: Any, destination: Destination, report: Report) -> None:
    store, name = destination.store(""), derived_id("rhythm", key, value)
    if earlier := destination.fate_of(name):
        report.count("rhythm", earlier)
        return
    present = read_state(store).rhythm.get(key)
    destination.take(name)
    if isinstance(value, dict) and isinstance(present, dict):
        value = value | present
    elif present:
        report.count("rhythm", "left", key, "own_value")
        return
    if not destination.dry_run:
        update_state(store, lambda state: replace(state, rhythm=state.rhythm | {key: value}))
    report.count("rhythm", "brought")


def _set(setting: str, value: Setting, destination: Destination, report: Report) -> None:
    """Only one that is still at its default."""
    value = one_line(destination.home.mask(value).text) if isinstance(value, str) else value
    if value in ("", []):
        return
    home, name = destination.home, derived_id("setting", setting, ascii(value))
    present, usual = (_value_of(setting, settings) for settings in (home.settings, Settings()))
    if destination.fate_of(name) or present == value:
        report.count("settings", "here")
    elif present != usual:
        report.count("settings", "left", setting, "own_value")
    else:
        if not destination.dry_run:
            destination.store("").edit(CONFIG, partial(set_value, name=setting, value=value))
            home.refresh()
        destination.take(name)
        report.count("settings", "brought", setting, "set", value=json.dumps(value, ensure_ascii=False))


def _value_of(setting: str, settings: Settings) -> Any:
    value = msgspec.to_builtins(settings)
    for part in setting.split("."):
        value = value.get(part)
    return value
