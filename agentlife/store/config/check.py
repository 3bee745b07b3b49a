"""Turning the lines of `config.yaml` into typed values, and wording what is wrong with them."""

from __future__ import annotations

import json
import re
import unicodedata
from collections import ChainMap
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import inspect

from agentlife.errors import Problem
from agentlife.lang import shipped
from agentlife.settings import ISOLATING, Settings
from agentlife.settings.names import TYPES, Name, default_of, nested, type_of
from agentlife.store.config.load import CONFIG
from agentlife.store.config.syntax import Node, parse
from agentlife.store.markdown import yaml
from agentlife.text.masking import mask

_LANGUAGES = {"chinese": "zh", "中文": "zh", "简体中文": "zh", "english": "en", "英文": "en"}
_BAD_VALUE: dict[type, str] = {
    inspect.BoolType: "bad_switch",
    inspect.ListType: "bad_list",
    inspect.DictType: "bad_entries",
    inspect.StructType: "bad_entries",
}
_SEPARATOR = re.compile(r"[,，、;；【]|^- |: ")
_SECOND_PATH = re.compile(r" (?:~[\\/]|/\w|[A-Za-z]:[\\/])")


def check(text: str) -> Checked:
    """Return what the text sets. If only a full YAML parser can read it, the nodes are not this text's."""
    checked = Checked(text)
    is_folded = any(node.children for name in checked.broken for node in checked.nodes.get(name, []))
    # It may use the rarer parts of YAML. But YAML would take a list with a slip for one long entry.
    if (checked.malformed_line or is_folded) and all(p.key != "settings.bad_list" for p in checked.problems):
        with suppress(yaml.BadYaml):
            values = yaml.load(text.removeprefix("\ufeff"))
            if isinstance(values, dict) and not (plain := Checked(json.dumps(_merged(values)))).problems:
                return plain
    return checked


def _merged(value: Any) -> Any:
    """Apply YAML's merge keys (`<<: *other`). A mapping's own entries win, and then the first that it merges."""
    if not isinstance(value, dict):
        return value
    own = {key: _merged(inner) for key, inner in value.items()}
    others = own.get("<<", [])
    others = others if isinstance(others, list) else [others]
    if not all(isinstance(other, dict) for other in others):
        return own
    own.pop("<<", None)
    return dict(ChainMap(own, *map(_merged, others)))


def typed(name: Name, value: object) -> Any:
    """Return the value as its setting's type. Raises `msgspec.ValidationError`."""
    converted = msgspec.convert(nested({name: value}), Settings, strict=False)
    for part in name:
        converted = converted[part] if isinstance(converted, dict) else getattr(converted, part)
    return converted


