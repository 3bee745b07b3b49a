"""The migration of release 0.2.0's tombstones, which hid passages by comparing words at every read.

The comparison runs once for each such tombstone, so that its result can be written down as ids. It must go on
giving that release's answers: do not improve it.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cache, lru_cache
from typing import Literal

from agentlife.memory.claims import parse_field
from agentlife.memory.forget.decisions import with_derived
from agentlife.memory.forget.facts import TALK
from agentlife.memory.forget.proposals import unindexed
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.memory.view import MemoryView
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import everyday_terms, unusual_terms, word_pattern
from agentlife.store.records import BOOKKEEPING, Record
from agentlife.store.tombstones import FORGOTTEN, UPGRADE, subject_of
from agentlife.text.language import Language
from agentlife.text.strings import fold, has_chinese, split_scripts

_SENTENCE_END = re.compile(r"(?<=[。！？；\n])|(?<=\w\w[.!?;])\s")
_NAME_OR_CODE = re.compile(
    r"(?<=[a-z,:] )[A-Z][A-Za-z]{3,}(?: [A-Z][a-z]+)*|(?<![\d-])(?!(?:19|20)\d\d\D)[A-Za-z]*\d{4,}"
)
_MOST_USES = 8
_MOST_USES_IF_OWNED = 20
_MOST_WORD_CLUES = 40


@dataclass(frozen=True)
class _Clue:
    """A part of a memory by which other talk could give it away."""

    part: Literal["subject", "someone", "word"]
    text: str
    terms: frozenset[str]
    predicate: frozenset[str] = frozenset()
    """The terms that say something of it: "plays" of "oboe"."""
    relations: tuple[str, ...] = ()

    def is_among(self, terms: frozenset[str]) -> bool:
        """Return whether these terms hold enough of the clue: all of a single word, or else most of it."""
        needed = len(_units(self.terms)) * (1 if self.part == "word" else 0.6)
        return len(_units(self.terms & terms)) >= needed


def upgrade_entries(view: MemoryView, old: list[Record]) -> list[Record]:
    """Make an entry for each old one, with the ids of all that its words hid. Any machine makes the same."""
    hidden: dict[str, list[Record]] = defaultdict(list)
    for entry, passage in _hidden_by_words(view, old):
        hidden[entry.id].append(passage)
    return [
        view.store.tombstones.entry(
            FORGOTTEN,
            sorted(record.id for record in with_derived(view, hidden[entry.id])),
            entry.at or view.home.now(),
            chosen_by=UPGRADE,
            with_subject=subject_of(entry),
            upgraded_entry=entry.id,
        )
        for entry in old
    ]


def _hidden_by_words(view: MemoryView, entries: list[Record]) -> Iterator[tuple[Record, Record]]:
    """Yield each tombstone entry with each passage that it hid."""
    language, store = view.home.language, view.store
    by_term: dict[str, list[tuple[Record, Record, _Clue]]] = defaultdict(list)
    for entry in entries:
        for memory in store.find(entry.hides[0]):
            if memory.is_memory and not view.was_said_anew(memory):
                for clue in _clues(memory, language):
                    for term in () if clue.part == "word" and entry.words_were_common else clue.terms:
                        by_term[term].append((entry, memory, clue))

    @cache
    def uses(word: str, last_day: str) -> float:
        """Return how many turns had the word by that day.

        One that a current memory has counts as infinitely common.
        """
        having = [r for r in view.index.having(word) if _terms(word, language) <= _terms(r.text, language)]
        is_common = any(r.is_memory and view.status(r) == "current" for r in having)
        return float("inf") if is_common else sum(r.kind == "turn" and r.day <= last_day for r in having)

    records = [record for page in store.pages.values() for record in page.records] + unindexed(view)
    for passage in (r for r in records if not (r.is_memory or r.archive_part or r.kind in BOOKKEEPING)):
        terms = _all_terms(passage.text, language)
        candidates = {
            (id(memory), clue): (entry, memory, clue)
            for term in terms & by_term.keys()
            for entry, memory, clue in by_term[term]
        }
        for entry, memory, clue in candidates.values():
            for text in _stretches(passage, memory, language) if clue.is_among(terms) else ():
                stretch = _Stretch(text, passage, clue, memory, entry, view)
                if clue.is_among(_all_terms(text, language)) and stretch.gives_it_away():
                    most = _MOST_USES_IF_OWNED if stretch.is_owned() else _MOST_USES
                    if clue.part != "word" or (stretch.is_in_time() and uses(clue.text, entry.day) <= most):
                        yield entry, passage


@lru_cache(maxsize=4096)
def _terms(text: str, language: Language) -> frozenset[str]:
    return frozenset(content_terms(text, language))


def _all_terms(text: str, language: Language) -> frozenset[str]:
    """Return a text's terms, and each of its characters that is not ASCII."""
    return _terms(text, language) | {character for character in fold(text) if not character.isascii()}


