"""Reading a line that was given to `remember`, or imported as a memory."""

from __future__ import annotations

from datetime import datetime

from msgspec.structs import replace

from agentlife.memory.rules.findings import Claim, Finding
from agentlife.memory.rules.grammar import Text, grammar_for
from agentlife.memory.rules.instructions import as_instruction, find_instruction, is_about_work
from agentlife.memory.rules.notes import with_dates
from agentlife.memory.rules.sentences import Sentence, sentences
from agentlife.memory.rules.written import written_claims
from agentlife.text.dates import find_dates
from agentlife.text.language import Language


def read_given(line: str, now: datetime, language: Language, topic: str, *, in_project: bool) -> Finding:
    """Return what to store. The words stay as they are, and a relative date gets its day beside it."""
    text = Text(line)
    grammar = grammar_for(text, language)
    opening = next(sentences(line, language), Sentence(text, grammar, False))
    if grammar.finds("ends_soon", text):
        days = (span.last for span in find_dates(line, now, language, prefer="future"))
        return Finding(line, about_work=is_about_work(text, grammar), due=str(max([now.date(), *days])))
    if instruction := _instruction_in(opening, in_project):
        return replace(instruction, text=line)
    claims = written_claims(line, language, topic, in_project=in_project)
    if claims and claims[0].family == "uses":
        is_work = claims[0].key not in ("uses.language", "uses.editor") and not grammar.finds("of_user", text)
        is_work = is_work or grammar.finds("here", text)
        return Finding(line, claims, "instruction" if is_work else "memory", about_work=is_work)
    dated, due = with_dates(text, grammar, now)
    is_work = not _is_about_user(opening, text, claims)
    if due and not claims:
        return Finding(dated.raw, (Claim("plan", line.strip(" .。")),), about_work=is_work, due=due)
    return Finding(dated.raw, claims, about_work=is_work)


def _instruction_in(said: Sentence, in_project: bool) -> Finding | None:
    """Return the instruction that a sentence gives, if any. Here a bare imperative is one too."""
    if instruction := find_instruction(said, at_work=in_project):
        return instruction
    return as_instruction(said.text, said.grammar) if said.grammar.finds("imperative", said.text) else None


def _is_about_user(opening: Sentence, text: Text, claims: tuple[Claim, ...]) -> bool:
    """Return whether a line is plainly about the user's life. Anything else may be a project's secret."""
    if claims and claims[0].family not in ("likes", "dislikes"):
        return True  # A backend engineer is one in every project.
    grammar = opening.grammar
    is_personal = bool(claims) or grammar.finds("of_person", opening.text)
    return is_personal and not (grammar.finds("here", text) or grammar.mentions("work", text))