class Checked:
    """What a text sets, where, and what is wrong in it. No problem quotes a value, which could be a key."""

    def __init__(self, text: str, node: Node | None = None, name: Name = ()) -> None:
        self.text = text
        self.values: dict[Name, Any] = {}
        self.nodes: dict[Name, list[Node]] = {}
        self.problems: list[Problem] = []
        self.broken: dict[Name, str] = {}
        """The text of each setting or section that is there and cannot be used."""
        self.unclear: set[Name] = set()
        """The sections with a line that names no setting, but may have been one."""
        self.stray = ""
        """Text that may list ignored folders, though it is under no known name."""
        self.malformed_line = 0
        """The first line whose form cannot be read, whatever its value."""
        self._previous: Name = ()
        self._read(node or parse(text), name)

    def _read(self, node: Node, name: Name) -> None:
        self.nodes.setdefault(name, []).append(node)
        self._previous, kind = name, type_of(name)
        if fault := _fault(node, name):
            self._malformed(fault, node, name)
        elif not isinstance(kind, inspect.StructType | inspect.DictType):
            self._take(node, name)
        elif _is_empty(node) or not node.text:
            for child in node.children:
                self._entry(child, name)
        elif (*name, "enabled") in TYPES and not node.children:
            self._read(node, (*name, "enabled"))
        else:
            self._bad_value(node, name)

    def _entry(self, node: Node, section: Name) -> None:
        written = node.key if node.key is not None else re.split(r"[\s=;；]", node.text)[0]
        name, is_known = self._resolve(written, section, node)
        if node.is_item and section:
            self._bad_value(node, section)
        elif node.key is None:
            self._no_colon(node, section, name)
        elif is_known:
            self._read(node, name)
        else:
            self._unknown(node, section, name)

    def _resolve(self, written: str, section: Name, node: Node) -> tuple[Name, bool]:
        """Return the setting that a dotted name stands for or most resembles, and whether it is exact."""
        name, is_known = section, True
        while written:
            if isinstance(kind := type_of(name), inspect.DictType):
                choices = getattr(kind.key_type, "values", [written])
                return ((*name, written), is_known) if written in choices else ((), False)
            part, _, written = written.partition(".")
            name = (*name, re.sub("[- ]", "_", part.lower()))
            if name not in TYPES:
                is_known = False
                if not (name := self._closest(name, bool(node.children) or _says_off(node.text))):
                    break
        return (name, is_known) if name != section else ((), False)

    def _closest(self, name: Name, may_be_section: bool) -> Name:
        """Return the setting that is most like this one, unless several are equally so."""
        from difflib import get_close_matches

        siblings = [known[-1] for known in TYPES if known and known[:-1] == name[:-1]]
        anywhere = {known[-1] for known in TYPES if known}
        first = 0.85 if may_be_section else 1  # `mode: off` means model, and `mode: stack` persona.mode.
        for words, cutoff in ((siblings, first), (anywhere, 1), (siblings, 0.7), (anywhere, 0.75)):
            if close := get_close_matches(name[-1], words, 1, cutoff):
                nearness = {
                    known: (known[:-1] == name[:-1], len({*known[:-1]} & {*self._previous}))
                    for known in TYPES
                    if known[-1:] == (close[0],)
                }
                nearest = [known for known in nearness if nearness[known] == max(nearness.values())]
                return nearest[0] if len(nearest) == 1 else ()
        return ()

    def _no_colon(self, node: Node, section: Name, meant: Name) -> None:
        is_heading = meant and node.children and not node.fault and len(node.text.split()) == 1
        if is_heading:
            self._report("no_heading_colon", node, meant[len(section) :] or meant)
        else:
            example = _example(meant or section, as_line=True)
            self._report(node.fault or "no_colon", node, meant or section, example=example)
        self.malformed_line = self.malformed_line or self.problems[-1].line
        if is_heading:
            self._read(Node(node.start, children=node.children), meant)
        elif meant or _says_off(self._source(node)):
            self._break(node, meant or section)
        else:
            self.unclear.add(section)
            self.stray += self._source(node)

    def _unknown(self, node: Node, section: Name, meant: Name) -> None:
        shown = mask(".".join((*section, node.key or ""))).text
        is_astray = not section and any(name in ISOLATING for name in self._previous[:1])
        if choices := getattr(getattr(type_of(section), "key_type", None), "values", None):
            self._report("unknown_entry", node, section, choices=", ".join(choices))
        elif meant and list(meant[:-1]) == shown.lower().split(".")[:-1]:
            self._report("misspelt", node, (shown,), meant=meant[-1])
        elif meant:
            self._report("misplaced", node, (shown,), meant=".".join(meant))
        elif any(known[-1:] == (node.key,) for known in TYPES):
            self._report("no_section", node, (shown,))
        elif is_astray and self._previous[0] != "ignored" and not node.is_blank:
            self._report("not_indented", node, (shown,), section=self._previous[0])
        else:
            self._report("unknown", node, (shown,))
        if meant:
            inner = Checked(self.text, node, meant)
            for name in [*inner.values, *inner.broken] or [meant]:
                self._break(node, name)
        elif is_astray and not _says_off(node.text):
            self._break(node, self._previous[:1])
        elif _says_off(source := self._source(node)):
            self.unclear.add(section)
        elif re.search(r"[\[/\\]|\s- ", source):
            self.unclear.add(("ignored",))
            self.stray += source

    def _take(self, node: Node, name: Name) -> None:
        kind = type_of(name)
        if isinstance(kind, inspect.ListType):
            value: Any = self._items(node, name)
        elif node.children or node.is_bracketed:
            return self._bad_value(node, name)
        elif _is_empty(node) and default_of(name) != "" and not isinstance(kind, inspect.BoolType):
            return None
        else:
            try:
                value = typed(name, _as_meant(node.text, name))
            except msgspec.ValidationError:
                return self._bad_value(node, name)
        first = self.nodes[name][0]
        if self.values.get(name, value) == value and (first is node or name not in self.broken):
            self.values[name] = value
        elif self.values.pop(name, None) is not None:
            self._report("twice", node, name, first=self._line(first.start))
            self._break(first, name)
            self._break(node, name)
        return None

    def _items(self, node: Node, name: Name) -> list[str]:
        items = []
        for item in [node] * (not _is_empty(node) and bool(node.text)) + node.children:
            is_several = not (item.is_item or item.opener) and _SEPARATOR.search(item.text)
            is_nested = item is not node and (item.key or item.children or item.is_bracketed)
            if fault := _fault(item, name):
                self._malformed(fault, item, name)
            elif is_several or is_nested or (name[0] in ISOLATING and _SECOND_PATH.search(item.text)):
                self._bad_value(item, name)
            else:
                items += [line.strip() for line in item.text.split("\n") if line.strip()]
        return items

    def _bad_value(self, node: Node, name: Name) -> None:
        kind, details = type_of(name), {"example": _example(name)}
        message = _BAD_VALUE.get(type(kind), "bad_variable" if name[-1].endswith("_env") else "bad_text")
        if isinstance(kind, inspect.LiteralType):
            message, details["choices"] = "bad_choice", ", ".join(map(str, kind.values))
        elif isinstance(kind, inspect.IntType | inspect.FloatType):
            bounds = (kind.ge if kind.gt is None else kind.gt, kind.le)
            details |= {
                end: f"{at:g}" for end, at in zip(("low", "high"), bounds, strict=True) if at is not None
            }
            message = "bad_count" if isinstance(kind, inspect.IntType) else "bad_number"
            message += "_above" if kind.gt is not None else "_from" * ("low" in details)
            message += "_to" * ("high" in details)
        self._report(message, node, name, **details)
        self._break(node, name)

    def _malformed(self, fault: str, node: Node, name: Name) -> None:
        self._report(fault, node, name)
        self.malformed_line = self.malformed_line or self.problems[-1].line
        self._break(node, name)

    def _break(self, node: Node, name: Name) -> None:
        self.broken[name] = self.broken.get(name, "") + self._source(node)

    def _source(self, node: Node) -> str:
        return re.sub(r"\s#[^\r\n]*", "", self.text[node.value_start : node.block_end]) + "\n"

    def _line(self, offset: int) -> int:
        return (self.text.count("\n", 0, offset) or self.text.count("\r", 0, offset)) + 1

    def _report(self, message: str, node: Node, name: Name, /, **values: object) -> None:
        line = self._line(node.fault_at or node.start)
        self.problems.append(Problem.of(f"settings.{message}", CONFIG, line, name=".".join(name), **values))


