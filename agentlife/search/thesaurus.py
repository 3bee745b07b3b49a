"""Everyday kinds and their members, from the language data: a question about pets is also about cats."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache

import numpy as np

from agentlife.search.rows.arrays import Array
from agentlife.search.rows.tokens import Tokenizer
from agentlife.text.language import CODES, Language

_WORD = re.compile(r"\w+")
_NUMBERS_IN_DATES = [f"{number:0{width}}" for number in (*range(32), *range(2000, 2100)) for width in (1, 2)]


class Thesaurus:
    """The `search.kinds` tables of every language, as codes of terms."""

    def __init__(self, language: Language) -> None:
        tokenizer = Tokenizer(language)
        members: dict[str, set[int]] = defaultdict(set)
        groups: dict[int, list[str]] = defaultdict(list)
        # Entries that begin with the same word are one group, whatever their language.
        for code in CODES:
            for names, words in language.get("search.kinds", code).items():
                group = names.partition(" ")[0]
                members[group].update(map(tokenizer.code, _WORD.findall(str(words))))
                for name in _WORD.findall(names):
                    groups[tokenizer.code(name)].append(group)
        self.members: dict[int, Array] = {
            name: np.array(
                sorted({code for group in its_groups for code in members[group]} - {name}), np.int64
            )
            for name, its_groups in groups.items()
        }
        """The codes of each kind's members, by the code of the kind."""
        general = map(tokenizer.code, (*tokenizer.words.listed, *_NUMBERS_IN_DATES))
        self.general = np.array(sorted({*groups, *general}), np.int64)
        """The codes of words that name nothing in particular."""


thesaurus_of = lru_cache(maxsize=4)(Thesaurus)
