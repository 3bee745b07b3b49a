"""What to tell the user about a wrong line of `config.yaml`: the likely name, the right form, an example."""

from __future__ import annotations

import json
from difflib import get_close_matches

from msgspec import inspect

from agentlife.lang import shipped
from agentlife.settings.names import TYPES, Name, default_of, type_of

_BAD_VALUE: dict[type, str] = {
    inspect.BoolType: "bad_switch",
    inspect.ListType: "bad_list",
    inspect.DictType: "bad_entries",
    inspect.StructType: "bad_entries",
}


def closest_setting(name: Name, previous: Name, *, may_be_section: bool) -> Name:
    """Return the setting that is most like an unknown name, or () if none is or several are equally so.

    Of settings with the same last part, the one in the name's own section wins, and then the nearest to `previous`.
    """
    siblings = [known[-1] for known in TYPES if known and known[:-1] == name[:-1]]
    anywhere = {known[-1] for known in TYPES if known}
    first = 0.85 if may_be_section else 1  # `mode: off` means model, and `mode: stack` persona.mode.
    for words, least_likeness in ((siblings, first), (anywhere, 1), (siblings, 0.7), (anywhere, 0.75)):
        if close := get_close_matches(name[-1], words, n=1, cutoff=least_likeness):
            nearness = {
                known: (known[:-1] == name[:-1], len({*known[:-1]} & {*previous}))
                for known in TYPES
                if known[-1:] == (close[0],)
            }
            nearest = [known for known in nearness if nearness[known] == max(nearness.values())]
            return nearest[0] if len(nearest) == 1 else ()
    return ()


def bad_value_message(name: Name) -> tuple[str, dict[str, str]]:
    """Return the key of the message that says what values a setting takes, and the details to fill it with."""
    kind = type_of(name)
    details = {"example": example_for(name)}
    if isinstance(kind, inspect.LiteralType):
        return "bad_choice", details | {"choices": ", ".join(map(str, kind.values))}
    if not isinstance(kind, inspect.IntType | inspect.FloatType):
        return _BAD_VALUE.get(
            type(kind), "bad_variable" if name[-1].endswith("_env") else "bad_text"
        ), details
    message = "bad_count" if isinstance(kind, inspect.IntType) else "bad_number"
    for bound, suffix, detail in (
        (kind.gt, "_above", "low"),
        (kind.ge, "_from", "low"),
        (kind.le, "_to", "high"),
    ):
        if bound is not None:
            message += suffix
            details[detail] = f"{bound:g}"
    return message, details


def example_for(name: Name, *, as_line: bool = False) -> str:
    """Return a right value for this setting, or a right line for this section or mapping."""
    examples = shipped("en", "settings")["examples"]
    if name not in TYPES:
        return str(examples.get(".".join(name[:-1]), ""))
    if isinstance(TYPES[name], inspect.StructType):
        return example_for(next(known for known in TYPES if known and known[:-1] == name), as_line=True)
    value = examples.get(".".join(name)) or json.dumps(default_of(name)).strip('"')
    return f"{name[-1]}: {value}" if as_line and not isinstance(TYPES[name], inspect.DictType) else value
