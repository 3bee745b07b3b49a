"""Reading `config.yaml`. What is broken keeps its last good value, so a typo switches nothing off."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from agentlife.base.errors import Problem
from agentlife.base.ids import digest
from agentlife.base.settings import Settings
from agentlife.base.settings.section import Section
from agentlife.store import yaml
from agentlife.store.local import Notebook
from agentlife.store.markdown import split_lines
from agentlife.store.pages import undecodable

CONFIG = "config.yaml"
EVERYWHERE = "*"
_ISOLATING = ("spaces", "projects", "ignored")
_TOP_LEVEL = re.compile(r"(?m)^(?=[^\s#-])")
_LANGUAGES = {"chinese": "zh", "中文": "zh", "english": "en"}


class Config(msgspec.Struct):
    values: dict[str, Any] = {}
    problems: list[Problem] = []
    doubtful: str = ""
    """Broken text that may name a folder as isolated."""
    digest: str = ""
    """Of the file, if it was flawless."""

    @property
    def settings(self) -> Settings:
        return msgspec.convert(self.values, Settings, strict=False)


def setting_name(written: str) -> str:
    return written.lower().replace("-", "_").replace(" ", "_")


def last_good_config(path: Path) -> Config:
    return Notebook(path, Config).read()


def read_config(data: bytes | None, last_good: Path) -> Config:
    notebook = Notebook(last_good, Config)
    last = notebook.read()
    with suppress(msgspec.ValidationError):
        if data and last.digest == digest(data) and last.settings:
            return last
    if not data:  # Missing or empty for a moment, as during a save or a sync.
        return Config({name: last.values[name] for name in _ISOLATING if name in last.values})
    config = check_config(data, last.values)
    if not config.problems:
        config.digest = digest(data)
        with suppress(OSError):
            notebook.write(config)
    return config


def check_config(data: bytes, last: dict[str, Any]) -> Config:
    config = Config()
    try:
        text = "\n".join(split_lines(data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        config.problems.append(undecodable(CONFIG, data, error))
        config.doubtful = "" if last.get("spaces") else EVERYWHERE
        text, written = "", last
    else:
        written = _salvage(text, last, config)
    config.values = _checked(written, Settings(), last, [], text, config)
    return config


def _mapping(text: str) -> dict[str, Any]:
    values = yaml.load(text) or {}
    if not isinstance(values, dict):
        raise yaml.BadYaml("expected `name: value`")
    return values


def _salvage(text: str, last: dict[str, Any], config: Config) -> dict[str, Any]:
    """The file's values; of a broken file, those of the top-level parts that still parse."""
    try:
        return _mapping(text)
    except yaml.BadYaml as error:
        config.problems.append(Problem.of("store.bad_config", CONFIG, error.line, cause=error))
    values = dict(last)
    if len(text) > yaml.LIMIT:
        config.doubtful = text
        return values
    for part in _TOP_LEVEL.split(text):
        try:
            for name, value in _mapping(part).items():
                both = isinstance(value, dict) and isinstance(values.get(name), dict)
                values[name] = values[name] | value if both else value or values.get(name)
        except yaml.BadYaml:
            config.doubtful += part
    return values


def _checked(
    written: dict[str, Any],
    defaults: Section,
    last: dict[str, Any],
    above: list[str],
    text: str,
    config: Config,
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in written.items():
        name, keys = setting_name(key), [*above, key]
        if name not in defaults.__struct_fields__:
            meant = _closest(name, defaults)
            fault = "store.misspelt_setting" if meant else "store.unknown_setting"
            config.problems.append(
                Problem.of(fault, CONFIG, _line(text, keys), name=".".join(keys), meant=meant)
            )
            if isinstance(value, list):  # A space that has lost its indentation, perhaps.
                config.doubtful += str(value)
            name, broken = meant, True
        elif value in ("", "~", "null", None) and getattr(defaults, name) != "":
            continue
        elif isinstance(default := getattr(defaults, name), Section) and isinstance(value, dict):
            values[name] = _checked(value, default, last.get(name) or {}, keys, text, config)
            continue
        else:
            value, broken = _as_meant(name, value, default), False
            try:
                msgspec.convert({name: value}, type(defaults), strict=False)
                values[name] = value
            except msgspec.ValidationError as error:
                cause, broken = str(error).partition(" - at ")[0], True
                config.problems.append(
                    Problem.of(
                        "store.bad_setting", CONFIG, _line(text, keys), name=".".join(keys), cause=cause
                    )
                )
        if broken and name.rpartition(".")[2] in _ISOLATING:
            config.doubtful += str(value)
            values.update({name: last[name]} if name in last and name not in values else {})
    return values


def _as_meant(name: str, value: Any, default: object) -> Any:
    if isinstance(default, bool):
        return value if (truth := yaml.truth(value)) is None else truth
    if (
        isinstance(default, Section)
        and (truth := yaml.truth(value)) is not None
        and hasattr(default, "enabled")
    ):
        return {"enabled": truth}
    if name == "language" and isinstance(value, str):
        return _LANGUAGES.get(value.lower(), re.split("[-_]", value.lower())[0])
    if name == "ignored" and isinstance(value, str):
        return [value]
    if name == "spaces" and isinstance(value, dict):
        return {space: [places] if isinstance(places, str) else places for space, places in value.items()}
    return value


def _dotted(section: Section) -> list[str]:
    below = {
        name: part
        for name in section.__struct_fields__
        if isinstance(part := getattr(section, name), Section)
    }
    return [
        *section.__struct_fields__,
        *(f"{name}.{more}" for name, part in below.items() for more in _dotted(part)),
    ]


def _closest(name: str, section: Section) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, section.__struct_fields__, n=1, cutoff=0.7)
    everywhere = {path.rpartition(".")[2]: path for path in reversed(_dotted(Settings()))}
    elsewhere = get_close_matches(name.rpartition(".")[2], everywhere, n=1, cutoff=0.7)
    return close[0] if close else everywhere[elsewhere[0]] if elsewhere else ""


def _line(text: str, keys: list[str]) -> int:
    at = 0
    for key in keys:
        if found := re.compile(rf"""(?m)^[ \t]*["']?{re.escape(key)}["']?\s*:""").search(text, at):
            at = found.end()
    return text.count("\n", 0, at) + 1
