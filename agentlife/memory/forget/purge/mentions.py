"""Finding a purged memory's words wherever they still stand, and erasing them there too."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import PurePosixPath

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.forget.decisions import with_derived
from agentlife.memory.forget.facts import EPISODE, TALK, Fact
from agentlife.memory.forget.purge.erase import erase, erase_local_copies, rewrite_passages
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Passage
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import unusual_terms, word_pattern
from agentlife.store import tree
from agentlife.store.home import Home
from agentlife.store.layout import is_private
from agentlife.store.markdown import splice
from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.markdown.lines import STAMP
from agentlife.store.markdown.outline import split_lines
from agentlife.store.markdown.parse import FILE_LIMIT, parse
from agentlife.store.records import Record
from agentlife.store.stamp import KEYS_WITH_WORDS
from agentlife.store.state import BrokenState, update_state
from agentlife.store.tombstones import FORGOTTEN
from agentlife.text.ids import text_id
from agentlife.text.strings import HAN, clip, simplified

_ERASED = "[erased]"
_TOKEN = rf"[{HAN}]+|[^\s{HAN}\"“”「」《》（）()，。；：！？、]+"
_CODE = re.compile(r"(?!\d{4}(?:-\d\d){0,2}$)(?=.*\d)(?:.*[A-Za-z].*|.*\d{4}.*)")
_TEXT_FILES = (".md", ".markdown", ".txt")


def as_passage(home: Home, path: str, line: int, text: str) -> Passage:
    """Return a place's text as it may be shown: masked, and left out if it is in the private diary.

    That diary is shown only to someone who asks for it.
    """
    return Passage(path, line, "…" if line and is_private(path) else home.mask(text).text)


def revealing_words(fact: Fact, given: str) -> list[str]:
    """Return the words that would give the fact away. A purge names them, since this is a guess.

    They are its values or codes, else the words that the user gave for it, else its last unusual word.
    """
    if fact.memory.author == TALK:
        return [] if fact.memory.form == EPISODE else [fact.memory.text]
    general = word_pattern(fact.language, "forgetting.general_words")
    tokens = [token.strip(".,;:!?'`*") for token in re.findall(_TOKEN, fact.memory.text)]
    values = [value for value in fact.values if len(value) > 3 or not value.isdecimal()]
    if words := values + [token for token in tokens if len(token) > 3 and _CODE.fullmatch(token)]:
        return list(dict.fromkeys(words))
    parts = [
        part for token in tokens for part in ([token] if token.isascii() else general.without(token).split())
    ]
    rare = [
        part
        for part in parts
        if unusual_terms(content_terms(general.without(part), fact.language), fact.language)
    ]
    return [given] if given else rare[-1:] or [fact.memory.text.rstrip(".。")]


def _pattern(words: Sequence[str]) -> re.Pattern[str]:
    """Compile a pattern for these whole words in any letter case, also as a stamp spells them."""
    spellings = sorted({form for word in words for form in (word, simplified(word))}, key=len, reverse=True)
    choices = "|".join(r"(?:\s+|%20)".join(map(re.escape, word.split())) for word in spellings)
    return re.compile(
        rf"(?i)(?:(?<![a-z0-9])|(?<=%[0-9a-f]{{2}})|(?![a-z0-9]))(?:{choices})(?:(?![a-z0-9])|(?<![a-z0-9]))"
    )


def find_mentions(home: Home, words: Sequence[str]) -> list[Passage]:
    """Return where the words stand in any file of the home, or in a file's name."""
    if not words:
        return []
    pattern = _pattern(words)
    found = []
    starts = {form.lower().split()[0] for word in words for form in (word, simplified(word))}
    for path, stat in tree.walk(home.root):
        if pattern.search(path):
            found.append(Passage(path, 0, path))
        text = (home.root / path).read_text("utf-8", "replace") if stat.st_size <= FILE_LIMIT else ""
        if any(map(text.lower().__contains__, starts)):
            lines = enumerate(map(_words_of_line, split_lines(text)), 1)
            found += [
                as_passage(home, path, at, _excerpt(hit))
                for at, line in lines
                if (hit := pattern.search(line))
            ]
    return found


