"""Importing single values: the mood, the agent's rhythm and settings. A value that the home already has wins."""

from __future__ import annotations

import json
from functools import partial, reduce
from typing import Any

import msgspec
from msgspec.structs import replace

from agentlife.importers.destination import Destination
from agentlife.importers.imported_data import ImportedMood, SettingValue
from agentlife.importers.report import ReportBuilder
from agentlife.settings import Settings
from agentlife.store.config.edit import set_value
from agentlife.store.layout import CONFIG
from agentlife.store.state import State, read_state, update_state
from agentlife.text.ids import derived_id
from agentlife.text.strings import one_line


def import_mood(mood: ImportedMood, destination: Destination, report: ReportBuilder) -> None:
    """Take over a plugin's mood. An agent that already has feelings keeps them, and only its closeness can grow."""
    imported = mood.state.with_numbers({})
    note = destination.home.mask(imported.note).text
    store = destination.store(mood.space)
    item_id = derived_id("mood", mood.space, imported.numbers())
    if known := destination.known_outcome(item_id):
        report.count("moods", known)
        if note:
            report.count("mood_notes", known)
        return
    present = read_state(store)
    is_blank = not (present.talked or present.note) and present.numbers() == State().numbers()
    is_closer = imported.closeness > present.closeness and "closeness" not in present.typed()

    def change(state: State) -> State:
        if is_blank:
            return replace(imported, note=note, raised=state.raised, rhythm=state.rhythm)
        return replace(state, closeness=imported.closeness) if is_closer else state

    if not destination.dry_run:
        update_state(store, change)
    destination.mark_imported(item_id)
    why = "" if is_blank else "closeness_only" if is_closer else "own_value"
    report.count("moods", "brought" if is_blank or is_closer else "left", mood.where, why)
    if note:
        report.count("mood_notes", "brought" if is_blank else "left", mood.where, why and "own_value")


def import_rhythm(key: str, value: object, destination: Destination, report: ReportBuilder) -> None:
    """Set one key of `rhythm` in `state.json`. An object that is there only gains the keys that it lacks."""
    item_id = derived_id("rhythm", key, value)
    if known := destination.known_outcome(item_id):
        report.count("rhythm", known)
        return
    present = read_state(destination.store()).rhythm.get(key)
    destination.mark_imported(item_id)
    if isinstance(value, dict) and isinstance(present, dict):
        value = value | present
    elif present:
        report.count("rhythm", "left", key, "own_value")
        return
    if not destination.dry_run:
        update_state(destination.store(), lambda state: replace(state, rhythm=state.rhythm | {key: value}))
    report.count("rhythm", "brought")


def import_setting(name: str, value: SettingValue, destination: Destination, report: ReportBuilder) -> None:
    """Change a setting, if it is still at its default."""
    home = destination.home
    value = one_line(home.mask(value).text) if isinstance(value, str) else value
    if value in ("", []):
        return
    item_id = derived_id("setting", name, ascii(value))
    present = _value_of(name, home.settings)
    if destination.known_outcome(item_id) or present == value:
        report.count("settings", "here")
    elif present != _value_of(name, Settings()):
        report.count("settings", "left", name, "own_value")
    else:
        if not destination.dry_run:
            destination.store().edit(CONFIG, partial(set_value, name=name, value=value))
            home.refresh()
        destination.mark_imported(item_id)
        report.count("settings", "brought", name, "set", value=json.dumps(value, ensure_ascii=False))


def _value_of(dotted_name: str, settings: Settings) -> Any:
    return reduce(
        lambda section, key: section.get(key), dotted_name.split("."), msgspec.to_builtins(settings)
    )
