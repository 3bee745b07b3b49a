"""One language's word lists and patterns, and the text that they are matched against."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from agentlife.errors import Problem
from agentlife.memory.rules.clues import clues
from agentlife.text.language import CODES, LIST, Code, Language, phrases, with_word_lists
from agentlife.text.strings import fold, has_chinese

_OFTEN = 100
"""Asking this often whether a pattern has a chance costs as much as compiling it."""
_WORD = re.compile(r"[a-zà-ɏ0-9]+(?:[-'][a-zà-ɏ0-9]+)*")
_APOSTROPHES = str.maketrans("’‘\t\r\u00a0\u3000", "''    ")


@lru_cache(maxsize=16384)
def _fold_character(character: str) -> str:
    return folded if len(folded := fold(character)) == 1 else character


class Text:
    """Words as typed (`raw`) and as matched (`plain`), character for character."""

    __slots__ = ("plain", "raw")

    def __init__(self, raw: str, plain: str | None = None) -> None:
        if plain is None:
            plain = raw.translate(_APOSTROPHES)
            plain = plain.lower() if plain.isascii() else "".join(map(_fold_character, plain))
        self.raw, self.plain = raw, plain

    def __getitem__(self, part: slice) -> Text:
        return Text(self.raw[part], self.plain[part])

    def __add__(self, other: Text) -> Text:
        return Text(self.raw + other.raw, self.plain + other.plain)

    def __len__(self) -> int:
        return len(self.plain)

    def strip(self, characters: str = " ") -> Text:
        plain = self.plain
        if plain.strip(characters) == plain:
            return self
        return self[len(plain) - len(plain.lstrip(characters)) : len(plain.rstrip(characters))]

    def group(self, found: re.Match[str], name: str | int) -> Text:
        return self[slice(*found.span(name))].strip()

    def split(self, pattern: re.Pattern[str]) -> Iterator[Text]:
        start = 0
        for found in pattern.finditer(self.plain):
            yield self[start : found.start()]
            start = found.end()
        yield self[start:]

    def replace(self, pattern: re.Pattern[str], new: str = "") -> Text:
        if not pattern.search(self.plain):
            return self
        parts = list(self.split(pattern))
        return Text(new.join(part.raw for part in parts), new.lower().join(part.plain for part in parts))


class Grammar:
    """Everything is compiled when first needed, since most commands need little of it."""

    def __init__(self, language: Language, code: Code) -> None:
        self.language, self.code = language, code
        self.data = language.data("rules", code)
        self._sources: dict[str, str] = self.data["patterns"]
        self._rules: dict[tuple[str, bool], list[tuple[str, str, str]]] = {}
        self._asked: Counter[str] = Counter()
        self._compiled: dict[str, re.Pattern[str]] = {}
        self._words: dict[str, frozenset[str]] = {}

    def compile(self, source: str) -> re.Pattern[str]:
        if source not in self._compiled:
            try:
                self._compiled[source] = re.compile(with_word_lists(source, self.data["words"]))
            except (re.error, KeyError) as error:
                path = f"lang/{self.code}/rules.toml"
                self.language.problems.append(Problem.of("store.bad_override", path, cause=error))
                self._compiled[source] = re.compile("(?!)")
        return self._compiled[source]

    def pattern(self, name: str) -> re.Pattern[str]:
        return self.compile(self._sources[name])

    def may_teach(self, text: Text) -> bool:
        """A quick test that knows only the shipped rules."""
        return (self.code, "rules") in self.language.overridden or bool(
            self.pattern("may_teach").search(text.plain)
        )

    def finds(self, name: str, text: Text) -> bool:
        return self.search(name, text) is not None

    def search(self, name: str, text: Text) -> re.Match[str] | None:
        pattern = self._if_worth_it(self._sources[name], text)
        return pattern.search(text.plain) if pattern else None

    def fits(self, name: str, text: Text) -> re.Match[str] | None:
        return self.fullmatch(self._sources[name], text)

    def fullmatch(self, source: str, text: Text) -> re.Match[str] | None:
        pattern = self._if_worth_it(source, text)
        return pattern.fullmatch(text.plain) if pattern else None

    def matching(self, name: str, text: Text, *, no_subject: bool) -> Iterator[tuple[re.Match[str], str]]:
        """The match of each rule of a list that fits the whole text, with the line that it stores."""
        if (name, no_subject) not in self._rules:
            rules = (rule for rule in self.data["lists"][name] if rule.startswith("~") or not no_subject)
            self._rules[name, no_subject] = [rule.removeprefix("~").partition(" => ") for rule in rules]
        for source, _, template in self._rules[name, no_subject]:
            pattern = self._if_worth_it(source, text)
            if pattern and (found := pattern.fullmatch(text.plain)):
                yield found, template

    def _if_worth_it(self, source: str, text: Text) -> re.Pattern[str] | None:
        """A short-lived process is spared the compiling of patterns that have no chance."""
        if compiled := self._compiled.get(source):
            return compiled
        self._asked[source] += 1
        if self._asked[source] > _OFTEN or all(
            any(self._occurs(word, text) for word in words) for words in clues(source)
        ):
            return self.compile(source)
        return None

    def _occurs(self, word: str, text: Text) -> bool:
        if not LIST.fullmatch(word) or word[1:-1] not in self.data["words"]:
            return word in text.plain or word.startswith("<")
        return any(listed in text.plain for listed in self.words(word[1:-1]))

    def words(self, name: str) -> frozenset[str]:
        """A word list in both languages, since people mix them."""
        if name not in self._words:
            lists = (self.language.data("rules", code)["words"][name] for code in CODES)
            self._words[name] = frozenset(phrases(" ".join(lists)))
        return self._words[name]

    def mentions(self, name: str, text: Text) -> bool:
        words = self.words(name)
        if not words.isdisjoint(_WORD.findall(text.plain)):
            return True
        return not text.plain.isascii() and any(word in text.plain for word in words if not word.isascii())

    def ending(self, name: str, text: Text) -> str:
        """The longest word of a list that the text ends in."""
        plain, words = text.plain, self.words(name)
        starts = (
            at
            for at in range(len(plain))
            if not (plain[at - 1 : at + 1].isascii() and plain[at - 1 : at].isalpha())
        )
        return next((plain[at:] for at in starts if plain[at:] in words), "")

    def rewrite(self, name: str, text: Text) -> Text:
        for source, new in self.data["lists"][name]:
            if pattern := self._if_worth_it(source, text):
                text = text.replace(pattern, new)
        return text

    def after(self, name: str, text: Text) -> Text:
        """The text without the words of a list that it starts with."""
        found = self.compile(f"(?:<{name}>(?:{self._sources['gap']}|$))+").match(text.plain)
        return text[found.end() :] if found else text

    def say(self, template: str, source: Text, **values: object) -> str:
        """Fill in a line, in the user's own characters where they wrote traditional ones."""
        own = {
            ord(plain): raw for plain, raw in zip(source.plain, source.raw, strict=True) if has_chinese(raw)
        }
        line = self.data["says"].get(template, template).translate(own)
        line = " ".join(re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], "")), line).split())
        return re.sub(r" \.$", ".", line[:1].upper() + line[1:]) if self.code == "en" else line

    @cached_property
    def choices(self) -> dict[str, tuple[str, str]]:
        """Each name of a tool, with its category and its first name."""
        return {
            name: (category, names.split("/")[0])
            for code in CODES
            for category, tools in self.language.data("rules", code)["choices"].items()
            for names in phrases(tools)
            for name in names.split("/")
        }


grammar = lru_cache(maxsize=8)(Grammar)


def grammar_for(text: Text, language: Language) -> Grammar:
    english = not has_chinese(text.plain) or re.match(r"(?:\w+,? )?(?:i|my|call)\b", text.plain, re.ASCII)
    return grammar(language, "en" if english else "zh")
