"""One language's word lists and patterns, and the text that they are matched against."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache

from agentlife.errors import Problem
from agentlife.text.language import CODES, Code, Language, phrases, with_word_lists
from agentlife.text.strings import fold, has_chinese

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
        return self[len(plain) - len(plain.lstrip(characters)) : len(plain.rstrip(characters))]

    def group(self, found: re.Match[str], name: str | int) -> Text:
        """Return the part of this text that a group of a match on `plain` covers."""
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
    """One language's `rules.toml`. A `name` is a key in its patterns, lists or words.

    Each pattern is compiled when it is first used, since most commands need few of them.
    """

    def __init__(self, language: Language, code: Code) -> None:
        self.language, self.code = language, code
        self.data = language.data("rules", code)
        self._sources: dict[str, str] = self.data["patterns"]
        self.compile, self.words = cache(self._compile), cache(self._words)

    def _compile(self, source: str) -> re.Pattern[str]:
        """Compile a pattern that may name word lists. A faulty one is reported, and matches nothing."""
        try:
            return re.compile(with_word_lists(source, self.data["words"]))
        except (re.error, KeyError) as error:
            path = f"lang/{self.code}/rules.toml"
            self.language.problems.append(Problem.of("store.bad_override", path, cause=error))
            return re.compile("(?!)")

    def pattern(self, name: str) -> re.Pattern[str]:
        return self.compile(self._sources[name])

    def may_teach(self, text: Text) -> bool:
        """Return whether a text is worth reading.

        This quick test knows only the shipped rules, so an override ends it.
        """
        return (self.code, "rules") in self.language.overridden or self.finds("may_teach", text)

    def finds(self, name: str, text: Text) -> bool:
        """Return whether a pattern occurs anywhere in the text."""
        return self.search(name, text) is not None

    def search(self, name: str, text: Text) -> re.Match[str] | None:
        return self.pattern(name).search(text.plain)

    def fits(self, name: str, text: Text) -> re.Match[str] | None:
        """Return the match of a pattern with the whole text, or None."""
        return self.pattern(name).fullmatch(text.plain)

    def matching(self, name: str, text: Text, *, no_subject: bool) -> Iterator[tuple[re.Match[str], str]]:
        """Yield the match of each rule of a list that fits the whole text, with the line that it stores.

        With `no_subject`, only the rules that start with ~ are tried.
        """
        for rule in self.data["lists"][name]:
            if rule.startswith("~") or not no_subject:
                source, _, template = rule.removeprefix("~").partition(" => ")
                if found := self.compile(source).fullmatch(text.plain):
                    yield found, template

    def _words(self, name: str) -> frozenset[str]:
        """Return a word list in both languages, since people mix them."""
        lists = (self.language.data("rules", code)["words"][name] for code in CODES)
        return frozenset(phrases(" ".join(lists)))

    def mentions(self, name: str, text: Text) -> bool:
        """Return whether the text has a word of a list."""
        words = self.words(name)
        if not words.isdisjoint(_WORD.findall(text.plain)):
            return True
        return not text.plain.isascii() and any(word in text.plain for word in words if not word.isascii())

    def ending(self, name: str, text: Text) -> str:
        """Return the longest word of a list that the text ends in, or nothing."""
        plain, words = text.plain, self.words(name)
        # An English word cannot start in the middle of another.
        starts = (
            at
            for at in range(len(plain))
            if not (plain[at - 1 : at + 1].isascii() and plain[at - 1 : at].isalpha())
        )
        return next((plain[at:] for at in starts if plain[at:] in words), "")

    def rewrite(self, name: str, text: Text) -> Text:
        """Return the text after each replacement of a list."""
        for source, new in self.data["lists"][name]:
            text = text.replace(self.compile(source), new)
        return text

    def after(self, name: str, text: Text) -> Text:
        """Return the text without the words of a list that it starts with."""
        found = self.compile(f"(?:<{name}>(?:{self._sources['gap']}|$))+").match(text.plain)
        return text[found.end() :] if found else text

    def say(self, template: str, source: Text, **values: object) -> str:
        """Fill in a line of `says`, or the template itself, with traditional characters where `source` has them."""
        as_typed = {
            ord(plain): raw for plain, raw in zip(source.plain, source.raw, strict=True) if has_chinese(raw)
        }
        line = self.data["says"].get(template, template).translate(as_typed)
        line = " ".join(re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], "")), line).split())
        return re.sub(r" \.$", ".", line[:1].upper() + line[1:]) if self.code == "en" else line

    @property
    def space(self) -> str:
        """What stands between two words: a space in English, and nothing in Chinese."""
        return " " if self.code == "en" else ""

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
    """Return the grammar of a text's language. "I live in 苏州" is English."""
    english = not has_chinese(text.plain) or re.match(r"(?:\w+,? )?(?:i|my|call)\b", text.plain, re.ASCII)
    return grammar(language, "en" if english else "zh")
