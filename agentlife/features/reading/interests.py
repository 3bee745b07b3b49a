"""The interests that the agent reads about, and whose turn it is."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import timedelta
from random import Random

from msgspec import Struct

from agentlife.memory.profile import current_claims
from agentlife.memory.view import MemoryView
from agentlife.prompt.persona import build_persona
from agentlife.search.word_patterns import word_pattern
from agentlife.store.markdown.outline import outline, split_lines
from agentlife.store.records import Place, Record
from agentlife.text.strings import fold, one_line

_REST = timedelta(days=2)
"""How long an interest of weight 1 waits after a search."""
_FAVOURED_WEIGHT, _PICKED_UP_WEIGHT = 2, 0.5
_MOST_PICKED_UP = 5
_LONGEST_NAME, _MOST_WORDS = 40, 4


class Interest(Struct, frozen=True):
    """A field to read about, from the settings, the persona, the user's likes or an earlier search."""

    name: str
    source: str = ""
    """The memory that it came from, if any."""
    weight: float = 1
    is_favourite: bool = True
    """The persona or the user cares about it."""


def ranked_interests(view: MemoryView, searches: list[Record], drive: str, random: Random) -> list[Interest]:
    """Return the interests in the order to try them: those that have rested, drawn by weight, then general ones.

    `searches` are the last month's, and `drive` is the name of the strongest drive.
    """
    home = view.home
    settings = view.home.settings.life.reading
    # Care and the wish to share turn to the user's interests; curiosity and understanding, to its own.
    own, theirs = (1, _FAVOURED_WEIGHT) if drive in ("care", "sharing") else (_FAVOURED_WEIGHT, 1)
    picked_up = [search for search in searches if search.next_interest][-_MOST_PICKED_UP:]
    # Of two with one name, the later counts.
    known = [
        *(
            Interest(search.next_interest, search.source, _PICKED_UP_WEIGHT, is_favourite=False)
            for search in picked_up
        ),
        *(Interest(name, source, theirs) for name, source in _of_user(view)),
        *(Interest(name, weight=own) for name in _of_persona(view)),
        *(Interest(one_line(name), weight=_FAVOURED_WEIGHT) for name in settings.subjects),
    ]
    weights = {fold(one_line(name)): weight for name, weight in settings.weights.items()}
    by_name = {fold(one_line(name)): Interest(one_line(name)) for name in settings.weights}
    by_name |= {fold(interest.name): interest for interest in known}
    drawn = []
    for name, interest in by_name.items():
        if not (factor := weights.get(name, 1)):
            continue
        uses = [
            search.at
            for search in searches
            if search.at and fold(search.within_interest or search.subject) == name
        ]
        if not uses or (home.now() - max(uses)) / _REST * factor >= 1:
            weight = interest.weight * factor * (1 + 1 / (1 + len(uses)))
            drawn.append((random.expovariate(weight), interest))
    general = [name for name in home.language.get("reading.subjects") if fold(name) not in by_name]
    return [
        *(interest for _, interest in sorted(drawn, key=lambda draw: draw[0])),
        *(Interest(name, is_favourite=False) for name in random.sample(general, len(general))),
    ]


def _of_user(view: MemoryView) -> Iterator[tuple[str, str]]:
    """Yield each thing that the user likes, with the id of its memory."""
    for claim, record in current_claims(view, ""):
        if claim.family == "likes" and view.status(record) == "current":
            yield claim.value, record.id


def _of_persona(view: MemoryView) -> Iterator[str]:
    """Yield the items under a heading such as "Interests", and what follows "loves" or "喜欢" elsewhere."""
    language = view.home.language
    headings = word_pattern(language, "reading.interest_headings")
    fond = re.compile(language.pattern("reading.fond_of"), re.IGNORECASE)
    for section in build_persona(view.home, Place()).sections:
        for block in outline(split_lines(section.text)).blocks:
            said = [found[found.lastindex or 0] for found in fond.finditer(block.text)]
            for words in said or ([block.text] if headings.found_in(block.context) else []):
                parts = (
                    part.strip(" .。*_") for part in re.split(r"[,;，、；]| and |(?<=..)和(?=..)", words)
                )
                yield from (
                    part for part in parts if len(part) <= _LONGEST_NAME and len(part.split()) <= _MOST_WORDS
                )
