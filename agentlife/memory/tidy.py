"""Sorting the inbox into `core.md` and topics. Only lines that the engine wrote move."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from functools import cached_property
from itertools import islice

from msgspec import Struct

from agentlife.llm.models import Models
from agentlife.memory.line_checks import anchored_ids, is_unchanged
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Moved
from agentlife.search.query import Query
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import word_pattern
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.copy_names import originals
from agentlife.store.layout import CORE, INBOX, role, topic_path
from agentlife.store.records import Page, Record
from agentlife.text.language import CODES, Language
from agentlife.text.strings import fold

_CORE_CLAIMS = ("name", "allergy", "birthday", "city", "job", "diet")
_CLAIM_TOPICS = {"pet": "pets", "person": "people", "plan": "plans", "age": "about", "hometown": "about"}
_LINES_PER_CALL = 60
_MOST_NEW_TOPICS = 8
_QUICK_TO_READ = 100
"""Up to this many topics are all read. Among more, search chooses."""
_SHARED_WITH_TOPIC = 0.6
"""The share of a line's terms that a topic must have already, for the line to join it."""
_LINES_READ = 50
_HITS_READ = 20
_TOPICS_SHOWN = 60
_LONGEST_NAME = 24


class PlannedMove(Struct):
    """A line of the inbox, and the file that it goes to."""

    record: Record
    path: str


class _Topic:
    """A topic's file, with the terms of its title."""

    def __init__(self, page: Page, language: Language) -> None:
        self.path, self._page, self._language = page.path, page, language
        self.title = content_terms(f"{role(page.path).name} {page.header.get('title', '')}", language)

    @cached_property
    def terms(self) -> set[str]:
        """The terms of its latest lines."""
        return content_terms(
            " ".join(record.text for record in self._page.records[-_LINES_READ:]), self._language
        )


