"""Turning the lines of `config.yaml` into typed values, and noting what is wrong with them."""

from __future__ import annotations

import json
import re
from collections import ChainMap
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import inspect

from agentlife.errors import Problem
from agentlife.settings import ISOLATING
from agentlife.settings.names import TYPES, Name, default_of, type_of
from agentlife.store.config.hints import bad_value_message, closest_setting, example_for
from agentlife.store.config.syntax import Node, parse
from agentlife.store.config.values import as_meant, typed
from agentlife.store.layout import CONFIG
from agentlife.store.markdown import yaml
from agentlife.text.masking import mask

_SEPARATOR = re.compile(r"[,，、;；【]|^- |: ")
_SECOND_PATH = re.compile(r" (?:~[\\/]|/\w|[A-Za-z]:[\\/])")


def check(text: str) -> CheckedConfig:
    """Return what the text sets. If only a full YAML parser can read it, the nodes are not this text's."""
    checked = CheckedConfig(text)
    is_folded = any(node.children for name in checked.broken for node in checked.nodes.get(name, []))
    # It may use the rarer parts of YAML. But YAML would take a list with a slip for one long entry.
    if (checked.malformed_line or is_folded) and all(p.key != "settings.bad_list" for p in checked.problems):
        with suppress(yaml.BadYaml):
            values = yaml.load(text.removeprefix("\ufeff"))
            if isinstance(values, dict):
                as_json = CheckedConfig(json.dumps(_with_merge_keys(values)))
                return checked if as_json.problems else as_json
    return checked


def _with_merge_keys(value: Any) -> Any:
    """Apply YAML's merge keys (`<<: *other`). A mapping's own entries win, and then the first that it merges."""
    if not isinstance(value, dict):
        return value
    own = {key: _with_merge_keys(inner) for key, inner in value.items()}
    others = own.get("<<", [])
    others = others if isinstance(others, list) else [others]
    if not all(isinstance(other, dict) for other in others):
        return own
    own.pop("<<", None)
    return dict(ChainMap(own, *map(_with_merge_keys, others)))


