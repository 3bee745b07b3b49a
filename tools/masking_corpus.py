"""Makes pastes that hold generated secrets, and harmless look-alikes, from the forms in `masking_forms.toml`."""

from __future__ import annotations

import base64
import random
import re
import string
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

FORMS = Path(__file__).with_name("masking_forms.toml")
_SLOT = re.compile(r"«(\w+?)(\d*)»")
_ALPHABETS = {
    "alnum": string.ascii_letters + string.digits,
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "letters": string.ascii_letters,
    "url": string.ascii_letters + string.digits + "_-",
}
_WORDS = """winter garden tiger maple orbit velvet harbor pepper falcon lantern meadow copper walnut sunshine dragon
    butterfly thunder cactus marble pigeon woaini xiaoming beijing"""
_PUNCTUATION = "!#$%&()*+,-./:;<=>?@[]^_{|}~"


class Case(NamedTuple):
    group: str
    form: str
    text: str
    values: list[str]


def _password(chance: random.Random, punctuation: str) -> str:
    one, two, three = chance.sample(_WORDS.split(), 3)
    generated = "".join(chance.choices(_ALPHABETS["alnum"] + punctuation, k=chance.randint(10, 24)))
    year, sign = chance.randint(1970, 2030), chance.choice(punctuation)
    return chance.choice(
        [
            generated,
            generated,
            generated,
            "".join(chance.choices(_ALPHABETS["alnum"], k=12)),
            one + two,
            f"{one}{year}",
            f"{one.title()}.{two.title()}{year}",
            f"{one.title()}{sign}{year}",
            f"{one}-{two}-{three}",
            f"{one.title()}{two.title()}!",
            f"{one}_{two}{year % 100}",
            f"{one}.{two}",
            str(chance.randint(10**5, 10**9)),
        ]
    )


def _value(chance: random.Random, shape: str, length: int) -> str:
    if shape in _ALPHABETS:
        return "".join(chance.choices(_ALPHABETS[shape], k=length))
    if shape == "base":
        return base64.b64encode(chance.randbytes(length)).decode()
    if shape == "uuid":
        return "-".join(_value(chance, "hex", size) for size in (8, 4, 4, 4, 12))
    if shape == "token":
        return _value(chance, chance.choice(["hex", "alnum", "url", "base", "uuid"]), chance.randint(20, 48))
    if shape == "phrase" or (shape == "quoted" and chance.random() < 0.2):
        return " ".join(chance.sample(_WORDS.split(), length or 3))
    # `safe` is what needs no quoting in a shell, a query or XML.
    return _password(chance, "@%+-._" if shape == "safe" else _PUNCTUATION)


def cases(section: str, each: int, seed: int = 0, forms: Path = FORMS) -> Iterator[Case]:
    """Yield each form of `secrets`, `issued` or `harmless` this many times, with fresh values in its slots."""
    for group, listed in tomllib.loads(forms.read_text("utf-8")).get(section, {}).items():
        for form in listed:
            chance = random.Random(f"{seed} {form}")
            for _ in range(each):
                values = [_value(chance, shape, int(length or 0)) for shape, length in _SLOT.findall(form)]
                between = _SLOT.split(form)[::3]
                text = "".join(part + value for part, value in zip(between, [*values, ""], strict=True))
                yield Case(group, form, text, values)


def leaks(case: Case, masked: str) -> bool:
    """Say whether any character of a value is left, apart from one last `.,;?`, which may be the sentence's."""
    kept = re.split(r"\[masked \w+]", masked)
    found = re.fullmatch("(?s)" + "(.+)".join(map(re.escape, kept)), case.text)
    hidden = found.groups() if found else ()
    return not all(any(re.sub(r"[.,;?]$", "", value) in part for part in hidden) for value in case.values)