def words_in(words: Sequence[str], mentions: Sequence[Passage]) -> list[str]:
    """Return those of the words that one of the mentions holds."""
    return [word for word in words if any(_pattern([word]).search(mention.text) for mention in mentions)]


def _words_of_line(line: str) -> str:
    """Return a line without the ids, times and field names of its stamp."""
    kept = tuple(f"{key}:" for key in KEYS_WITH_WORDS)
    return STAMP.sub(
        lambda stamp: " ".join(f.partition(":")[2] for f in stamp[0].split() if f.startswith(kept)), line
    )


def _excerpt(hit: re.Match[str]) -> str:
    """Return a match with some of the text around it."""
    start = max(0, hit.start() - 60)
    return clip(("…" if start else "") + hit.string[start : hit.end() + 100], 160 + len(hit[0]))


def erase_mentions(view: MemoryView, words: Sequence[str], paths: Sequence[str]) -> None:
    """Put a mark in place of the words in these files of one space, and in their names."""
    store, pattern = view.store, _pattern(words)
    blank = partial(pattern.sub, _ERASED)
    texts = [path for path in paths if path.lower().endswith(_TEXT_FILES)]
    holding = [
        r
        for path in texts
        for r in store.parsed(path)
        if not r.is_memory and not r.archive_part and pattern.search(r.text)
    ]
    _replace_passages(view, [record for record in holding if not is_unstamped(record)], blank)
    for path in texts:
        with suppress(AgentlifeError):  # It is named with the rest that is left.
            store.edit(path, partial(_without_words, path, pattern))
            if pattern.search(path):
                _rename(view, path, pattern.sub("erased", path))
    with suppress(BrokenState):
        update_state(store, lambda state: replace(state, note=blank(state.note)))
    left = store.edits.pending.left
    erase_local_copies(
        view,
        {record_id for record_id, line in left.items() if pattern.search(f"{line.raw} {line.record.path}")},
    )


def _replace_passages(view: MemoryView, passages: list[Record], blank: Callable[[str], str]) -> None:
    """Reword passages under new ids and purge the old ones, so that no other machine brings the words back."""
    store = view.store
    passages = with_derived(view, passages)  # Those name the old ids.
    if successors := rewrite_passages(view, passages, {r.id: blank(r.text) for r in passages}, set()):
        store.add_tombstones([store.tombstones.entry(FORGOTTEN, successors, store.home.now(), purged=True)])
        erase(view, successors)


def _without_words(path: str, pattern: re.Pattern[str], text: str) -> str:
    """Return a file's text with a mark in place of the words, in its stamps too."""

    def blanked(record: Record) -> Record:
        words = pattern.sub(_ERASED, record.text)
        return replace(record, text=words, key=record.key and text_id(words, record.project)).stamped(
            archived_from=pattern.sub("erased", record.archived_from),
            archived_under=pattern.sub(_ERASED, record.archived_under),
            raw_lines=pattern.sub(_ERASED, record.raw_lines),
            claims=pattern.sub(_ERASED, record.claims),
        )

    stamped = [r for r in parse(path, text.encode()).records if r.fields or not is_unstamped(r)]
    pairs = ((record, blanked(record)) for record in stamped)
    changes = [(old, new) for old, new in pairs if (new.text, new.fields) != (old.text, old.fields)]
    page = splice.FileLines(splice.apply(text, changes))
    page.lines = [line if STAMP.search(line) else pattern.sub(_ERASED, line) for line in page.lines]
    return str(page)


def _rename(view: MemoryView, old: str, wanted: str) -> None:
    """Move a file to the wanted path, with a number added if that is taken."""
    store, name = view.store, PurePosixPath(wanted)
    text = (store.data(old) or b"").decode() or "\n"
    paths = (str(name.with_stem(f"{name.stem}_{number}")) if number > 1 else wanted for number in count(1))
    next(path for path in paths if store.create(path, text))
    store.delete(old)
    with suppress(OSError):  # The words may have been a folder's name.
        os.removedirs((store.root / old).parent)
