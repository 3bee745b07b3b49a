"""From the text of one value in `config.yaml` to its setting's type."""

from __future__ import annotations

import re
import unicodedata
from typing import Any

import msgspec
from msgspec import inspect

from agentlife.settings import Settings
from agentlife.settings.names import TYPES, Name, nested, type_of
from agentlife.store.markdown import yaml

_LANGUAGES = {"chinese": "zh", "中文": "zh", "简体中文": "zh", "english": "en", "英文": "en"}


def typed(name: Name, value: object) -> Any:
    """Return the value as its setting's type. Raises `msgspec.ValidationError`."""
    converted = msgspec.convert(nested({name: value}), Settings, strict=False)
    for part in name:
        converted = converted[part] if isinstance(converted, dict) else getattr(converted, part)
    return converted


def as_meant(text: str, name: Name) -> object:
    """Return a value with its harmless slips mended, such as "Chinese" for `zh` or `$NAME` for a variable's name."""
    kind, word = type_of(name), unicodedata.normalize("NFKC", text).strip()
    if isinstance(kind, inspect.BoolType):
        return yaml.as_switch(word)
    if name == ("language",):
        return _LANGUAGES.get(word.lower(), re.split("[-_]", word.lower())[0])
    if name == ("search", "embeddings") and yaml.as_switch(word) is False:
        return "off"
    if name[-1].endswith("_env") and name in TYPES:
        return word.strip("$%{}")
    if isinstance(kind, inspect.StrType):
        return word if name == ("life", "night") else text
    return word.lower()
