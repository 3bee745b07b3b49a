"""Wording, prompts and word lists, from `lang/<code>/<subject>.toml`."""

from __future__ import annotations

import locale
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

from agentlife.errors import AgentlifeError, Problem
from agentlife.lang import filled, shipped, value_at

Code = Literal["en", "zh"]
CODES: tuple[Code, ...] = ("en", "zh")
_LIST_NAME = re.compile(r"(?<!\?P)<([a-z_]+)>")
"""A word list's name in a pattern."""


def system_language() -> Code:
    """Return the language of this machine's locale, which is English unless it is Chinese."""
    names = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = next(filter(None, names), None) or locale.getlocale()[0] or ""
    # Windows calls it "Chinese (Simplified)_China".
    return "zh" if name.lower().startswith(("zh", "chinese")) else "en"


def phrases(words: str) -> list[str]:
    """Split a word list, in which _ stands for a space inside a phrase."""
    return [word.replace("_", " ") for word in words.split()]


def with_word_lists(pattern: str, lists: Mapping[str, str]) -> str:
    """Return the pattern with each `<name>` as a choice of that list's words. Raises KeyError for an unknown one."""

    def any_of(found: re.Match[str]) -> str:
        words = sorted(phrases(lists[found[1]]), key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, words)) or '(?!)'})"

    return _LIST_NAME.sub(any_of, pattern)


class Language:
    """The user's language. The home makes a new one when an override changes, so it can key a cache."""

    def __init__(self, code: Code) -> None:
        self.code = code
        self.problems: list[Problem] = []
        self.overridden: dict[tuple[Code, str], dict[str, Any]] = {}

    def data(self, subject: str, code: Code | None = None) -> dict[str, Any]:
        """Return all of one subject's file, with the home's overrides."""
        code = code or self.code
        return self.overridden.get((code, subject)) or shipped(code, subject)

    def get(self, key: str, code: Code | None = None) -> Any:
        """Return the value at a dotted key, whose first part is the subject."""
        subject, *names = key.split(".")
        return value_at(self.data(subject, code), names)

    def say(self, key: str, code: Code | None = None, /, **values: object) -> str:
        """Return the message at a dotted key, with these values filled in."""
        return filled(self.get(key, code), values)

    def nth(self, key: str, position: int) -> str:
        """Return one item of a list whose order has a meaning, such as the weekdays.

        An override may give only the start of the list. The rest is then the shipped one's.
        """
        own = self.get(key)
        return str((own if position < len(own) else Language(self.code).get(key))[position])

    def words(self, key: str) -> list[str]:
        """Return a word list in every language at once, since people mix them."""
        return [word for code in CODES for word in self.get(key, code)]

    def pattern(self, key: str) -> str:
        """Return a list of regular expressions, in every language, joined into one."""
        return "|".join(self.words(key))

    def table(self, key: str) -> dict[str, Any]:
        """Return a table in every language at once."""
        return {name: value for code in CODES for name, value in self.get(key, code).items()}

    def explain(self, fault: AgentlifeError | Problem) -> str:
        """Return the message of an error or a problem, after its file and line if it has them."""
        message = self.say(fault.key, **fault.values)
        if isinstance(fault, Problem) and fault.path:
            return f"{fault.path}:{fault.line}: {message}" if fault.line else f"{fault.path}: {message}"
        return message
