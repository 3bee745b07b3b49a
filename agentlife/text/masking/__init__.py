"""Taking secrets out of text.

A secret is known by its shape (`shapes`, `numbers`), by its place in a URL or a command (`places`), or by a label
such as "password" (`labels`).
"""

from __future__ import annotations

from collections.abc import Iterator

from msgspec import Struct

from agentlife.text.masking import places, shapes
from agentlife.text.masking.labels import secrets_by_label
from agentlife.text.masking.numbers import numbers
from agentlife.text.masking.patterns import Secret, pattern

# Substring tests are several times quicker than patterns, and most lines pass none of them.
_LABEL_HINTS = "pass pw psw psk secret token key auth cred salt code cv otp phrase mnemonic =".split()  # noqa: SIM905
_CHINESE_HINT = "[码碼钥鑰]|密匙|账密|口令|令牌|助[记記]"
# Tables for `bytes.translate`: one turns each character that a token may have into "a", the other each digit into "0".
_TOKEN_CHARACTERS = bytes(
    ord("a" if chr(code).isalnum() or chr(code) in "_+/-" else " ") for code in range(256)
)
_DIGITS = bytes(ord("0" if chr(code).isdigit() else " ") for code in range(256))
_SHORTEST_TOKEN = 15
# Full-width letters and digits, a BOM, and İ, whose longer lower case would shift every position after it.
_TO_ASCII = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}
_TO_ASCII |= {0xFEFF: ord(" "), ord("İ"): ord("I")}
_ISO_DATE = r"(?<![\d-])(?:19|20)\d\d-[01]\d-[0-3]\d(?![\d-])"
_MOST_PASSES = 4


class Masked(Struct, frozen=True):
    """A text without its secrets."""

    text: str
    kinds: list[str] = []
    """The kinds found, out of password, token, key, card, id and phone. `masking.kinds.<kind>` names each."""


def mask(text: str, *, keep_phones: bool = False) -> Masked:
    """Replace each secret with `[masked <kind>]`. Masking again changes nothing."""
    kinds: dict[str, None] = {}
    # Taking one secret out can bring a label next to another.
    for _ in range(_MOST_PASSES):
        pieces, position = [], 0
        for start, end, kind in sorted(_secrets(text), key=lambda span: (span[0], -span[1])):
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


def _secrets(text: str) -> Iterator[Secret]:
    """Yield what each finder takes for a secret. A finder is skipped if a quick test rules it out."""
    is_ascii = text.isascii()
    if not is_ascii and pattern("[０-９İ\ufeff]").search(text):
        text = text.translate(_TO_ASCII)
    if "> " in text:  # A quoted paste keeps its layout.
        text = pattern("(?m)^> ").sub("  ", text)
    lower, data = text.lower(), text.encode("ascii", "replace")
    if "PRIVATE" in text or "Private-Lines" in text:
        yield from shapes.private_keys(text)
    runs = data.translate(_TOKEN_CHARACTERS)
    has_latin = b"aa" in runs
    if has_latin:
        yield from places.secrets_by_place(text, lower)
    if b"a" * _SHORTEST_TOKEN in runs:
        yield from shapes.tokens(text)
    if (
        (has_latin and any(map(lower.__contains__, _LABEL_HINTS)))
        or ("pin" in lower and pattern("(?<![a-z])pin").search(lower))
        or (not is_ascii and pattern(_CHINESE_HINT).search(text))
    ):
        yield from secrets_by_label(text, lower)
    if _has_six_digits(data) and _has_six_digits(
        pattern(_ISO_DATE).sub("x", text).encode("ascii", "replace")
    ):
        yield from numbers(text)


def _has_six_digits(data: bytes) -> bool:
    """Return whether six digits stand in a row, apart from spaces, brackets, dots and hyphens."""
    return b"000000" in data.translate(_DIGITS, b" ().-")
