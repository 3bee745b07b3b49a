"""Facts about the user: which clauses speak of them, here and now."""

from __future__ import annotations

from datetime import datetime, timedelta
from typing import Literal

from msgspec.structs import replace

from agentlife.memory.rules.clause import Clause, subject_and_core
from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Text
from agentlife.memory.rules.plans import find_plan
from agentlife.memory.rules.sentences import Sentence, clauses
from agentlife.text.dates import Prefer, find_dates

_SHARED = {"city", "pet", "plan", "person"}
"""What "we" can say about the user."""
_LONG_AGO = timedelta(730)
"""A move or a new job further back than this says little about today."""


class FactReader:
    """Reads the sentences of one message in turn, and keeps track of who is being talked about."""

    def __init__(self, now: datetime, *, written: bool = False, at_work: bool = False) -> None:
        self.now, self.at_work = now, at_work
        self.written = written
        """Whether it reads a line in a file, which is about the user even without a subject."""
        self.found: list[Finding] = []
        self._who: Literal["user", "nobody", "other"] = "user" if written else "nobody"
        """Whom a clause without a subject is about."""
        self._unnamed: tuple[str, Text] | None = None
        """The key and kind of a pet or person whose name may follow."""
        self._last_stated_a_fact = False
        self.is_speaker_known = False
        """Whether a clause has begun with "I" or "my"."""
        self._has_moved = False
        """After "I have moved", "I am in York" is about where they live."""

    def read(self, sentence: Sentence) -> None:
        """Add the facts of the next sentence to `found`."""
        text, grammar, is_question = sentence
        if self._who == "user" and not self.written:
            self._who = "nobody"
        if grammar.finds("doubt", text + Text("?" if is_question else "")):
            return
        self._last_stated_a_fact = False
        self._has_moved |= grammar.finds("resettled", text)
        parts = clauses(text, grammar)
        is_past, span = False, None
        for at, part in enumerate(parts, 1):
            if not (bare := grammar.after("lead", part)):
                continue
            if grammar.finds("unreal", bare):
                self._who = "other"
                return
            self.is_speaker_known |= subject_and_core(bare, grammar)[0] is not None
            if grammar.finds("present", part):
                is_past, span = False, None
            if not (is_past or grammar.finds("question", bare) or (is_question and at == len(parts))):
                clause = Clause(part, text, grammar, self.now, self.at_work)
                clause.span = span
                is_date = not self._adds_to_previous(clause, bare) and self._read_clause(clause, bare)
                # "Next week, I…" and 我去年在北京，住在… date what follows; a fact keeps its date to itself.
                span = clause.span
                if span and not is_date and (self._who == "user" or span.first == self.now.date()):
                    span = None
                if not (self.found or self.written or is_date or self.is_speaker_known):
                    return  # As in "Hi Sam, my name is Dana": the rest need not be the user's.
            is_past = is_past or grammar.finds("past", part)

    def _read_clause(self, clause: Clause, text: Text) -> bool:
        """Add the facts of a clause to `found`. Return True if it is nothing but a date."""
        grammar = clause.grammar
        subject, core = subject_and_core(text, grammar, written=self.written)
        has_subject = subject is not None or self._who == "user"
        is_others = self._who == "other" and not has_subject
        found = [] if is_others else clause.match(core, "dated", no_subject=not has_subject)
        if not found:
            if not (text := self._without_dates(clause, text)):
                return True
            whole = core
            subject, core = subject_and_core(text, grammar, written=self.written)
            found = self._findings(clause, subject, core)
            # In "I hate Monday mornings" the date is what is hated.
            if not found and clause.span and has_subject and not grammar.finds("deictic", clause.text):
                found = [f for f in clause.match(whole, "facts") if f.family in ("likes", "dislikes")]
        if subject and grammar.finds("plural", subject):
            found = [finding for finding in found if finding.family in _SHARED]
        self.found += found
        self._track_subject(clause, subject, core, found)
        return False

    def _without_dates(self, clause: Clause, text: Text) -> Text:
        """Return the text without its dates, and note the first of them in `clause.span`."""
        grammar = clause.grammar
        text = text.replace(grammar.pattern("tail"))
        prefer: Prefer = "past" if grammar.finds("happened", clause.text) else "future"
        for span in reversed(find_dates(text.raw, self.now, grammar.language, prefer=prefer)):
            if not span.names_day:
                continue
            before = text[: span.start].replace(grammar.pattern("before_date")).strip()
            text = (before + Text(grammar.space) + text[span.end :].strip()).strip()
            is_this_year = span.first <= self.now.date() <= span.last and (span.last - span.first).days > 360
            clause.span = None if is_this_year else span
        return text

    def _findings(self, clause: Clause, subject: Text | None, core: Text) -> list[Finding]:
        """Return a clause's findings, from the lists of patterns that its subject and its date allow."""
        grammar, span, today = clause.grammar, clause.span, self.now.date()
        is_implied = self._who == "user" or (self._who == "nobody" and grammar.finds("retracts", clause.text))
        has_subject = subject is not None or is_implied
        if not has_subject and self._who == "other" and not grammar.finds("myself", core):
            return clause.match(core, "always")
        found: list[Finding] = []
        may_plan = not self.written and (has_subject or grammar.finds("plan_without_subject", core))
        if may_plan and (not span or span.last >= today):
            found = find_plan(clause, core)
        if span and (span.first > today or span.last < today - _LONG_AGO):
            return found or clause.match(core, "always")
        if not span and has_subject and (subject is None or self._has_moved):
            found = found or clause.match(core, "continued")
        lists = ["events"] if span else ["events", "facts"]
        found = found or clause.match(core, *lists, no_subject=not has_subject)
        found = found or ([] if subject else clause.match(core, "bare")) or clause.match(core, "always")
        is_fragment = subject is None and has_subject and not (span or self.written)
        return found or (clause.fragment(core) if is_fragment else [])

    def _track_subject(self, clause: Clause, subject: Text | None, core: Text, found: list[Finding]) -> None:
        """Note whom the next clause is about if it has no subject, and whose name it may give."""
        grammar = clause.grammar
        families = {finding.family for finding in found}
        is_moving = self._who == "nobody" and grammar.finds("moved", core)
        has_subject = subject is not None or self._who == "user" or is_moving
        if families & {"pet", "person", "plan"} or (not found and grammar.finds("others", clause.text)):
            self._who = "other"
        elif found or (has_subject and grammar.pattern("keeps_subject").match(core.plain)):
            self._who = "user"
        else:
            self._who = "nobody" if subject else "other"
        last = found[-1].claims[0] if found else None
        self._last_stated_a_fact = bool(last and last.holds)
        self._has_moved |= bool(last and last.key == "city" and not last.holds)
        if last and last.key == "pet" and last.holds and "(" not in last.value:
            self._unnamed = "pet", Text(last.value)
        elif subject is not None and not found and (introduced := grammar.fits("introduces", core)):
            kind = core.group(introduced, 1)
            self._unnamed = "person" if grammar.ending("kin", kind) else "pet", kind

    def _adds_to_previous(self, clause: Clause, text: Text) -> bool:
        """Return whether a clause only adds to the one before, and if so amend that one's finding.

        It may give a name, or say what the fact is in place of.
        """
        contrast = clause.grammar.fits("contrast", text.replace(clause.grammar.pattern("tail")))
        if not (contrast and self._last_stated_a_fact and self.found):
            return self._read_name(clause, text)
        self._last_stated_a_fact = False
        wrong = Claim(self.found[-1].family, text.group(contrast, 1).raw, holds=False)
        self.found[-1] = replace(self.found[-1], ends=(*self.found[-1].ends, wrong))
        return True

    def _read_name(self, clause: Clause, text: Text) -> bool:
        """Return whether a clause names the pet or person of the one before, and if so add that finding."""
        unnamed, self._unnamed = self._unnamed, None
        text = text.replace(clause.grammar.pattern("tail"))
        if not unnamed or not (naming := clause.grammar.fits("naming", text)):
            return False
        if not naming["name"] and clause.grammar.finds("company", clause.sentence):
            return False
        key, kind = unnamed
        group = key if naming["name"] else f"known_{key}"
        names = clause.check(group, text.group(naming, "name" if naming["name"] else "known_name"))
        if names:
            self._unnamed = unnamed
            self.found[:] = [finding for finding in self.found if finding.claims != (Claim("pet", kind.raw),)]
            self.found += [clause.finding(key, name, {"kind": kind}) for name in names]
        return bool(names)
