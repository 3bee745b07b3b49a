"""Comparing and shortening text in either language."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from functools import cache

HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""The Chinese characters, for use inside a regular expression's brackets."""
_WORD_OR_SIGN = re.compile(
    r"""
      [\w+#]+ (?: (?<=\d)[.,:/-]\d+ | \.\d+ )*      # A word or a number: c++, 3.11, 10:30
    | (?<![a-z0-9]) [-.]+ (?=[\w$€£¥])              # What starts -5, --force or .env
    | !=
    | (?<!\S) ['"] (?!\S)                           # A quotation mark that stands alone
    | [^\w\s.,;:!?'"`()\[\]“”‘’。、《》「」…—–-]    # Any sign that is not punctuation
    """,
    re.VERBOSE,
)
_TAG = re.compile(r"[<＜](?=\s*/?\s*(?:memory|system))", re.IGNORECASE)


@cache
def _chinese_run() -> re.Pattern[str]:
    """Return the pattern of a run of Chinese. So wide a class takes milliseconds to compile."""
    return re.compile(f"([{HAN}]+)")


def has_chinese(text: str) -> bool:
    return not text.isascii() and _chinese_run().search(text) is not None


def split_scripts(text: str) -> list[str]:
    """Split a text into other text and runs of Chinese, in turn.

    The list begins and ends with other text, which may be empty.
    """
    return [text] if text.isascii() else _chinese_run().split(text)


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc  # noqa: PLC0415 (slow to load, and English never needs it)

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


def simplified(text: str) -> str:
    """Return the text with traditional Chinese characters as simplified ones."""
    return _simplifier()(text) if has_chinese(text) else text


def fold(text: str) -> str:
    """Return the form in which texts are compared: no letter case, full width or traditional characters."""
    return text.lower() if text.isascii() else simplified(unicodedata.normalize("NFKC", text).casefold())


def words_and_signs(text: str) -> list[str]:
    """Split text for comparing. Punctuation goes, but not a minus, a currency, an operator or a number's parts."""
    return _WORD_OR_SIGN.findall(text)


def well_formed(text: str) -> str:
    """Replace lone surrogates. JavaScript can cut an emoji in half, and UTF-8 cannot hold half of one."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def one_line(text: str) -> str:
    return " ".join(text.split())


def without_tags(text: str) -> str:
    """Defuse the tags by which text could close a block of memory, or pose as the host."""
    return _TAG.sub("‹", text)


def clip(text: str, length: int) -> str:
    """Return the text as one line of at most this length, for display."""
    line = one_line(text)
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"
