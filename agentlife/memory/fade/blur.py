"""Wording a line more vaguely, and never falsely. What these rules do not understand, they leave."""

from __future__ import annotations

import re
from collections.abc import Callable

from agentlife.search.word_patterns import word_pattern
from agentlife.store.records import STAGES, Stage
from agentlife.text.language import Code, Language
from agentlife.text.strings import HAN, fold, has_chinese

_CLEAR, _HAZY, _IMPRESSION = 1, 2, 3
_PARTS_OF_DAY = ((5, "night"), (12, "morning"), (18, "afternoon"), (22, "evening"), (24, "night"))
"""Each with the hour at which it ends."""
_NEARBY = 24
"""Characters on each side of a figure that are searched for a word such as "until"."""
_VERBATIM = r"""(`[^`]*`|"[^"]*"|“[^”]*”|「[^」]*」|《[^》]*》|\[[^\]]*\](?:\([^)]*\))?|\w+://\S+)"""
_ISO_DAY = r"(?<![0-9A-Za-z_/.:#=-])(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)(?![0-9A-Za-z_/-]|\.\w)"
_AMOUNT = r"(?<![0-9A-Za-z.,/:~–-])(?P<sign>[$€£¥￥]?)(?P<number>\d{1,3}(?:,\d{3})+|\d{1,9}(?:\.\d{1,4})?)"


def can_blur(text: str, language: Language) -> bool:
    """Return whether a text stays true with less detail.

    Under a negation, a condition or an "only", less detail claims more: "not on Monday" is not "not".
    """
    return "\n" not in text and not word_pattern(language, "fading.guards").found_in(text)


def blur(text: str, stage: Stage, language: Language) -> str:
    """Return a full wording as it reads at this stage."""
    level = STAGES.index(stage)
    has_detail = level >= _IMPRESSION or re.search(r"[\d(（点點]", text)
    if not (level and has_detail and can_blur(text, language)):
        return text
    return _Blurring(language, "zh" if has_chinese(text) else "en", level).apply(text)


