"""Each date word becomes a letter, so that the grammar can be patterns of letters.

The tables below give the letter of each list in `lang/<code>/dates.toml`. The other letters are W for a weekday, M for
a month, Y for a year such as 2026, o for an ordinal such as 3rd, x for any other word, and `,-/.:` for themselves.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentlife.text.language import CODES, Language

_PLAIN = {
    "skip": "",  # the
    "not_dates": "x",
    "before_date": "p",  # on
    "at": "@",
    "within": "i",  # in
    "ago": "<",
    "later": ">",
    "month_mark": "m",  # 月
    "day_mark": "d",  # 号
    "hour_mark": "h",  # 点, o'clock
    "half": "H",
    "few": "f",
    "joins": "&",  # and
}
# Each word of these lists also has a value.
_VALUED = {
    "number": "n",
    "day": "D",  # tomorrow: days from today
    "shift": "S",  # last, this, next: -1, 0, 1
    "part": "P",  # evening: its usual hour
    "meridiem": "A",  # am, pm
    "season": "Z",  # summer: its first month
    "past": "Q",  # quarter past: minutes
}
_UNITS = {
    "second": "0",
    "minute": "1",
    "hour": "2",
    "day": "3",
    "week": "4",
    "weekend": "5",
    "month": "6",
    "year": "y",
}


class DateToken(NamedTuple):
    """One word of a text, with its letter, its value and its place."""

    letter: str
    value: int
    start: int
    end: int
    word: str


class DateWords:
    """The date words of every language."""

    def __init__(self, language: Language) -> None:
        self.meanings: dict[str, tuple[str, int]] = {mark: (mark, 0) for mark in ",-/.:"}
        """The letter and the value of each word."""
        self.same: dict[str, str] = {}
        """Words that stand for several others."""
        for data in (language.data("dates", code) for code in CODES):
            self.same |= data["same"]
            for name, letter in _PLAIN.items():
                self.meanings |= dict.fromkeys(data[name], (letter, 0))
            for name, letter in _VALUED.items():
                self.meanings |= {word: (letter, value) for word, value in data[name].items()}
            for name, letter in _UNITS.items():
                self.meanings |= dict.fromkeys(data["unit"][name], (letter, 0))
            for name, letter in (("weekday", "W"), ("month", "M")):
                for value, names in enumerate(data["names"][name], 1):
                    self.meanings |= dict.fromkeys(names.split(), (letter, value))
        self.ambiguous = set(language.words("dates.ambiguous"))
        pairs = language.get("dates.traditional", "zh")
        self._to_plain = str.maketrans(pairs[::2] + "İ：，", pairs[1::2] + "i:,")
        self._digits = language.get("dates.number", "zh")
        words = sorted({*self.meanings, *self.same} - {*self._digits, "."}, key=len, reverse=True)
        phrases = "|".join(re.escape(w) for w in words if w.isascii() and w[:1].isalpha() and not w.isalpha())
        chinese = "|".join(re.escape(w) for w in words if not w.isascii())
        rest_of_compound = "|".join(
            f"(?<={re.escape(word[0])}){re.escape(word[1:])}"
            for word in language.words("dates.compounds")
            if word
        )
        self._scan = re.compile(
            rf"(?:{phrases})(?![a-z])"  # A listed phrase: "day after tomorrow"
            rf"|(?:{chinese})(?!{rest_of_compound})"  # A listed Chinese word, unless its end starts another word
            r"|[a-z_]+"
            r"|\d+(?:st|nd|rd|th)?"
            rf"|[{''.join(self._digits)}]+"  # 二十八
            r"|\S"
        ).finditer

    def number(self, word: str) -> int | None:
        """Return the value of up to four Arabic or Chinese digits, or None."""
        if word.isdecimal():
            return int(word) if len(word) <= 4 else None
        if len(word) > 4 or not all(char in self._digits for char in word):
            return None
        digits = [self._digits[char] for char in word]
        if 10 not in digits:
            return int("".join(map(str, digits))) if len(digits) != 2 else digits[0] or digits[1]
        tens = digits.index(10)
        return (digits[0] if tens else 1) * 10 + sum(digits[tens + 1 :])

    def tokens(self, text: str) -> Iterator[DateToken]:
        """Yield the words of a text, apart from those that are skipped."""
        for found in self._scan(text.translate(self._to_plain).lower()):
            word, (start, end) = found[0], found.span()
            for part in self.same[word].split() if word in self.same else (word,):
                letter, value = self.meanings.get(part) or self._letter_and_value(part)
                if letter:
                    yield DateToken(letter, value, start, end, part)

    def _letter_and_value(self, word: str) -> tuple[str, int]:
        """Return the letter and the value of a word that is in no list."""
        ordinal = word[0].isdecimal() and not word.isdecimal()
        value = self.number(word[:-2] if ordinal else word)
        if value is None:
            return "x", 0
        return "o" if ordinal else "Y" if 1900 <= value < 2100 else "n", value


def starts_other_words(tokens: list[DateToken], at: int, text: str) -> bool:
    """Return whether a number after an hour is no minute but the start of other words, as in 3点 二面."""
    token = tokens[at]
    if not at or tokens[at - 1].letter != "h" or token.letter not in "nH":
        return False
    after = tokens[at + 1] if at + 1 < len(tokens) else token
    if after.letter in ":hm" or after.word == "分":
        return False
    gap, runs_on = token.start - tokens[at - 1].end, text[token.end : token.end + 1].isalpha()
    is_short = token.letter == "n" and token.value < 10 and len(token.word) == 1
    if not gap:
        return token.value > 59 or (is_short and runs_on)
    return token.value > 59 or is_short or runs_on or gap > 1 or after.letter in "123d"


def is_name(tokens: list[DateToken], at: int, text: str) -> bool:
    """Return whether "may" or "sat" is the name of a month or day here."""
    before = tokens[at - 1].letter if at else "x"
    after = tokens[at + 1].letter if at + 1 < len(tokens) else "x"
    if before in "pSo" or after in "Yo" or (before == "i" and tokens[at].letter != "W"):
        return True
    is_capital = text[tokens[at].start].isupper()
    beside_number = any(token.word.isdecimal() for token in tokens[max(at - 1, 0) : at + 2])
    return beside_number and (is_capital or after == "n") and tokens[at].letter == "M"
