"""Setting one value in `config.yaml`, keeping every comment and every other byte."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any

from msgspec import inspect

from agentlife.errors import AgentlifeError
from agentlife.settings import ISOLATING
from agentlife.settings.names import TYPES, Name, default_of, is_within, nested, type_of
from agentlife.store.config.check import Checked, check
from agentlife.store.config.syntax import BULLET, GAP, REST_OF_LINE, Node, comments, skip
from agentlife.store.markdown import yaml
from agentlife.text.masking import mask
from agentlife.text.strings import well_formed

Edit = tuple[int, int, str]
"""The start and end of what to replace, and its replacement."""
_COMMAS = (",", "，")
_BRACKETED = re.compile(r"(?s)\[.*\]|\{.*\}")


def set_value(text: str, name: str, value: object) -> str:
    """Return the text with the dotted name set. A list or a mapping may be given as text, one entry a line."""
    target, wanted = _wanted(name, value)
    lines, before = Checked(text), check(text)
    if before.malformed_line:
        raise AgentlifeError("settings.not_saved", line=before.malformed_line)
    is_section = isinstance(type_of(target), inspect.StructType)
    gone = {old for old in lines.nodes if not is_section and is_within(old, target) and old not in TYPES}
    gone -= wanted.keys()
    text = _without(text, [*_surplus_items(lines, wanted), *(n for old in gone for n in lines.nodes[old])])
    for start, end, new in sorted(_changes(Checked(text), wanted), key=lambda edit: edit[0])[::-1]:
        text = text[:start] + new + text[end:]
    if len(text.encode()) > yaml.LIMIT:
        raise AgentlifeError("settings.too_large")
    after = check(text)
    expected = {old: value for old, value in before.values.items() if old not in gone} | wanted
    still_broken = {old for old in before.broken if old not in wanted and not is_within(old, target)}
    if (
        _without_defaults(after.values) != _without_defaults(expected)
        or after.malformed_line
        or not still_broken <= after.broken.keys()  # Writing over `learning: off` would switch it on.
        or any(node.fault for old in (*wanted, *gone) for node in lines.nodes.get(old, []))
    ):
        raise AgentlifeError("settings.by_hand", name=name)
    return text


def as_typed(value: list[str] | dict[str, Any]) -> str:
    """Return a list or a mapping with one entry a line, as `set_value` takes it."""
    if isinstance(value, dict):
        return "\n".join(f"{_written(key)}: {_written(item)}" for key, item in value.items())
    return "\n".join(
        item if re.fullmatch(r"[\w ./\\~]+|\w:\\[\w .\\-]*", item) else _written(item) for item in value
    )


def _without_defaults(values: dict[Name, Any]) -> dict[Name, Any]:
    return {name: value for name, value in values.items() if value != default_of(name)}


def _wanted(name: str, value: object) -> tuple[Name, dict[Name, Any]]:
    """Return the setting that is named and the typed values at or below it, read as the file would be."""
    key = f"{json.dumps(name, ensure_ascii=False)}:"
    target = [*Checked(well_formed(key)).nodes][-1]
    kind = type_of(target)
    value = sorted(value) if isinstance(value, set) else value
    if isinstance(value, str) and isinstance(kind, inspect.ListType | inspect.DictType):
        given = "".join(f"\n {_literal(line, kind)}" for line in value.splitlines())
        given = f" {value.strip()}" if _BRACKETED.fullmatch(value.strip()) else given
    else:
        given = f" {'' if value is None else json.dumps(value, ensure_ascii=False, default=str)}"
    if len(given) > yaml.LIMIT:
        raise AgentlifeError("settings.too_large")
    checked = Checked(well_formed(key + given))
    if checked.problems:
        raise AgentlifeError(checked.problems[0].key, **checked.problems[0].values)
    for setting, new in checked.values.items():
        may_be_folder = setting[0] in ISOLATING or (setting[0] == "search" and re.search(r"[/\\]", new))
        if not may_be_folder and {"key", "token", "password"} & set(mask(str(new)).kinds):
            raise AgentlifeError("settings.secret", name=".".join(target))
    is_reset = (
        not checked.values and target in TYPES and not isinstance(kind, inspect.StructType | inspect.DictType)
    )
    return target, {target: default_of(target)} if is_reset else checked.values


def _literal(line: str, kind: inspect.Type) -> str:
    """Quote what the file would take for a comment or a name, since a typed entry is only text."""
    is_list = isinstance(kind, inspect.ListType)
    line = line.strip() if is_list else line.rstrip()
    start = len(line) - len(line.lstrip())
    is_named = not (is_list or BULLET.match(line, start))
    at = skip(re.compile(r"[^:：]*[:：]\s*") if is_named else BULLET, line, start)
    needs_quotes = re.match(
        r"""(?!["'“]|\[.*\]$)(?:[&*!|>#]|\[.*\]|.*(?:\s#|:\s|：|:(?![\\/])))""", line[at:]
    )
    return line[:at] + _written(line[at:]) if needs_quotes else line


def _written(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_written(key)}: {_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_written, value))}]"
    if isinstance(value, str) and value.isprintable():
        if re.fullmatch(r"(?:[^\W\d]|~?/)[\w./-]*", value) and yaml.truth(value) is None and value != "null":
            return value
        if "\\" in value:  # So that a Windows path reads as it was typed.
            return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


