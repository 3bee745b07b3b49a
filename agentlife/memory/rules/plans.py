"""What the user is going to do, and when."""

from __future__ import annotations

from datetime import timedelta

from agentlife.memory.rules.clause import Clause
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Grammar, Text
from agentlife.text.dates import Span

OPEN_PLAN = timedelta(30)
"""How long a plan that names no day is kept in mind."""


def days_in_words(span: Span, grammar: Grammar) -> str:
    """Return a date as a stored line gives it: a day with any time, a month, a year or a range of days."""
    first, last = span.first, span.last
    if first != last:
        is_whole = first.day == (last + timedelta(1)).day == 1 and first.year == last.year
        form = {0: "month", 11: "year"}.get(last.month - first.month, "days") if is_whole else "days"
        parts = {"year": first.year, "month": first.month, "mm": f"{first:%m}"}
        return grammar.say(form, Text(""), first=first, last=last, **parts)
    return f"{span.first} {span.part or format(span.time, '%H:%M')}" if span.time else str(span.first)


def find_plan(clause: Clause, core: Text) -> list[Finding]:
    """Return the plan that a clause states, if any. `core` is the clause without its subject and dates."""
    grammar, now, span = clause.grammar, clause.now, clause.span
    kind = "plan" if span else "open_plan"
    found = grammar.fits(kind, core)
    if not found or grammar.finds("not_plan", core):
        return []
    # What happens within the hour is over before it could be remembered.
    if span and span.last == now.date() and not (span.time and span.time.hour > now.hour + 1):
        return []
    what = grammar.rewrite("third_person", core.group(found, found.lastgroup or 0)).raw
    due = span.last if span else now.date() + OPEN_PLAN
    about_work = grammar.mentions("work", core) or grammar.finds("about_tools", core)
    is_chore = about_work or grammar.pattern("task").match(what)
    if clause.at_work and is_chore and (not span or due <= now.date() + timedelta(1)):
        return []  # The next step of the work at hand.
    text = grammar.say(kind, core, value=what, when=days_in_words(span, grammar) if span else now.date())
    return [Finding(text, (Claim("plan", what),), due=str(due), about_work=about_work)]