class CheckedConfig:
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
        """The setting that was read last, which hints at where a misplaced line belongs."""
        self._read(node or parse(text), name)

    def _read(self, node: Node, name: Name) -> None:
        """Read a node as the setting or section of this name."""
        self.nodes.setdefault(name, []).append(node)
        self._previous = name
        kind = type_of(name)
        if fault := _fault(node, name):
            self._report_malformed(fault, node, name)
        elif not isinstance(kind, inspect.StructType | inspect.DictType):
            self._read_value(node, name)
        elif _is_empty(node) or not node.text:
            for child in node.children:
                self._read_entry(child, name)
        elif (*name, "enabled") in TYPES and not node.children:
            self._read(node, (*name, "enabled"))
        else:
            self._report_bad_value(node, name)

    def _read_entry(self, node: Node, section: Name) -> None:
        """Find out which setting a line of a section names, and read it."""
        written = node.key if node.key is not None else re.split(r"[\s=;；]", node.text)[0]
        name, is_known = self._resolve(written, section, node)
        if node.is_item and section:
            self._report_bad_value(node, section)
        elif node.key is None:
            self._report_no_colon(node, section, name)
        elif is_known:
            self._read(node, name)
        else:
            self._report_unknown(node, section, name)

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
                may_be_section = bool(node.children) or _says_off(node.text)
                name = closest_setting(name, self._previous, may_be_section=may_be_section)
                if not name:
                    break
        return (name, is_known) if name != section else ((), False)

    def _report_no_colon(self, node: Node, section: Name, meant: Name) -> None:
        """Report a line without a colon. `meant` is the setting that it seems to name, if any."""
        is_heading = meant and node.children and not node.fault and len(node.text.split()) == 1
        if is_heading:
            self._report("no_heading_colon", node, meant[len(section) :] or meant)
        else:
            example = example_for(meant or section, as_line=True)
            self._report(node.fault or "no_colon", node, meant or section, example=example)
        self.malformed_line = self.malformed_line or self.problems[-1].line
        if is_heading:
            self._read(Node(node.start, children=node.children), meant)
        elif meant or _says_off(self._source(node)):
            self._mark_broken(node, meant or section)
        else:
            self.unclear.add(section)
            self.stray += self._source(node)

    def _report_unknown(self, node: Node, section: Name, meant: Name) -> None:
        """Report a name that is no setting, and mark what it may have been meant to set as broken."""
        shown = mask(".".join((*section, node.key or ""))).text
        follows_isolating = not section and any(name in ISOLATING for name in self._previous[:1])
        if choices := getattr(getattr(type_of(section), "key_type", None), "values", None):
            self._report("unknown_entry", node, section, choices=", ".join(choices))
        elif meant and list(meant[:-1]) == shown.lower().split(".")[:-1]:
            self._report("misspelt", node, (shown,), meant=meant[-1])
        elif meant:
            self._report("misplaced", node, (shown,), meant=".".join(meant))
        elif any(known[-1:] == (node.key,) for known in TYPES):
            self._report("no_section", node, (shown,))
        elif follows_isolating and self._previous[0] != "ignored" and not node.is_blank:
            self._report("not_indented", node, (shown,), section=self._previous[0])
        else:
            self._report("unknown", node, (shown,))
        if meant:
            inner = CheckedConfig(self.text, node, meant)
            for name in [*inner.values, *inner.broken] or [meant]:
                self._mark_broken(node, name)
        elif follows_isolating and not _says_off(node.text):
            self._mark_broken(node, self._previous[:1])
        elif _says_off(source := self._source(node)):
            self.unclear.add(section)
        elif re.search(r"[\[/\\]|\s- ", source):
            self.unclear.add(("ignored",))
            self.stray += source

    def _read_value(self, node: Node, name: Name) -> None:
        """Keep a setting's value, unless it has the wrong type or another line sets it differently."""
        kind = type_of(name)
        if isinstance(kind, inspect.ListType):
            value: Any = self._read_items(node, name)
        elif node.children or node.is_bracketed:
            return self._report_bad_value(node, name)
        elif _is_empty(node) and default_of(name) != "" and not isinstance(kind, inspect.BoolType):
            return None
        else:
            try:
                value = typed(name, as_meant(node.text, name))
            except msgspec.ValidationError:
                return self._report_bad_value(node, name)
        first = self.nodes[name][0]
        if self.values.get(name, value) == value and (first is node or name not in self.broken):
            self.values[name] = value
        elif self.values.pop(name, None) is not None:
            self._report("twice", node, name, first=self._line(first.start))
            self._mark_broken(first, name)
            self._mark_broken(node, name)
        return None

    def _read_items(self, node: Node, name: Name) -> list[str]:
        """Return the sound items of a list, and report the others."""
        items = []
        for item in node.children if _is_empty(node) else [node, *node.children]:
            is_several = not (item.is_item or item.opener) and _SEPARATOR.search(item.text)
            is_nested = item is not node and (item.key or item.children or item.is_bracketed)
            if fault := _fault(item, name):
                self._report_malformed(fault, item, name)
            elif is_several or is_nested or (name[0] in ISOLATING and _SECOND_PATH.search(item.text)):
                self._report_bad_value(item, name)
            else:
                items += [line.strip() for line in item.text.split("\n") if line.strip()]
        return items

    def _report_bad_value(self, node: Node, name: Name) -> None:
        message, details = bad_value_message(name)
        self._report(message, node, name, **details)
        self._mark_broken(node, name)

    def _report_malformed(self, fault: str, node: Node, name: Name) -> None:
        self._report(fault, node, name)
        self.malformed_line = self.malformed_line or self.problems[-1].line
        self._mark_broken(node, name)

    def _mark_broken(self, node: Node, name: Name) -> None:
        self.broken[name] = self.broken.get(name, "") + self._source(node)

    def _source(self, node: Node) -> str:
        """Return the text of a node's value and of the lines below it, without comments."""
        return re.sub(r"\s#[^\r\n]*", "", self.text[node.value_start : node.block_end]) + "\n"

    def _line(self, offset: int) -> int:
        return (self.text.count("\n", 0, offset) or self.text.count("\r", 0, offset)) + 1

    def _report(self, message: str, node: Node, name: Name, /, **values: object) -> None:
        line = self._line(node.fault_at or node.start)
        self.problems.append(Problem.of(f"settings.{message}", CONFIG, line, name=".".join(name), **values))


def _fault(node: Node, name: Name) -> str:
    """Return the message for a value that cannot be read, if it has one.

    A control character in a folder comes from a backslash in double quotes. Line ends may make a list.
    """
    is_lines = node.key and isinstance(type_of(name), inspect.ListType)
    is_mangled = (
        name
        and name[0] in ISOLATING
        and re.search(r"[\0-\t\v-\x1f]" if is_lines else r"[\0-\x1f]", node.text)
    )
    return "backslash" if is_mangled else node.fault


def _says_off(text: str) -> bool:
    """Return whether any word of the text means off."""
    return any(yaml.as_switch(word) is False for word in re.findall(r"\w+", text))


def _is_empty(node: Node) -> bool:
    return not node.text or (node.text in ("~", "null") and not node.opener)
