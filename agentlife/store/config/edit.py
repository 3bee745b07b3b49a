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
from agentlife.store.config.check import CheckedConfig, check
from agentlife.store.config.formatting import block_yaml, inline_yaml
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
    target, wanted = _wanted_values(name, value)
    lines = CheckedConfig(text)  # Unlike those of `check`, its nodes are always this text's.
    before = check(text)
    if before.malformed_line:
        raise AgentlifeError("settings.not_saved", line=before.malformed_line)
    is_section = isinstance(type_of(target), inspect.StructType)
    gone = {old for old in lines.nodes if not is_section and is_within(old, target) and old not in TYPES}
    gone -= wanted.keys()
    text = _without_nodes(
        text, [*_surplus_items(lines, wanted), *(n for old in gone for n in lines.nodes[old])]
    )
    for start, end, new in sorted(_edits_for(CheckedConfig(text), wanted), key=lambda edit: edit[0])[::-1]:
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
        return "\n".join(f"{inline_yaml(key)}: {inline_yaml(item)}" for key, item in value.items())
    return "\n".join(
        item if re.fullmatch(r"[\w ./\\~]+|\w:\\[\w .\\-]*", item) else inline_yaml(item) for item in value
    )


def _without_defaults(values: dict[Name, Any]) -> dict[Name, Any]:
    return {name: value for name, value in values.items() if value != default_of(name)}


def _wanted_values(name: str, value: object) -> tuple[Name, dict[Name, Any]]:
    """Return the setting that is named and the typed values at or below it, read as the file would be."""
    key = f"{json.dumps(name, ensure_ascii=False)}:"
    target = [*CheckedConfig(well_formed(key)).nodes][-1]
    kind = type_of(target)
    value = sorted(value) if isinstance(value, set) else value
    if isinstance(value, str) and isinstance(kind, inspect.ListType | inspect.DictType):
        given = "".join(f"\n {_quoted_if_needed(line, kind)}" for line in value.splitlines())
        given = f" {value.strip()}" if _BRACKETED.fullmatch(value.strip()) else given
    else:
        given = f" {'' if value is None else json.dumps(value, ensure_ascii=False, default=str)}"
    if len(given) > yaml.LIMIT:
        raise AgentlifeError("settings.too_large")
    checked = CheckedConfig(well_formed(key + given))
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


def _quoted_if_needed(line: str, kind: inspect.Type) -> str:
    """Quote what the file would take for a comment or a name, since a typed entry is only text."""
    is_list = isinstance(kind, inspect.ListType)
    line = line.strip() if is_list else line.rstrip()
    start = len(line) - len(line.lstrip())
    is_named = not (is_list or BULLET.match(line, start))
    at = skip(re.compile(r"[^:：]*[:：]\s*") if is_named else BULLET, line, start)
    needs_quotes = re.match(
        r"""(?!["'“]|\[.*\]$)(?:[&*!|>#]|\[.*\]|.*(?:\s#|:\s|：|:(?![\\/])))""", line[at:]
    )
    return line[:at] + inline_yaml(line[at:]) if needs_quotes else line


def _differences(node: Node, items: list[str]) -> list[Any]:
    """Return difflib's steps that turn the items of a list's node into these."""
    old = [child.text for child in node.children]
    return [step for step in SequenceMatcher(None, old, items, False).get_opcodes() if step[0] != "equal"]


def _surplus_items(checked: CheckedConfig, wanted: dict[Name, Any]) -> Iterator[Node]:
    """Yield the items of lists that have to go."""
    for name, items in wanted.items():
        for node in checked.nodes.get(name, []) if isinstance(items, list) else []:
            for _, start, end, _, _ in _differences(node, items):
                yield from node.children[start:end]