class Tidying:
    """Sorts the inbox of one space."""

    def __init__(self, view: MemoryView, models: Models) -> None:
        self.view, self.models = view, models
        self.store, self.home = view.store, view.home

    @cached_apart_from_log
    def movable(self) -> list[Record]:
        """Return the inbox's lines that the engine wrote, and to which no person has attached anything."""
        ours = [r for r in self.store.records(INBOX) if r.is_memory and not r.is_by_person]
        staying = anchored_ids(self.store, INBOX) if ours else set()
        return self.view.current({r.id: r for r in ours if r.id not in staying}.values())

    def tidy(self, *, dry_run: bool = False) -> list[Moved]:
        """Sort the inbox, and return each line that moved. A dry run goes by the rules alone."""
        moves = self.plan(by_model=not dry_run)
        done = moves if dry_run else self.apply(moves)
        return [Moved(move.record.id, self.home.mask(move.record.text).text, move.path) for move in done]

    def plan(self, *, by_model: bool) -> list[PlannedMove]:
        """Choose a file for each movable line. Nothing is written."""
        if not (lines := self.movable()):
            return []
        topics = [
            _Topic(page, self.home.language)
            for page in self.store.area("topics")
            if "/" in page.path and not page.problems and not any(sure for _, sure in originals(page.path))
        ]
        known = {fold(role(topic.path).name): topic.path for topic in topics}
        moves = [PlannedMove(record, self._by_rule(record, topics, known)) for record in lines]
        if by_model and self.models.available("tidy"):
            self._by_model([move for move in moves if move.path != CORE][:_LINES_PER_CALL], known)
        return moves

    def _by_rule(self, record: Record, topics: list[_Topic], known: dict[str, str]) -> str:
        """Return the file for a line: `core.md`, a topic that it names or resembles, or else a standard topic.

        `known` has the paths of the existing topics by name.
        """
        language, text = self.home.language, self.view.full(record).text
        claim = record.claims.partition("=")[0].partition(".")[0]
        # A faded line would stay vague for ever in core.md.
        if record.stage == "vivid" and (claim in _CORE_CLAIMS or record.kind == "instruction"):
            return CORE
        terms = content_terms(text, language)
        if named := [topic for topic in topics if topic.title and topic.title <= terms]:
            return max(named, key=lambda topic: len(topic.title)).path
        near = max(
            self._likely_topics(text, topics), key=lambda topic: len(topic.terms & terms), default=None
        )
        if (
            near
            and claim not in _CLAIM_TOPICS
            and len(near.terms & terms) >= max(2, len(terms) * _SHARED_WITH_TOPIC)
        ):
            return near.path
        hits = Counter(
            name
            for name in language.get("upkeep.topic_words")
            for _ in word_pattern(language, f"upkeep.topic_words.{name}").found_in(text)
        )
        usual = "tastes" if claim.rstrip("!") in ("likes", "dislikes") else "other"
        subject = _CLAIM_TOPICS.get(claim) or max(hits, key=hits.__getitem__, default=usual)
        names = [language.say(f"upkeep.topics.{subject}", code) for code in (language.code, *CODES)]
        return next((known[name] for name in names if name in known), topic_path(names[0]))

    def _likely_topics(self, text: str, topics: list[_Topic]) -> list[_Topic]:
        """Return the topics that are worth reading for a line.

        Reading one costs about as much as a search, so a few lines are not worth reading many.
        """
        if len(topics) <= _QUICK_TO_READ + len(self.movable()):
            return topics
        query = Query(text, self.home.now(), kinds=frozenset({"memory"}))
        paths = {match.record.path for match in islice(self.view.index.search(query), _HITS_READ)}
        return [topic for topic in topics if topic.path in paths]

    def _by_model(self, moves: list[PlannedMove], known: dict[str, str]) -> None:
        """Let the model change where the moves go, and add the topics that it makes up to `known`.

        It only names topics, so it can neither change a line nor make one last for ever.
        """
        if not moves:
            return
        lines = {str(at): move.record.text for at, move in enumerate(moves, 1)}
        asked = json.dumps({"topics": list(known)[:_TOPICS_SHOWN], "lines": lines}, ensure_ascii=False)
        system = self.home.language.say("upkeep.ask_topics")
        answer = self.models.ask_for("tidy", system, asked, dict[str, str], max_tokens=1000) or {}
        most_topics = len(known) + _MOST_NEW_TOPICS
        for number, move in zip(lines, moves, strict=True):
            name = fold(answer.get(number, "")).strip()
            is_short = len(name) <= _LONGEST_NAME and name.count(" ") < 3
            is_name = is_short and name.replace(" ", "").replace("-", "").isalpha()
            if name not in known and is_name and name not in ("core", "inbox") and len(known) < most_topics:
                known[name] = topic_path(name)
            move.path = known.get(name, move.path)

    def apply(self, moves: list[PlannedMove]) -> list[PlannedMove]:
        """Make the moves, and return those that were made. Each line is written to its new file first.

        A line that someone changed meanwhile stays where it is, as they left it.
        """
        if not moves:
            return []
        with self.home.locked():
            self.store.refresh()
            free = {record.id for record in self.movable()}
            moves = [
                move for move in moves if move.record.id in free and is_unchanged(self.store, move.record)
            ]
            by_path = defaultdict(list)
            for move in moves:
                by_path[move.path].append(move.record.stamped(sorted_by=self.home.machine))
            arrived: dict[str, Record] = {}
            try:
                for path, records in by_path.items():
                    has_sections = "\n##" in f"\n{self.store.read(path) or ''}"
                    # Under a person's last heading, a line could seem to be about something else.
                    heading = self.home.language.say("upkeep.learned") if has_sections else ""
                    title = "" if path == CORE else role(path).name
                    arrived |= {r.id: r for r in self.store.add(path, records, heading=heading, title=title)}
            finally:
                left = {r.id for r in self.store.remove(m.record for m in moves if m.record.id in arrived)}
            self.store.remove(
                copy for record_id, copy in arrived.items() if record_id not in left and not copy.typed
            )
            return [
                PlannedMove(move.record, arrived[move.record.id].path)
                for move in moves
                if move.record.id in left
            ]