class _Blurring:
    """The rules for one language and stage. Quotations, code and links are left as they are."""

    def __init__(self, language: Language, code: Code, level: int) -> None:
        self._language, self._code, self._level = language, code, level

    def apply(self, text: str) -> str:
        parts = re.split(_VERBATIM, text)
        for rule in (self._asides, self._times, self._days, self._amounts):
            parts[::2] = map(rule, parts[::2])
        text = "".join(parts).strip()
        return self._without_afterthought(text) if self._level >= _IMPRESSION else text

    def _any(self, name: str) -> str:
        """Return a pattern for any word of this list."""
        words = sorted(self._language.get(f"fading.{name}", self._code), key=len, reverse=True)
        return "(?:" + ("|".join(map(re.escape, words)) or "(?!)") + ")"

    def _say(self, name: str, **values: object) -> str:
        return self._language.say(f"fading.blur.{name}", self._code, **values)

    def _replace(self, pattern: str, text: str, vaguer: Callable[[re.Match[str]], str | None]) -> str:
        """Replace what stands alone. An end of a range, or a limit, has to stay exact."""

        def replacement(found: re.Match[str]) -> str:
            before = text[max(0, found.start() - _NEARBY) : found.start()]
            after = text[found.end() : found.end() + _NEARBY]
            bound_before = rf"(?i)(?<![a-z]){self._any('bound_before')}\s*$|[~–—<>≤≥]\s*$"
            bound_after = rf"(?i)\s*(?:{self._any('bound_after')}(?![a-z])|[~–—+/-]|[,、]\s*\d)"
            said = None if re.search(bound_before, before) or re.match(bound_after, after) else vaguer(found)
            if not said:
                return found[0]
            return said[0].upper() + said[1:] if found[0][0].isupper() else said

        return re.sub(pattern, replacement, text, flags=re.IGNORECASE)

    def _without_afterthought(self, text: str) -> str:
        """Drop a closing reason or remark. A statement holds without it, unless someone only thinks or wants it."""
        found = re.fullmatch(rf"(.{{6,}}?){self._any('afterthoughts')}[^.。;；,，]+([.。]?)", text)
        if not found or re.search(r"""[`"“「《(（\[]|所以|\b(?:is|was|and)$|是$|,.*,""", found[1]):
            return text
        return text if word_pattern(self._language, "fading.stances").found_in(text) else found[1] + found[2]

    def _asides(self, text: str) -> str:
        """Drop brackets with a figure or an example in them. Others may qualify the whole: "(as a joke)"."""

        def kept(found: re.Match[str]) -> str:
            is_detail = re.search(rf"\d|^{self._any('examples')}", found[1])
            # A date in brackets is what makes "next week" true.
            is_date = re.search(r"\d{4}|\d月", found[1])
            qualifies = word_pattern(self._language, "fading.stances").found_in(found[1])
            return "" if is_detail and not is_date and not qualifies else found[0]

        return re.sub(rf"(?:(?<=\S) \(|(?<=[{HAN}])\(|(?<=.)（)([^()（）]{{1,80}})[)）]", kept, text)

    def _times(self, text: str) -> str:
        """Turn clock times into parts of the day."""

        def part_of_day(found: re.Match[str]) -> str | None:
            if self._code == "zh":
                return found["part"]
            hour = int(found["hour"])
            if found["half"]:
                hour = hour % 12 + (12 if found["half"].lower() == "p" else 0)
            elif hour <= 12 and not found["hour"].startswith("0"):
                return None
            return next((self._say(name) for end, name in _PARTS_OF_DAY if hour < end), None)

        if self._code == "zh":
            hour = r"[\d一二两兩三四五六七八九十]{1,3}"
            clock = rf"(?:\d\d?[:：]\d\d|{hour}[点點](?:半|[钟鐘整]|{hour}分|[一三]刻)?+)"
            pattern = rf"(?P<part>凌晨|早上|上午|中午|下午|傍晚|晚上) ?{clock}(?![\d一二三四五十多儿也都])"
        else:
            pattern = (
                r"\bat (?P<hour>\d\d?)(?=:\d\d| ?[ap]m\b)(?::\d\d)?+(?: ?(?P<half>[ap])m\b)?+"
                r"(?![:\w]| (?:in the|at night|[ap]\.m|(?-i:[A-Z]{2})))"
            )
        return self._replace(pattern, text, part_of_day)

    def _days(self, text: str) -> str:
        """Turn days into a part of their month, the month or the year."""
        months: list[str] = self._language.get("fading.months", self._code)

        def period(found: re.Match[str]) -> str | None:
            name, day, year = found["month"], int(found["day"]), found["year"]
            month = (
                int(name) if name.isdecimal() else [m[:3].lower() for m in months].index(name[:3].lower()) + 1
            )
            if not (1 <= month <= 12 and 1 <= day <= 31):
                return None
            when = (
                self._say("month_of_year", month=months[month - 1], year=year) if year else months[month - 1]
            )
            if self._level == _CLEAR:
                return self._say(("early", "mid", "late")[min(2, (day - 1) // 10)], when=when)
            if self._level >= _IMPRESSION and year:
                when = self._say("year", year=year)
            return self._say("sometime", when=when)

        if self._code == "zh":
            spelled = [
                r"(?<![\d年历曆])(?:(?P<year>\d{4}) ?年 ?)?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号號]"
            ]
            iso = _ISO_DAY
        else:
            month = "(?P<month>" + "|".join(f"{name}|{name[:3]}" for name in months) + r")\b"
            day, year = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>\d{4})\b)?+"
            spelled = [rf"\bon (?:the )?{day} (?:of )?{month}{year}", rf"\bon {month} {day}{year}"]
            iso = rf"\bon {_ISO_DAY}"
        for pattern in (iso, *spelled):
            # A weekday or a clock time that is left needs its day.
            text = self._replace(
                rf"{pattern}(?!,? ?(?:at )?\d| ?[(（]?(?:周|週|星期|那天|当天))", text, period
            )
        return text

    def _amounts(self, text: str) -> str:
        """Round amounts that have a currency or a unit."""

        def rounded(found: re.Match[str]) -> str | None:
            exact = float(found["number"].replace(",", ""))
            if not (found["sign"] or found["unit"]) or (exact <= 12 and exact.is_integer()):
                return None
            rough = float(f"{exact:.1g}")
            if self._level < _HAZY or abs(rough - exact) > exact * 0.12:
                rough = float(f"{exact:.2g}")
            if rough == exact:
                return None
            return self._say("about", amount=f"{found['sign']}{rough:.10g}{found['unit'] or ''}")

        unit = rf"(?P<unit> ?{self._any('units')}(?![A-Za-z]))?+"
        # In English an amount before a noun, as in "the 27 km race", names a thing.
        follows = "" if self._code == "zh" else rf"(?=[.,;)]|$| {self._any('after_amount')}\b)"
        return self._replace(rf"{_AMOUNT}{unit}(?![.,]?\d|[万萬亿億kKmM]){follows}", text, rounded)


def is_faithful(full: str, rewrite: str, language: Language) -> bool:
    """Return whether a model's rewrite only leaves detail out: it keeps the order, the subject and the stance."""
    if len(rewrite) >= len(full) or not can_blur(full, language) or not can_blur(rewrite, language):
        return False
    stances = word_pattern(language, "fading.stances")
    if stances.found_in(full) != stances.found_in(rewrite) or re.search(r"…|\.\.\.|[,，、:：]$", rewrite):
        return False
    said, kept = _tokens(full), _tokens(rewrite)
    subject = 2 if has_chinese(full) else 1
    if len(kept) < max(2, len(said) / 4) or kept[:subject] != said[:subject]:
        return False
    if kept[-1] != said[-1] and kept[-1] in language.words("fading.dangling"):
        return False
    vague = {token for word in language.words("fading.vague") for token in _tokens(word)}
    remaining = iter(said)
    return all(token in remaining for token in kept if token not in vague)


def _tokens(text: str) -> list[str]:
    return re.findall(rf"[{HAN}]|[^\W{HAN}]+(?:['.-][^\W{HAN}]+)*", fold(text))
