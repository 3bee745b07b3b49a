"""One line for each of the latest conversations, for the start of a new one."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from itertools import chain, islice

from agentlife.memory.talk.quotes import (
    LONGEST_SUMMARY,
    as_summary,
    best_quotes,
    conversations_in,
    is_worth_quoting,
    sample_of_user,
)
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.search.terms import content_terms
from agentlife.store.cache.derived import cached_apart_from_log
from agentlife.store.records import Record
from agentlife.text.ids import derived_id
from agentlife.text.strings import clip

_DAYS, _EARLIER_LINES, _TODAY_LINES = 14, 3, 2
_CONVERSATIONS_A_DAY = 4
_RETOLD_SHARE = 0.3


def recent_talk_lines(view: MemoryView, turn: TurnContext, *, may_quote: bool) -> list[PromptLine]:
    """Return the lines. With `may_quote`, a conversation that no model has read is told by a quotation."""
    today = view.home.now().date()
    days = [(today - timedelta(back)).isoformat() for back in range(_DAYS)]
    of_today, *of_earlier = (_lines_of_day(view, day, turn, may_quote) for day in days)
    latest = (*islice(of_today, _TODAY_LINES), *islice(chain(*of_earlier), _EARLIER_LINES))
    return list(filter(None, latest))


def _lines_of_day(
    view: MemoryView, day: str, now: TurnContext, may_quote: bool
) -> Iterator[PromptLine | None]:
    """Yield a line for each of a day's conversations in this project, the latest first.

    None stands for one that the model knows of, so that a catch-up reaches no further back than the first block did.
    """
    conversations = conversations_in(view.store.day(day)).items()
    ours = [(session, turns) for (session, project), turns in conversations if project == now.place.project]
    for session, turns in reversed(ours[-_CONVERSATIONS_A_DAY:]):
        name = derived_id("summary", day, session, now.place.project)
        by_model = _latest_by_model(view, day, session, now.place.project)
        is_this_one = session and session == now.session and not now.opening
        if is_this_one or any(key in now.sent for key in (name, *(r.id for r in (*by_model, *turns)))):
            yield None
            continue
        if by_model or not may_quote or turns[0].id in view.read_on(day):
            yield from (_as_line(r.id, day, r.text) for r in by_model if _is_worth_telling(view, r))
            continue
        known, summary = _known_lines(view, view.home.now().date()), view.get(name)
        if (state := (name, len(turns), summary is None)) not in known:
            known[state] = _line(view, day, summary, turns)
        if line := known[state]:
            yield line


def _latest_by_model(view: MemoryView, day: str, session: str, project: str) -> list[Record]:
    """Return the last summary that a model wrote of a conversation, if there is one."""
    summaries = (r for r in view.store.day(day) if r.kind == "summary" and r.author == "model")
    return [r for r in summaries if (r.session, r.project) == (session, project)][-1:]


def _is_worth_telling(view: MemoryView, summary: Record) -> bool:
    """Return whether a summary still holds, and does not just retell a memory that its conversation gave."""
    if view.status(summary) != "current":
        return False
    language = view.home.language
    told = content_terms(summary.text, language)
    learned = (
        memory for turn in filter(None, map(view.get, summary.sources)) for memory in view.learned_from(turn)
    )
    retold = told & {term for memory in learned for term in content_terms(view.full(memory).text, language)}
    return len(retold) < len(told) * _RETOLD_SHARE


def _as_line(key: str, day: str, text: str) -> PromptLine:
    return PromptLine(key, "recent", f"{day[5:]} {clip(text, LONGEST_SUMMARY)}", "upkeep.why_recent")


@cached_apart_from_log
def _known_lines(view: MemoryView, today: date) -> dict[tuple[str, int, bool], PromptLine | None]:
    """Return the lines made today, by conversation, its number of turns and whether it lacked a summary."""
    return {}


def _line(view: MemoryView, day: str, summary: Record | None, turns: list[Record]) -> PromptLine | None:
    """Return the summary if all of it may be told, or else one quotation."""
    sources = filter(None, map(view.get, summary.sources)) if summary else ()
    is_quotable, language = partial(is_worth_quoting, view), view.home.language
    if summary and all(map(is_quotable, (summary, *sources))):
        key, text = summary.id, summary.text
    elif quotes := best_quotes(list(filter(is_quotable, sample_of_user(turns))), 1, language):
        key, text = quotes[0][0].id, as_summary(quotes, language)
    else:
        return None
    return _as_line(key, day, text)