def _units(terms: Iterable[str]) -> set[str]:
    """Return the terms with each Chinese one split into its characters."""
    return {unit for term in terms for unit in (term if has_chinese(term) else [term])}


def _clues(memory: Record, language: Language) -> list[_Clue]:
    """Return a memory's subject, the values and names in it, and its unusual words."""
    text, verbs = memory.text, word_pattern(language, "forgetting.general_words")
    general, stated = verbs.found_in(text), parse_field(memory.claims)
    predicate = _terms(" ".join(general), language)
    if not (subject := _terms(verbs.without(text), language) - predicate):
        return [_Clue("subject", text, predicate)]
    relations = tuple(
        name
        for name in language.get("old_filter.relations")
        if any(claim.family == name for claim in stated)
        or not set(general).isdisjoint(language.words(f"old_filter.relations.{name}.verbs"))
    )
    found = [_Clue("subject", text, subject, predicate, relations)]
    names = [name for name in _NAME_OR_CODE.findall(text) if unusual_terms(_terms(name, language), language)]
    parts = dict.fromkeys(names, "") | {claim.value.partition(" (")[0]: claim.family for claim in stated}
    for value, family in parts.items():
        if terms := _terms(value, language):
            is_someone = family in ("person", "pet") and any(" (" in claim.value for claim in stated)
            others = (subject if is_someone else subject | predicate) - terms
            found.append(_Clue("someone" if is_someone else "subject", value, terms, others, relations))
    words = list(_unusual_words(verbs.without(text), language))
    covered = {clue.terms for clue in found}
    if len(words) > _MOST_WORD_CLUES:
        return found
    return found + [replace(word, relations=relations) for word in words if word.terms not in covered]


def _unusual_words(text: str, language: Language) -> Iterator[_Clue]:
    everyday = everyday_terms(language)
    for at, part in enumerate(split_scripts(text)):
        pairs = [part[start : start + 2] for start in range(len(part) - 1)] if at % 2 else []
        words = [pair for n, pair in enumerate(pairs) if everyday.isdisjoint(pairs[max(0, n - 1) : n + 2])]
        for word in dict.fromkeys(words + re.findall("[a-z]{4,}", part)):
            if terms := unusual_terms(_terms(word, language), language):
                yield _Clue("word", word, terms)


def _stretches(passage: Record, memory: Record, language: Language) -> Iterable[str]:
    """Return a passage's runs of as many sentences as the memory has.

    A word alone goes with the sentence after it.
    """
    sentences, start = [], ""
    for part in filter(None, map(str.strip, _SENTENCE_END.split(passage.text))):
        if not start and len(_units(_terms(part, language))) <= (1 if part.isascii() else 3):
            start = f"{part} "
        else:
            sentences.append(start + part)
            start = ""
    sentences += [start.strip()] if start else []
    length = len(list(filter(None, _SENTENCE_END.split(memory.text))))
    return dict.fromkeys(
        " ".join(sentences[at : at + length]) for at in range(max(1, len(sentences) - length + 1))
    )


