"""The home's own wording and word lists, in `lang/<code>/<subject>.toml`. A bad key costs only itself."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agentlife.errors import Problem
from agentlife.lang import shipped, subjects
from agentlife.store.markdown.prose import find_ignoring_case
from agentlife.text.language import CODES, Code, Language

Table = dict[str, Any]
_NAME = re.compile(r"lang/(en|zh)(?:[-_]\w+)?/(\w+)\.toml", re.IGNORECASE)
_SIZE_LIMIT = 1024 * 1024


def override_files(root: Path) -> list[Path]:
    """Return the files under `lang/` that are meant as overrides, misnamed ones too."""
    folder = find_ignoring_case(root, "lang")
    found = folder.rglob("*") if folder else ()
    return sorted(file for file in found if re.match(r"[^.#~].*\.toml(\.txt)?$", file.name, re.IGNORECASE))


def language_with(code: Code, root: Path, files: list[Path]) -> Language:
    """Return the language with these files' overrides applied, and with their faults as its problems."""
    language = Language(code)
    for file in files:
        path = file.relative_to(root).as_posix()
        name = _NAME.fullmatch(path)
        its_code, subject = (name[1].lower(), name[2].lower()) if name else ("", "")
        if its_code not in CODES or subject not in subjects():
            language.problems.append(Problem.of("store.stray_override", path, names=", ".join(subjects())))
            continue
        try:
            if file.stat().st_size > _SIZE_LIMIT:
                raise ValueError("over 1 MB")
            own = tomllib.loads(file.read_text("utf-8-sig"))
        except UnicodeDecodeError:
            language.problems.append(Problem.of("store.not_utf8", path))
        except (OSError, ValueError, RecursionError) as error:
            language.problems.append(Problem.of("store.bad_override", path, cause=error))
        else:
            table = dict(language.data(subject, its_code))
            # A key may be missing from one language only because it has no such words.
            known = {key: value for other in CODES for key, value in shipped(other, subject).items()}
            language.problems += _merge_into(table, own, known | table, path, "")
            language.overridden[its_code, subject] = table
    return language


def _merge_into(table: Table, own: Table, known: Table, path: str, above: str) -> Iterator[Problem]:
    """Merge the user's `own` values into `table`, and yield a problem for each that does not fit.

    Below the top, a new key is an addition, such as another kind of thing.
    """
    for written, value in own.items():
        key = written if written in known or written.lower() not in known else written.lower()
        if key not in known and not above:
            yield Problem.of("store.unknown_override", path, name=key)
        elif isinstance(known.get(key), dict) and isinstance(value, dict):
            table[key] = dict(table.get(key, {}))
            yield from _merge_into(table[key], value, known[key], path, f"{above}{key}.")
        elif _shape(value) <= (_shape(known[key]) if key in known else _shape_of_additions(known, value)):
            table[key] = value
        else:
            yield Problem.of("store.misshapen_override", path, name=above + key)


def _shape(value: object) -> set[str]:
    """Return the names of the types in a value. It fits another whose shape includes them all."""
    if isinstance(value, list):
        return {"list", *(f"list of {shape}" for item in value or [""] for shape in _shape(item))}
    return {"int" if isinstance(value, float) else type(value).__name__}


def _shape_of_additions(known: Table, value: object) -> set[str]:
    """Return the shape that a new entry may have: that of the others, or a list where those are texts."""
    shapes = {shape for other in known.values() or [value] for shape in _shape(other)}
    return shapes | _shape([""]) if shapes == {"str"} else shapes
