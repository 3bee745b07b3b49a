"""Whether a sentence plainly states a fact. It needs no model, and says no when in doubt."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

from agentlife.memory import claims
from agentlife.memory.forget.requests import is_request
from agentlife.memory.forget.sentences import split_clauses, split_sentences
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.memory.rules.notes import with_dates
from agentlife.memory.rules.reader import claims_in
from agentlife.memory.rules.written import is_about_user
from agentlife.search.terms import (
    FIRST_PERSON,
    POINTER,
    SECOND_PERSON,
    STOP,
    WORD,
    content_terms,
    word_lists_of,
)
from agentlife.search.word_patterns import unusual_terms, word_pattern
from agentlife.store.markdown.equal_lines import heading_of, without_suffix
from agentlife.store.records import Record
from agentlife.text.ids import text_id
from agentlife.text.language import Language
from agentlife.text.strings import fold, split_scripts

TALK = "talk"
"""The `author` of a line in the trash that stands for forgotten talk."""
EPISODE = "episode"
"""Its `form`, if it quotes that talk instead of naming words to look for."""
_PERSONS = FIRST_PERSON | SECOND_PERSON | POINTER
_ARTICLES = {"a", "an", "the", "的", "了"}
"""The articles, and the Chinese particles that come and go as freely."""
_THE_USER = re.compile(r"(?i)\b(?:the )?user(?:'s)?\b|该?用户")


class _Word(NamedTuple):
    """A word or a Chinese character, as facts are compared."""

    stem: str
    marks: int
    """Flags from `search.terms`, such as `STOP`."""


class Fact:
    """What a forgotten memory says, with tests of whether another text gives it away.

    From the loosest to the strictest, a text may *touch* the fact, *bring it up* or *state* it.
    """

    def __init__(self, memory: Record, language: Language, *, to_erase: bool = False) -> None:
        """Like words are enough to hide a sentence. With `to_erase`, its clause must also end with those words."""
        self.memory, self.language, self._to_erase = memory, language, to_erase
        self.text = _with_heading(memory, language)
        self.claims = claims.claims_of(memory, language) if memory.author != TALK else ()
        # The value of a rule only identifies it, and may be a hash.
        self._values = [claim.value for claim in self.claims if claim.value and claim.family != "rule"]
        self._sentence_count = len(split_sentences(memory.text))

    @cached_property
    def _own_words(self) -> list[_Word]:
        return _words(_THE_USER.sub(" ", self.text), self.language)

    @cached_property
    def _stems(self) -> list[str]:
        """The stems of its words in order, each once, without stop words."""
        return list(dict.fromkeys(word.stem for word in self._own_words if not word.marks & STOP))

    @cached_property
    def values(self) -> list[str]:
        """The values of its claims: "Leeds" of "Lives in Leeds"."""
        return [value.partition(" (")[0] for value in self._values]

    @cached_property
    def terms(self) -> set[str]:
        """Its search terms, without those that only say how it concerns the user."""
        about = word_pattern(self.language, "forgetting.general_words").without(self.text)
        text = " ".join(self._values) or about
        return content_terms(text, self.language) or content_terms(self.text, self.language)

    def is_touched_by(self, text: str) -> bool:
        """Return whether the text has any of its terms, or quotes it.

        Every statement of it passes this quick test.
        """
        return not self.terms.isdisjoint(terms_of(text, self.language)) or self._is_quoted_in(text)

    @cached_property
    def rare_terms(self) -> set[str]:
        """The less usual of its terms, or all of them if none is."""
        return set(unusual_terms(self.terms, self.language)) or self.terms

    def is_brought_up_by(self, text: str) -> bool:
        """Return whether the text has most of the fact's less usual words. That is far from stating it."""
        # A name alone may be anybody's.
        is_someone = any(claim.family in ("person", "pet") for claim in self.claims)
        wanted = self.terms if is_someone else self.rare_terms
        return 2 * len(wanted & terms_of(text, self.language)) > len(wanted)

    def is_repeated_by(self, reply: str, question: str) -> bool:
        """Return whether an agent that knows the fact brings it up unasked.

        A reply that follows the user's question onto the subject does not.
        """
        return self.is_brought_up_by(reply) and not self.is_touched_by(question)

    def is_told_to_user_by(self, reply: str) -> bool:
        """Return whether a sentence has all its terms and speaks to the user, as in "bring your greyhound Pixel"."""
        return any(
            self.terms <= terms_of(sentence, self.language)
            and any(word.marks & SECOND_PERSON for word in _words(sentence, self.language))
            for sentence in split_sentences(reply)
        )

    def is_retold_by(self, memory: Record) -> bool:
        """Return whether a memory, learned from a statement of the fact, has most of its words and no others."""
        other = Fact(memory, self.language)
        ours, theirs = ({claim.key for claim in fact.claims} for fact in (self, other))
        if ours and theirs and ours != theirs:  # To live in a city is not to like it.
            return False
        words = _words(" ".join(other.values) or other.text, self.language)
        stems = {word.stem for word in words if not word.marks & STOP}
        return stems <= set(self._stems) and 2 * len(stems) > len(self._stems)

    def is_title_of(self, record: Record) -> bool:
        """Return whether the title of the note that the record stands in states the fact."""
        return record.kind == "note" and self.is_stated_by(record.context.partition(" > ")[0], record)

    def stated_in(self, record: Record) -> list[int]:
        """Return the numbers of the record's sentences that state it."""
        text = _with_heading(record, self.language)
        if self.memory.form == EPISODE or self._is_about_another(record) or not self.is_touched_by(text):
            return []
        sentences = split_sentences(text)
        found = {at for at, sentence in enumerate(sentences) if self.is_stated_by(sentence, record)}
        for at in range(len(sentences) - self._sentence_count + 1) if self._sentence_count > 1 else ():
            if self._is_quoted_in("".join(sentences[at : at + self._sentence_count])):
                found.update(range(at, at + self._sentence_count))
        return sorted(found)

    def is_stated_by(self, sentence: str, record: Record) -> bool:
        """Return whether a sentence states it. `record` is where the sentence stands, which tells who says it."""
        if not self.is_touched_by(sentence):
            return False
        if text_id(sentence.strip(" \t\n-*>，,")) == text_id(self.text):
            return True
        if self.memory.author == TALK:
            return content_terms(self.text, self.language) <= terms_of(sentence, self.language)
        if record.speaker == "user" and is_request(sentence, self.language):
            return self.terms <= terms_of(sentence, self.language)
        # Another memory was chosen for keeping, so like words are not enough.
        stretches = () if record.is_memory else [*split_clauses(sentence), sentence]
        wordings = {wording for text in stretches for wording in (text, self._with_dates(text, record))}
        return any(self._has_its_wording(text, record) for text in wordings) or self._has_its_claims(
            sentence, record
        )

    def _with_dates(self, sentence: str, record: Record) -> str:
        """Return the sentence with its dates spelled out, since a memory has a date where the talk had "last year"."""
        if not (record.at and any(map(str.isdigit, self.text))):
            return sentence
        said = Text(sentence)
        return with_dates(said, grammar_for(said, self.language), record.at)[0].raw

    def _is_quoted_in(self, text: str) -> bool:
        return " ".join(fold(self.text).split()).rstrip(".。") in " ".join(fold(text).split())

    def _is_about_another(self, record: Record) -> bool:
        """Return whether the record belongs to another project, or is a memory under another heading."""
        ours = self.memory
        if ours.project and record.project not in ("", ours.project):
            return True
        if not record.is_memory:
            return False
        headings = {heading_of(line).casefold() for line in (ours, record)}
        is_told_apart = ours.key != record.key and without_suffix(ours.key) == without_suffix(record.key)
        return is_told_apart or len(headings - {""}) > 1

    def _has_its_wording(self, text: str, record: Record) -> bool:
        """Return whether a text has all the fact's words close together, and asserts them of the user or of nobody."""
        words = _words(_THE_USER.sub(" ", text), self.language)
        ours = [at for at, word in enumerate(words) if word.stem in self._stems]
        stems = list(dict.fromkeys(words[at].stem for at in ours))
        # Two words may swap, as in "peanut allergy". With more, the order tells who owes whom.
        is_in_order = stems == self._stems
        has_all = is_in_order or (len(stems) == 2 and stems[::-1] == self._stems)
        if len(stems) < 2 or not has_all or not self._is_asserted(text):
            return False
        others = [
            at for at, w in enumerate(words) if not (w.marks & (STOP | _PERSONS) or w.stem in self._stems)
        ]
        first, last = ours[0], ours[-1]
        is_linked_alike = _linking_words(self._own_words, stems) <= _linking_words(words, stems)
        if is_in_order and (last + 1 in others or not is_linked_alike):
            return False  # "Lives in Leeds" is neither "live in Leeds Castle" nor "live for Leeds".
        if self._to_erase and max(others, default=0) > first and (is_in_order or not self.claims):
            return False  # The clause goes on, and so says more than the fact.
        person = max((at for at in range(first) if words[at].marks & _PERSONS), default=None)
        most_others = len(self._stems) // 4
        if person is None:
            return len(others) <= most_others
        speaks_of_user = {
            "user": FIRST_PERSON,
            "assistant": SECOND_PERSON,
            "": FIRST_PERSON if record.typed else 0,
        }
        if not words[person].marks & speaks_of_user.get(record.speaker, 0):
            return False
        follows_person = not any(person < at < first for at in others)
        return follows_person and sum(first < at < last for at in others) <= most_others

    def _is_asserted(self, text: str) -> bool:
        """Return whether the text is no question, and is negated or supposed only if the fact is too."""
        said, fact = Text(text.strip(" \n.。!！,，")), Text(self.text)
        grammar = grammar_for(said, self.language)
        if said.plain.endswith("?") or grammar.finds("question", said):
            return False
        return all(grammar.finds(name, said) == grammar.finds(name, fact) for name in ("negation", "unreal"))

    def _has_its_claims(self, sentence: str, record: Record) -> bool:
        """Return whether the learning rules draw all the fact's claims from the sentence."""
        if record.is_memory:
            found = claims.claims_of(record, self.language) if sentence == record.text else ()
        elif record.speaker == "user" and record.at and self.claims:
            found = tuple(claims_in(sentence, record.at, self.language, at_work=bool(record.project)))
        else:
            return False
        ours, theirs = (
            {(c.key, c.holds, claims.gist(c, self.language)) for c in side} for side in (self.claims, found)
        )
        return bool(ours) and ours <= theirs