def _without_nodes(text: str, nodes: list[Node]) -> str:
    """Return the text without these entries and items. Their comments stay."""
    for node in sorted(nodes, key=lambda node: -node.start):
        if not node.is_bracketed:
            text = _without_nodes(text, node.children)
        inside = comments(text[node.start : node.end])
        start, end = node.start, node.end
        if node.parent and node.parent.is_bracketed:  # A comma goes too: its own, or else the one before it.
            siblings = node.parent.children
            comma = skip(GAP, text, end)
            if text.startswith(_COMMAS, comma):
                text = text[:comma] + text[comma + 1 :]
            elif node is not siblings[0]:
                last = siblings[siblings.index(node) - 1].end
                comma = skip(GAP, text, last)
                if text.startswith(_COMMAS, comma):
                    text = text[:comma] + text[comma + 1 :]
                    start, end = start - 1, end - 1
                    start = last if not text[last:start].strip(" ") else start
        before = text[:start]
        after = node.indent.join([*inside, text[end:].lstrip(" \t")])
        if after.startswith("#") and not before[-1:].isspace() and before.strip("\ufeff"):
            before += " "
        elif after[:1] in "\r\n" and (above := before.rstrip(" \t\u3000")).endswith(("\r", "\n")):
            before = above.removesuffix("\n").removesuffix("\r")
        elif not before.strip("\ufeff"):
            after = after.removeprefix("\r").removeprefix("\n")
        text = before + after
    return text


def _edits_for(checked: CheckedConfig, wanted: dict[Name, Any]) -> Iterator[Edit]:
    """Yield the edits that replace values and add entries and items."""
    missing: dict[Name, dict[Name, Any]] = {}
    for name, value in wanted.items():
        if name not in checked.nodes:
            section = next(name[:n] for n in range(len(name), -1, -1) if name[:n] in checked.nodes)
            missing.setdefault(section, {})[name[len(section) :]] = value
        for node in checked.nodes.get(name, []):
            if isinstance(value, list) and not node.text:
                for _, index, _, start, end in _differences(node, value):
                    yield _insertion(checked.text, node, index, value[start:end])
            elif checked.values.get(name) != value or name in checked.broken:
                yield _replacement(node, inline_yaml(value))
    for section, values in missing.items():
        node = checked.nodes[section][-1]
        if node in checked.nodes.get((*section, "enabled"), []):  # `model: off` must stay off.
            yield node.value_start, node.value_start, "{enabled: "
            yield node.end, node.end, f", {inline_yaml(nested(values))[1:]}"
        elif node.text or node.opener == "[":
            yield _replacement(node, inline_yaml(nested(values)))
        else:
            yield _insertion(checked.text, node, len(node.children), nested(values))


def _replacement(node: Node, new: str) -> Edit:
    """Return the edit that replaces a node's value."""
    return node.value_start, node.end, f" {new}" if node.is_blank else new


def _insertion(text: str, node: Node, index: int, new: dict[str, Any] | list[str]) -> Edit:
    """Return the edit that puts entries or items before the child at this index, in the node's own style."""
    previous = node.children[index - 1] if index else None
    if node.is_bracketed:
        inner = inline_yaml(new)[1:-1]
        if previous:
            return previous.end, previous.end, f", {inner}"
        at = node.value_start + 1
        return at, at, f"{inner}, " if node.children else inner
    if node.parent and node.parent.is_bracketed:
        return _replacement(node, inline_yaml(new))
    ending = found[0] if (found := re.search("\r\n?|\n", text)) else "\n"
    first_indent = f"{node.indent}  " if node.parent else ""
    indent = node.children[0].indent if node.children else first_indent
    lines = ending.join(indent + line for line in block_yaml(new))
    if previous or node.parent:
        at = skip(REST_OF_LINE, text, previous.block_end if previous else node.end)
        return at, at, ending + lines
    lacks_last_ending = text.strip("\ufeff") and not text.endswith(("\r", "\n"))
    return len(text), len(text), (ending if lacks_last_ending else "") + lines + ending