def _fault(node: Node, name: Name) -> str:
    """A control character in a folder comes of a backslash, as in "code\\tools". Lines may make a list."""
    is_lines = node.key and isinstance(type_of(name), inspect.ListType)
    is_mangled = (
        name
        and name[0] in ISOLATING
        and re.search(r"[\0-\t\v-\x1f]" if is_lines else r"[\0-\x1f]", node.text)
    )
    return "backslash" if is_mangled else node.fault


def _says_off(text: str) -> bool:
    return any(yaml.truth(word) is False for word in re.findall(r"\w+", text))


def _is_empty(node: Node) -> bool:
    return not node.text or (node.text in ("~", "null") and not node.opener)


def _as_meant(text: str, name: Name) -> object:
    kind, word = type_of(name), unicodedata.normalize("NFKC", text).strip()
    if isinstance(kind, inspect.BoolType):
        return yaml.truth(word)
    if name == ("language",):
        return _LANGUAGES.get(word.lower(), re.split("[-_]", word.lower())[0])
    if name == ("search", "embeddings") and yaml.truth(word) is False:
        return "off"
    if name[-1].endswith("_env") and name in TYPES:
        return word.strip("$%{}")
    if isinstance(kind, inspect.StrType):
        return word if name == ("life", "night") else text
    return word.lower()


def _example(name: Name, *, as_line: bool = False) -> str:
    """Return a right value for this setting, or a right line for this section or mapping."""
    examples = shipped("en", "settings")["examples"]
    if name not in TYPES:
        return str(examples.get(".".join(name[:-1]), ""))
    if isinstance(TYPES[name], inspect.StructType):
        return _example(next(known for known in TYPES if known and known[:-1] == name), as_line=True)
    value = examples.get(".".join(name)) or json.dumps(default_of(name)).strip('"')
    return f"{name[-1]}: {value}" if as_line and not isinstance(TYPES[name], inspect.DictType) else value
