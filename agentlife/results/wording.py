"""Saying in words what became of a memory. The tools, the command line and the page say it alike."""

from __future__ import annotations

import shlex
from collections import Counter

from agentlife.errors import Problem
from agentlife.results.home import WordedProblem
from agentlife.results.memory import Forgotten, Memory, Moved, Remembered
from agentlife.text.language import Language
from agentlife.text.strings import clip

_MOST_IDS = 30


def secret_kinds(kinds: list[str], language: Language) -> str:
    return ", ".join(language.say(f"masking.kinds.{kind}") for kind in kinds)


def remembered_note(language: Language, memory: Remembered) -> str:
    """Say what was stored or found, what it replaced and how to undo that, and what was masked."""
    say = language.say
    key = "agent.known" if memory.known else "agent.remembered"
    lines = [say(key, id=memory.id, path=memory.path, text=memory.text)]
    for old in memory.replaced:
        # A line that stays in its file holds again once the new one has gone.
        undo = f"restore {old.id}" if "archive/corrected/" in old.path else f"forget {memory.id}"
        lines.append(say("agent.replaced", id=old.id, text=old.text, undo=undo))
    return "\n".join([*lines, masked_note(language, memory)]).strip()


def masked_note(language: Language, memory: Memory) -> str:
    kinds = secret_kinds(memory.masked, language)
    return language.say("agent.masked", kinds=kinds) if kinds else ""


def restore_hints(language: Language, gone: Forgotten) -> list[str]:
    """Say how to bring back each memory that the forgotten one had corrected."""
    return [language.say("agent.offered_back", id=old.id, text=old.text) for old in gone.replaced]


def also_gone(language: Language, gone: Forgotten) -> str:
    """Say what went with a forgotten memory, by ids alone."""
    counts = Counter(bool(other.speaker) for other in gone.also)
    ids = " ".join(f"[{other.id}]" for other in gone.also[:_MOST_IDS]) + " …" * (len(gone.also) > _MOST_IDS)
    return (
        language.say("agent.tool.also", messages=counts[True], others=counts[False], ids=ids) if ids else ""
    )


def purge_note(language: Language, gone: Forgotten) -> str:
    """Say what a purge did. It says "for good" only if the words are nowhere in the home."""
    say = language.say
    if not gone.purged:
        return say("cli.not_erased")
    words = ", ".join(say("upkeep.quote", text=clip(word, 60)) for word in gone.words)
    notes = (
        [say("forgetting.spared", count=len(gone.spared), ids=" ".join(gone.spared[:8]))]
        if gone.spared
        else []
    )
    if gone.left:
        notes.append(say("cli.left", words=words, count=len(gone.left), word=shlex.quote(gone.words[0])))
    else:
        notes.insert(0, say("cli.purged", nowhere=say("cli.nowhere", words=words) if words else ""))
    return "\n".join(notes)


def worded(problem: Problem, language: Language) -> WordedProblem:
    return WordedProblem(problem.path, problem.line, language.explain(problem))


def tidy_note(moved: list[Moved], language: Language) -> str:
    """Say how many lines went into which file."""
    files = ", ".join(f"{path} {count}" for path, count in Counter(line.path for line in moved).items())
    return language.say("upkeep.tidied" if moved else "upkeep.nothing_to_tidy", files=files)