@lru_cache(maxsize=4096)
def terms_of(text: str, language: Language) -> frozenset[str]:
    """Return a text's search terms and each Chinese character, since a word of one character has no pair."""
    return frozenset(content_terms(text, language)).union(*split_scripts(fold(text))[1::2])


def _with_heading(record: Record, language: Language) -> str:
    """Return a record's text after its heading, unless that is about the user: a line under "Mum" is about her."""
    heading = heading_of(record) if record.is_memory else ""
    return (
        record.text if is_about_user(heading, language) else f"{heading.rpartition(' > ')[2]} {record.text}"
    )


def _linking_words(words: list[_Word], stems: list[str]) -> set[str]:
    """Return the small words that stand between those with these stems."""
    places = [at for at, word in enumerate(words) if word.stem in stems] or [0]
    between = words[places[0] : places[-1]]
    return {word.stem for word in between if word.marks & STOP and not word.marks & _PERSONS} - _ARTICLES


def _words(text: str, language: Language) -> list[_Word]:
    """Return the words and the Chinese characters of a text, in order."""
    lists, found = word_lists_of(language), list[_Word]()
    for at, part in enumerate(split_scripts(fold(text).replace("’", "'"))):
        if at % 2:  # A run of Chinese.
            found += [_Word(character, lists.listed.get(character, 0)) for character in part]
        else:
            # The stemmer leaves "allergy" an i that "allergic" has lost.
            found += [
                _Word(stem.removesuffix("i") or stem, marks)
                for _, stem, marks in map(lists.read, WORD.findall(part))
            ]
    return found
