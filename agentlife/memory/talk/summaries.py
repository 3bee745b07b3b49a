"""A summary for each day and conversation, and the recent ones for a conversation's first block."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import timedelta
from itertools import chain, islice

from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.llm.models import Models
from agentlife.memory.room import Moment, Offer
from agentlife.memory.view import Library
from agentlife.memory.word_patterns import sentences
from agentlife.search.terms import content_terms
from agentlife.store.layout import role
from agentlife.store.local_files import Notebook
from agentlife.store.records import Page, Record
from agentlife.text.ids import derived_id
from agentlife.text.language import Language
from agentlife.text.strings import clip, has_chinese, one_line

_TURNS_READ = 16
_QUOTES = 3
_MODEL_DAYS, _MODEL_TURNS = 7, 3
"""A model is only worth its cost on a recent conversation of some length."""
_RECENT_DAYS, _RECENT_LINES, _TODAY_LINES = 14, 3, 2
_LONGEST = 240


class _Written(Struct):
    summary: str


class Summaries:
    def __init__(self, library: Library, models: Models) -> None:
        self.library, self.models = library, models
        self.store, self.home = library.store, library.home
        self._closed = Notebook(self.store.local / "summarised.json", dict[str, int])
        """The size of each day's log once it was summarised, so that a summary deleted by hand stays so."""

    def due_pages(self) -> list[Page]:
        today, closed = self.home.now().date().isoformat(), self._closed.read()
        return [
            page
            for path, page in self.store.pages.items()
            if (file := role(path)).area == "log"
            and "" < file.day < today
            and page.size > closed.get(_name(path), 0)
        ]

    def plan(self, page: Page) -> list[tuple[Record, list[Record]]]:
        """The summaries that a log lacks, made of quotations, each with the turns of its conversation."""
        day, planned = role(page.path).day, []
        is_old = day < (self.home.now().date() - timedelta(90)).isoformat()
        for (session, project), turns in _conversations(page.records).items():
            name = derived_id("summary", day, session, project)
            is_old_import = is_old and not any(turn.machine for turn in turns)
            if is_old_import or self.store.find(name) or name in self.store.tombstones.dead:
                continue
            said = _said(turns)
            # A summary that quotes the source of a memory is kept out of blocks, so those come last.
            quotes = self._quotes(list(filter(self._is_worth_quoting, said)), _QUOTES)
            if quotes := quotes or self._quotes(self.library.current(said), _QUOTES):
                sources = dict.fromkeys(turn.id for turn, _ in quotes)
                summary = Record(
                    name,
                    "summary",
                    self._quoting(quotes),
                    page.path,
                    day=day,
                    time=turns[-1].time,
                    project=project,
                    session=session,
                ).stamped(sources=sources)
                planned.append((summary, turns))
        return planned

    def write(self, page: Page) -> list[Record]:
        summaries = [self._by_model(summary, turns) or summary for summary, turns in self.plan(page)]
        if summaries:
            with self.home.locked():
                self.store.refresh()
                # Something may have been forgotten while the model wrote.
                kept = [s for s in summaries if self.library.standing(s) != "forgotten"]
                summaries = self.store.add(page.path, kept) if page.path in self.store.pages else []
        return summaries

    def close(self, pages: list[Page]) -> None:
        sizes = {_name(page.path): self.store.pages.get(page.path, page).size for page in pages}
        self._closed.write(self._closed.read() | sizes)

    def _by_model(self, summary: Record, turns: list[Record]) -> Record | None:
        oldest = (self.home.now().date() - timedelta(_MODEL_DAYS)).isoformat()
        if summary.day < oldest or not self.models.available("summary"):
            return None
        shown = [turn for turn in _spread(turns) if self.library.is_volunteered(turn)]
        if sum(turn.speaker != "assistant" for turn in shown) < _MODEL_TURNS:
            return None
        language = self.home.language
        talk = "\n".join(f"{turn.speaker}: {clip(' '.join(sentences(turn.text)), 300)}" for turn in shown)
        answer = self.models.ask_for(
            "summary", language.say("upkeep.ask_summary"), talk, _Written, max_tokens=300
        )
        if answer is None:
            return None
        text = one_line(self.home.mask(answer.summary).text)
        if not _is_grounded(text, talk, language):
            self.models.reject("summary", AgentlifeError("upkeep.ungrounded"))
            return None
        return replace(summary, text=text).stamped(author="model", sources=[turn.id for turn in shown])

    def _is_worth_quoting(self, turn: Record) -> bool:
        """What became a memory or a goal reaches a block in that form."""
        is_goal = any(record.kind == "goal" for record in self.store.citing(turn.id))
        return not is_goal and self.library.is_volunteered(turn)

    def _quotes(self, turns: list[Record], count: int) -> list[tuple[Record, str]]:
        """The sentences that cover most of what was talked about, in the order said."""
        language = self.home.language
        candidates = [
            (turn, sentence, terms)
            for turn in turns
            for sentence in sentences(turn.text)[:3]
            if len(terms := content_terms(sentence, language)) >= 2 and "[masked " not in sentence
        ]
        weights = Counter(term for *_, terms in candidates for term in terms)
        chosen: list[int] = []
        while candidates and len(chosen) < count:
            scores = [sum(weights[t] for t in terms) / (len(terms) + 4) ** 0.5 for *_, terms in candidates]
            terms = candidates[best := scores.index(max(scores))][2]
            if sum(weights[term] > 0 for term in terms) < 2:
                break
            chosen.append(best)
            for term in terms:
                weights[term] = 0
        return [candidates[at][:2] for at in sorted(chosen)]

    def _quoting(self, quotes: list[tuple[Record, str]]) -> str:
        say = self.home.language.say
        texts = (clip(text, 40 if has_chinese(text) else 80) for _, text in quotes)
        return say("upkeep.talked", quotes=" ".join(say("upkeep.quote", text=text) for text in texts))

    def offers(self, moment: Moment) -> list[Offer]:
        today = self.home.now().date()
        days = [(today - timedelta(back)).isoformat() for back in range(_RECENT_DAYS)]
        of_today, *of_earlier = (self._about(day, moment) for day in days)
        latest = (*islice(of_today, _TODAY_LINES), *islice(chain(*of_earlier), _RECENT_LINES))
        return list(filter(None, latest))

    def _about(self, day: str, moment: Moment) -> Iterator[Offer | None]:
        """One line for each of a day's conversations in this project, the latest first. None stands for one that
        the model knows of, so that a catch-up does not reach further back than the first block did."""
        conversations = list(_conversations(self.store.day(day)).items())
        ours = [
            (session, turns) for (session, project), turns in conversations if project == moment.place.project
        ]
        for session, turns in reversed(ours[-4:]):
            name = derived_id("summary", day, session, moment.place.project)
            is_this_one = session and session == moment.session and not moment.opening
            if is_this_one or name in moment.sent or any(turn.id in moment.sent for turn in turns):
                yield None
                continue
            inputs = self.store.revision, self.store.edits.pending, self.home.now().date()
            known: dict[object, Offer | None] = self.library.derived("recent talk", dict, inputs)
            summary = self.library.get(name)
            if (state := (name, len(turns), summary is None)) not in known:
                known[state] = self._line(day, summary, turns)
            if offer := known[state]:
                yield offer

    def _line(self, day: str, summary: Record | None, turns: list[Record]) -> Offer | None:
        """The summary if all of it may be told, or else one quotation."""
        sources = filter(None, map(self.library.get, summary.sources)) if summary else ()
        is_told = self.library.is_volunteered if summary and summary.author else self._is_worth_quoting
        if summary and all(map(is_told, (summary, *sources))):
            key, text = summary.id, summary.text
        elif quotes := self._quotes(list(filter(self._is_worth_quoting, _said(turns))), 1):
            key, text = quotes[0][0].id, self._quoting(quotes)
        else:
            return None
        return Offer(key, "recent", f"{day[5:]} {clip(text, _LONGEST)}", "upkeep.why_recent")


def _name(path: str) -> str:
    return path.removeprefix("archive/")


def _conversations(log: list[Record]) -> dict[tuple[str, str], list[Record]]:
    found: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in log:
        if record.kind == "turn":
            found[record.session, record.project].append(record)
    return found


def _said(turns: list[Record]) -> list[Record]:
    return _spread([turn for turn in turns if turn.speaker != "assistant"])


def _spread(turns: list[Record]) -> list[Record]:
    if len(turns) <= _TURNS_READ:
        return turns
    return [turns[at * (len(turns) - 1) // (_TURNS_READ - 1)] for at in range(_TURNS_READ)]


def _is_grounded(summary: str, talk: str, language: Language) -> bool:
    """Short, with no figure of its own, and in good part the conversation's words."""
    terms = content_terms(summary, language)
    shared = terms & content_terms(talk, language)
    is_exact = set(re.findall(r"\d+", summary)) <= set(re.findall(r"\d+", talk))
    return len(summary) <= 2 * _LONGEST and is_exact and len(shared) >= max(2, len(terms) / 4)
