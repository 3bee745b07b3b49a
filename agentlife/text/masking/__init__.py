"""Taking secrets out of text."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from msgspec import Struct

from agentlife.text.masking import places, shapes
from agentlife.text.masking.labels import labelled
from agentlife.text.masking.numbers import numbers
from agentlife.text.masking.patterns import Span, pattern

# Substring tests are several times quicker than patterns, and most lines pass none of them.
_LABEL_HINTS = (
    "pass", "pw", "psw", "psk", "secret", "token", "key", "auth", "cred", "salt", "code", "cv", "otp",
    "phrase", "mnemonic", "=",
)  # fmt: skip
# Only `suspects` needs these: `places` has tests of its own.
_PLACE_HINTS = ("bearer", "cookie", "sess", "identified", "login", "echo ", "net user", "rabbitmq", " -", "(")
_CHINESE_HINT = "[码碼钥鑰]|密匙|账密|口令|令牌|助[记記]"
_RUNS = bytes(ord("a" if chr(code).isalnum() or chr(code) in "_+/-" else " ") for code in range(128)).ljust(
    256
)
_DIGITS = bytes(ord("0" if chr(code).isdigit() else " ") for code in range(128)).ljust(256)
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
# Full-width letters and digits, a BOM, and İ, whose longer lower case would shift every position after it.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}
_PLAIN |= {0xFEFF: ord(" "), ord("İ"): ord("I")}
_DATE = r"(?<![\d-])(?:19|20)\d\d-[01]\d-[0-3]\d(?![\d-])"


class Masked(Struct, frozen=True):
    text: str
    kinds: list[str] = []
    """Of password, token, key, card, id and phone: those found. `masking.kinds.<kind>` names each."""


def mask(text: str, *, keep_phones: bool = False) -> Masked:
    """Replace each secret with `[masked <kind>]`. Masking again changes nothing."""
    kinds: dict[str, None] = {}
    # Taking one secret out can bring a label next to another.
    for _ in range(4):
        if not (spans := list(_spans(text))):
            break
        pieces, position = [], 0
        for start, end, kind in sorted(spans, key=lambda span: (span[0], -span[1])):
            if (kind == "phone" and keep_phones) or text.endswith("[masked ", 0, start):
                continue
            if start >= position:
                pieces += [text[position:start], f"[masked {kind}]"]
                kinds[kind] = None
            position = max(position, end)
        if not pieces:
            break
        text = "".join(pieces) + text[position:]
    return Masked(text, list(kinds))


def suspects(texts: Sequence[str]) -> list[int]:
    """The positions of those that may hold a secret: the first tests of `_spans`, on a whole file at once."""
    whole = "\n".join(texts)
    data = whole.encode("ascii", "replace")
    lower = data.lower()
    starts = [found.start() for found in pattern("[码碼钥鑰密令助０-９]").finditer(whole)]
    hints = [(lower, hint.encode()) for hint in (*_LABEL_HINTS, *_PLACE_HINTS, "pin", "private", *"@:/")]
    for view, hint in (*hints, (data.translate(_RUNS), b"a" * 15)):
        at = view.find(hint)
        while at >= 0:
            starts.append(at)
            at = view.find(hint, at + len(hint))
    zeros = data.translate(_ZEROS).decode()
    starts += [found.start() for found in pattern(r"0(?:[ ().-]*+0){5}").finditer(zeros)]
    ends = list(accumulate(len(text) + 1 for text in texts))
    return sorted({bisect_right(ends, at) for at in starts})


def _spans(text: str) -> Iterator[Span]:
    is_ascii = text.isascii()
    if not is_ascii and pattern("[０-９İ\ufeff]").search(text):
        text = text.translate(_PLAIN)
    if "> " in text:  # A quoted paste keeps its layout.
        text = pattern("(?m)^> ").sub("  ", text)
    lower, data = text.lower(), text.encode("ascii", "replace")
    if "PRIVATE" in text or "Private-Lines" in text:
        yield from shapes.private_keys(text)
    runs = data.translate(_RUNS)
    has_latin = b"aa" in runs
    if has_latin:
        yield from places.placed(text, lower)
    if b"a" * 15 in runs:
        yield from shapes.tokens(text)
    if (
        (has_latin and any(map(lower.__contains__, _LABEL_HINTS)))
        or ("pin" in lower and pattern("(?<![a-z])pin").search(lower))
        or (not is_ascii and pattern(_CHINESE_HINT).search(text))
    ):
        yield from labelled(text, lower)
    if _has_six_digits(data) and _has_six_digits(pattern(_DATE).sub("x", text).encode("ascii", "replace")):
        yield from numbers(text)


def _has_six_digits(data: bytes) -> bool:
    return b"000000" in data.translate(_DIGITS, b" ().-")
