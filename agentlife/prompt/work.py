"""The lines for work in a project: the fix for an error that has come up before, and where the last talk ended."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import timedelta

from agentlife.memory.reflect.stretches import Exchange, conversations_on, time_of
from agentlife.memory.same_error import attempts_at, earlier_cases
from agentlife.memory.talk.exchange import trace_for
from agentlife.memory.talk.steps import FAILED, WORKED
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import Part, PromptLine, TurnContext
from agentlife.prompt.record_line import record_line
from agentlife.store.records import Record
from agentlife.store.stamp import COMMAND, LESSON
from agentlife.text.strings import clip, one_line

_END_OF_REPLY, _LAST_MESSAGE = 400, 160
_CASES_READ, _MOST_LESSONS = 4, 2
_DAYS_BACK = 30


def fix_lines(view: MemoryView, errors: list[str], project: str, session: str) -> list[PromptLine]:
    """Return what was learned from these error lines before, or else how the talk about them ended."""
    language = view.home.language
    cases = earlier_cases(view, errors, project) if project else []
    talks = [attempts_at(view, case, errors) for case in cases if not case.is_memory][:_CASES_READ]
    learned = [m for attempts in talks for exchange in attempts for m in view.learned_from(exchange[0])]
    latest = filter(None, map(view.successor, [case for case in cases if case.is_memory] + learned))
    if lessons := {m.id: m for m in latest if m.form in (LESSON, COMMAND) or m in cases}:
        chosen = sorted(lessons.values(), key=lambda memory: memory.form != LESSON)[:_MOST_LESSONS]
        return [record_line(memory, "relevant", "prompt.why.same_error", language) for memory in chosen]
    last = next((attempts[-1] for attempts in talks if attempts and attempts[0][0].session != session), None)
    return list(_how_it_ended(view, last)) if last else []


def _how_it_ended(view: MemoryView, exchange: Exchange) -> Iterator[PromptLine]:
    if (reply := exchange[-1]).speaker == "assistant":
        text = view.home.language.say("prompt.same_error", day=reply.day, text=_end_of(reply))
        yield PromptLine(reply.id, "talk", text, "prompt.why.same_error")
    yield from _what_worked(view, exchange, "talk", "prompt.why.same_error")


def _what_worked(view: MemoryView, exchange: Exchange, part: Part, reason: str) -> Iterator[PromptLine]:
    """Yield the command that worked after the last one that failed, if the exchange has one."""
    if (trace := trace_for(view.store, exchange[0])) and f"\n{FAILED}" in trace.text:
        after = trace.text.rpartition(f"\n{FAILED}")[2].splitlines()
        if worked := next((line.removeprefix(WORKED) for line in after if line.startswith(WORKED)), ""):
            text = view.home.language.say("prompt.then_worked", day=trace.day, command=worked)
            yield PromptLine(trace.id, part, text, reason)


def left_off_lines(view: MemoryView, turn: TurnContext) -> list[PromptLine]:
    """Return the end of the project's last conversation, for as long as no model has made a handoff of it."""
    if not (turn.place.project and turn.opening and (exchange := _last_exchange(view, turn))):
        return []
    first, reply = exchange[0], exchange[-1]
    if reply.speaker != "assistant" or reply.id in view.read_on(reply.day):
        return []
    said = clip(first.text, _LAST_MESSAGE) if first is not reply and view.is_volunteered(first) else "…"
    text = view.home.language.say("prompt.left_off", day=reply.day, said=said, text=_end_of(reply))
    reason = "prompt.why.left_off"
    return [PromptLine(reply.id, "handoff", text, reason), *_what_worked(view, exchange, "handoff", reason)]


def _last_exchange(view: MemoryView, turn: TurnContext) -> Exchange | None:
    today = view.home.now().date()
    for back in range(_DAYS_BACK):
        endings = (conversation[-1] for conversation in conversations_on(view, str(today - timedelta(back))))
        if ours := [ending for ending in endings if ending[0].project == turn.place.project]:
            return max(reversed(ours), key=lambda ending: time_of(ending[0]))
    return None


def _end_of(reply: Record) -> str:
    """Return the last words of a reply, where its conclusion is."""
    text = one_line(reply.text)
    return text if len(text) <= _END_OF_REPLY else f"…{text[-_END_OF_REPLY:]}"
