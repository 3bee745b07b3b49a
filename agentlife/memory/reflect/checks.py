"""What code can check of an operation: its quotation, its names and numbers, and its ids."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from agentlife.memory.reflect.operations import Operation
from agentlife.memory.reflect.request import Request
from agentlife.memory.reflect.stretches import time_of
from agentlife.memory.talk.steps import WORKED
from agentlife.store.records import Record
from agentlife.text.dates import find_dates, read_number
from agentlife.text.language import Language
from agentlife.text.strings import fold, one_line, split_scripts

_LONGEST_TEXT = 600
_CLOSE_ENOUGH = 80
"""How like the real words a quotation must be, from 0 to 100. Models mend spelling and punctuation as they copy."""
_NAME_START = 4
"""So many letters of a name must have been said: "Italian" may come from "italy"."""
_ISO_DATE = re.compile(r"(?<!\d)\d{4}-\d\d(?:-\d\d)?(?!\d)")
_NUMBER_OR_WORD = re.compile(r"\d+|[a-z]+|[零一二两三四五六七八九十]+")
# A word with a capital inside a sentence, or a name in code.
_NAME = re.compile(r"(?<=[^.!?:] )[A-Z]\w+|\w*_\w*")


class Refused(Exception):
    """An operation has failed a check. It costs only itself."""


class Evidence(NamedTuple):
    """What an operation rests on."""

    turns: list[Record]
    """In the order said."""
    quote: str
    """Where the quoted words stand, as `Record.quote` holds it."""


def evidence_for(operation: Operation, request: Request, *, users_own: bool = True) -> Evidence:
    """Find an operation's quotation in the exchanges that it cites, or in any if it cites none."""
    cited = [request.exchanges[n] for n in sorted(set(operation.turns)) if n in request.exchanges]
    searched = cited if operation.turns else request.exchanges.values()
    turns = [turn for exchange in searched for turn in exchange if turn.speaker == "user" or not users_own]
    words = max(re.split(r"…|\.{3}", operation.quote), key=len).strip(" \"'“”[]")
    found = [(*place, turn) for turn in turns if (place := _place_of(words, turn.text))]
    if not found:
        raise Refused
    _, start, end, quoted = max(found, key=lambda place: place[0])
    holding = (exchange for exchange in searched if quoted in exchange)
    sources = [exchange[0] for exchange in (*cited, *holding)] + [quoted]
    return Evidence(_in_order(sources), f"{quoted.id}.{start}.{end}")


def _place_of(words: str, text: str) -> tuple[float, int, int] | None:
    """Return how well a text holds some words, and where they start and end."""
    from rapidfuzz import fuzz  # noqa: PLC0415 (slow to load)

    if sum(map(str.isalnum, words)) < 2 or len(words) * _CLOSE_ENOUGH > len(text) * 100:
        return None
    plain = fold(text) if len(fold(text)) == len(text) else text
    found = fuzz.partial_ratio_alignment(fold(words), plain, score_cutoff=_CLOSE_ENOUGH)
    return (found.score, found.dest_start, found.dest_end) if found else None


def _in_order(turns: Iterable[Record]) -> list[Record]:
    return sorted({turn.id: turn for turn in turns}.values(), key=lambda turn: (time_of(turn), turn.line))


def targets_of(operation: Operation, shown: Mapping[str, Record]) -> list[Record]:
    """Return the records that an operation names. Each must be among those that the model was shown."""
    if not all(name in shown for name in operation.ids):
        raise Refused
    return [shown[name] for name in dict.fromkeys(operation.ids)]


def check_text(text: str, sources: Iterable[Record], request: Request) -> None:
    """Refuse a text that is empty or too long, holds a secret, or has a number that none of its sources has."""
    view, language = request.view, request.view.home.language
    if not 0 < len(text) <= _LONGEST_TEXT or "[masked" in view.home.mask(text).text:
        raise Refused
    said = fold(" ".join(view.full(record).text for record in sources))
    figures = re.findall(r"\d{1,30}", _without_dates(text, request).replace(",", ""))
    if not set(map(int, figures)) <= _numbers_in(said, language):
        raise Refused


def with_checked_text(text: str, evidence: Evidence, replaced: list[Record], request: Request) -> Evidence:
    """Check that a new line invents no number or name, and return its evidence.

    A name in place of "he" may come from a memory that was shown, or from another message, which is then cited too.
    """
    cited = [t for exchange in request.exchanges.values() if exchange[0] in evidence.turns for t in exchange]
    check_text(text, [*cited, *replaced], request)
    known = (f"{record.context} {request.view.full(record).text}" for record in request.memories.values())
    said = fold(" ".join([request.project, "user", *known, *(turn.text for turn in cited)]))
    turns = list(evidence.turns)
    for name in _NAME.findall(" ".join(split_scripts(_without_dates(text, request))[::2])):
        start = fold(name if "_" in name else name[:_NAME_START])
        if start not in said:
            messages = (exchange[0] for exchange in request.exchanges.values())
            if not (naming := next((turn for turn in messages if start in fold(turn.text)), None)):
                raise Refused
            turns.append(naming)
    return Evidence(_in_order(turns), evidence.quote)


def check_command(text: str, evidence: Evidence, request: Request) -> None:
    """Refuse a command that was neither seen to work in the cited exchanges, nor named there in a reply."""
    cited = [r for exchange in request.exchanges.values() if exchange[0] in evidence.turns for r in exchange]
    worked = [
        line for r in cited if r.kind == "action" for line in r.text.splitlines() if line.startswith(WORKED)
    ]
    seen = one_line(" ".join([*worked, *(r.text for r in cited if r.speaker == "assistant")]))
    if not any(command in seen for command in re.findall("`([^`]+)`", text)):
        raise Refused


def _without_dates(text: str, request: Request) -> str:
    """Return a text without its dates and nearby years, which the model is asked to work out by itself."""
    text, then, language = _ISO_DATE.sub("-", text), time_of(request.stretch.last), request.view.home.language
    for span in reversed(find_dates(text, then, language, prefer="future")):
        text = f"{text[: span.start]}-{text[span.end :]}"
    return re.sub(rf"(?<!\d)(?:{then.year - 1}|{then.year}|{then.year + 1})(?!\d)", "-", text)


def _numbers_in(text: str, language: Language) -> set[int | None]:
    """Return the numbers in a folded text, in figures or in words."""
    words = _NUMBER_OR_WORD.findall(f"{text} {text.replace(',', '')}")
    return {int(word[:30]) if word.isdecimal() else read_number(word, language) for word in words}