class _Stretch:
    """A stretch of a passage that holds a clue."""

    def __init__(
        self, text: str, passage: Record, clue: _Clue, memory: Record, entry: Record, view: MemoryView
    ) -> None:
        self.text, self.passage, self.clue, self.memory, self.entry = text, passage, clue, memory, entry
        self.view, self.language = view, view.home.language
        self.terms = _terms(text, self.language)
        self.is_at_work = passage.project not in ("", memory.project)
        self.is_persons = passage.typed or (passage.kind == "turn" and passage.speaker != "assistant")

    def gives_it_away(self) -> bool:
        """Return whether release 0.2.0 took this stretch to reveal the memory."""
        if self.memory.project and self.is_at_work:
            return False
        if self.memory.author == TALK:
            return self.clue.text == self.memory.text
        if self.clue.part == "someone":
            return self._names_them()
        if self.clue.part == "subject" and self._says_it():
            return not self._is_of_another()
        if self.entry.words_were_common:
            return False
        return self.is_owned() if self.is_at_work else self._alludes()

    def is_in_time(self) -> bool:
        """Return whether the passage dates from between the memory and a week after it was forgotten."""
        last_day = str(date.fromisoformat(self.entry.day or "9000-01-01") + timedelta(7))
        return not self.passage.day or self.memory.day <= self.passage.day <= last_day

    def is_owned(self) -> bool:
        """Return whether it speaks of the clue as the user's own."""
        return not self.clue.relations and self._has("owned", self._marked()) and self._is_of_user()

    def _alludes(self) -> bool:
        """Return whether it hints at the memory without stating it."""
        clue, had = self.clue, self.clue.terms & self.terms or self.clue.terms
        if all(len(term) < 4 and term.isdecimal() for term in had):
            return False
        if had != clue.terms and not unusual_terms(had, self.language):
            return False
        is_secret, is_personal = (
            not clue.relations and bool(unusual_terms(had, self.language)),
            self._is_of_user(),
        )
        if clue.part == "subject" and is_secret and self.is_owned():
            return True
        is_earlier = self.passage.day < self.memory.day
        if not (self.is_in_time() or (self.is_persons and (is_earlier or (is_secret and is_personal)))):
            return False
        if self.is_persons and not is_personal:
            is_long = sum(map(has_chinese, _units(had))) >= 3
            is_question = self.text.endswith(("?", "？")) or self._has("asking", self.text)
            return (is_secret or (is_long and not self._is_of_another())) and not is_question
        return is_personal or not self._is_prompted()

    def _names_them(self) -> bool:
        """Return whether it uses the clue as the name of a person or pet, not as a word of code."""
        name = self.clue.text.split()[0]
        as_name = rf"(?<![A-Za-z_`.]){re.escape(name[0].upper() + name[1:])}(?![A-Za-z_`(])"
        if self.clue.predicate & self.terms or not name.isascii() or re.search(as_name, self.text):
            return True
        return self.text.islower() and not self.is_at_work

    def _says_it(self) -> bool:
        """Return whether it states what the memory says of the clue."""
        clue, language = self.clue, self.language
        had = clue.terms & _all_terms(self.text, language)
        if self.terms <= _terms(self.memory.text, language) and had == clue.terms and not self._is_prompted():
            return True
        words = sum(1 if unit.isascii() else 0.5 for unit in _units(had))
        if words >= 3 and (had == clue.terms or unusual_terms(had, language)):
            return True
        if clue.relations:
            return any(self._has(f"relations.{name}.cues", self._marked()) for name in clue.relations)
        return bool(clue.predicate & self.terms)

    def _marked(self) -> str:
        """Return the text with `_` in place of the subject."""
        shared = _units(self.clue.terms)

        def mark(found: re.Match[str]) -> str:
            return "_" if found[0] in shared or shared & _terms(found[0], self.language) else found[0]

        marked = re.sub(r"[0-9a-zà-ӿ]+|\w", mark, fold(self.text).replace("_", " "))
        return re.sub(r"_(?:[ -]?_)+", "_", marked)

    def _has(self, words: str, text: str) -> bool:
        """Return whether the text has a word of this list, outside any request."""
        plain = word_pattern(self.language, "old_filter.requests").without(text)
        return bool(word_pattern(self.language, f"old_filter.{words}").found_in(plain))

    def _is_of_user(self) -> bool:
        if self.is_persons:
            return self._has("first_person", self.text)
        return (self.passage.kind != "turn" and not self._is_prompted()) or self._has(
            "second_person", self.text
        )

    def _is_of_another(self) -> bool:
        grammar = grammar_for(text := Text(self.text), self.language)
        other = grammar.search("someone_else", text) if self.passage.kind == "turn" else None
        if not other or not other[1] or grammar.finds("others", Text(self.memory.text)):
            return False
        rest = f"{text.plain[: other.start()]} {text.plain[other.end() :]}"
        return not self._has("first_person" if self.is_persons else "second_person", rest)

    def _is_prompted(self) -> bool:
        """Return whether the talk that it follows brought the subject up."""
        sources = map(self.view.get, self.passage.rests_on)
        said = "\n".join(record.text for record in sources if record and record.kind == "turn")
        return not self.clue.terms.isdisjoint(_all_terms(said, self.language))