def _block(value: dict[str, Any] | list[str]) -> Iterator[str]:
    if isinstance(value, list):
        yield from (f"- {_written(item)}" for item in value)
        return
    for key, item in value.items():
        if item and isinstance(item, dict | list):
            yield f"{_written(key)}:"
            yield from (f"  {line}" for line in _block(item))
        else:
            yield f"{_written(key)}: {_written(item)}"


def _differences(node: Node, items: list[str]) -> list[Any]:
    old = [child.text for child in node.children]
    return [step for step in SequenceMatcher(None, old, items, False).get_opcodes() if step[0] != "equal"]


def _surplus_items(checked: Checked, wanted: dict[Name, Any]) -> Iterator[Node]:
    for name, items in wanted.items():
        for node in checked.nodes.get(name, []) if isinstance(items, list) else []:
            for _, start, end, _, _ in _differences(node, items):
                yield from node.children[start:end]


def _without(text: str, nodes: list[Node]) -> str:
    """Take out entries and items. Their comments stay."""
    for node in sorted(nodes, key=lambda node: -node.start):
        if not node.is_bracketed:
            text = _without(text, node.children)
        inside = comments(text[node.start : node.end])
        start, end, siblings = node.start, node.end, node.parent.children if node.parent else []
        if node.parent and node.parent.is_bracketed:
            if text.startswith(_COMMAS, comma := skip(GAP, text, end)):
                text = text[:comma] + text[comma + 1 :]
            elif (index := siblings.index(node)) and (last := siblings[index - 1].end):
                comma = skip(GAP, text, last)
                if text.startswith(_COMMAS, comma):
                    text, start, end = text[:comma] + text[comma + 1 :], start - 1, end - 1
                    start = last if not text[last:start].strip(" ") else start
        before, after = text[:start], node.indent.join([*inside, text[end:].lstrip(" \t")])
        if after.startswith("#") and not before[-1:].isspace() and before.strip("\ufeff"):
            before += " "
        elif after[:1] in "\r\n" and (above := before.rstrip(" \t\u3000")).endswith(("\r", "\n")):
            before = above.removesuffix("\n").removesuffix("\r")
        elif not before.strip("\ufeff"):
            after = after.removeprefix("\r").removeprefix("\n")
        text = before + after
    return text


def _changes(checked: Checked, wanted: dict[Name, Any]) -> Iterator[Edit]:
    """Yield the edits that replace values and add entries and items."""
    missing: dict[Name, dict[Name, Any]] = {}
    for name, value in wanted.items():
        if name not in checked.nodes:
            section = next(name[:n] for n in range(len(name), -1, -1) if name[:n] in checked.nodes)
            missing.setdefault(section, {})[name[len(section) :]] = value
        for node in checked.nodes.get(name, []):
            if isinstance(value, list) and not node.text:
                for _, index, _, start, end in _differences(node, value):
                    yield from _added(checked.text, node, index, value[start:end])
            elif checked.values.get(name) != value or name in checked.broken:
                yield _replaced(node, _written(value))
    for section, values in missing.items():
        node = checked.nodes[section][-1]
        if node in checked.nodes.get((*section, "enabled"), []):  # `model: off` must stay off.
            yield node.value_start, node.value_start, "{enabled: "
            yield node.end, node.end, f", {_written(nested(values))[1:]}"
        elif node.text or node.opener == "[":
            yield _replaced(node, _written(nested(values)))
        else:
            yield from _added(checked.text, node, len(node.children), nested(values))


def _replaced(node: Node, new: str) -> Edit:
    return node.value_start, node.end, f" {new}" if node.is_blank else new


def _added(text: str, node: Node, index: int, new: dict[str, Any] | list[str]) -> Iterator[Edit]:
    """Yield the edit that puts entries or items before the child at this index, in the node's own style."""
    previous = node.children[index - 1] if index else None
    if node.is_bracketed:
        at, inner = previous.end if previous else node.value_start + 1, _written(new)[1:-1]
        yield at, at, f", {inner}" if previous else inner + ", " * bool(node.children)
    elif node.parent and node.parent.is_bracketed:
        yield _replaced(node, _written(new))
    else:
        ending = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
        indent = node.children[0].indent if node.children else f"{node.indent}  " * bool(node.parent)
        lines = ending.join(indent + line for line in _block(new))
        if previous or node.parent:
            at = skip(REST_OF_LINE, text, previous.block_end if previous else node.end)
            yield at, at, ending + lines
        else:
            is_open = text.strip("\ufeff") and not text.endswith(("\r", "\n"))
            yield len(text), len(text), ending * bool(is_open) + lines + ending
