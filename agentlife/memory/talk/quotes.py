"""Telling a conversation without a model, by quoting its main sentences."""

from __future__ import annotations

from collections import Counter, defaultdict

from agentlife.memory.view import MemoryView
from agentlife.search.terms import content_terms
from agentlife.search.word_patterns import opening_sentences
from agentlife.store.records import Record
from agentlife.text.language import Language
from agentlife.text.strings import clip, has_chinese

_TURNS_READ = 16
_SENTENCES_READ = 3
LONGEST_SUMMARY = 240


def conversations_in(log: list[Record]) -> dict[tuple[str, str], list[Record]]:
    """Group the turns of a log by session and project."""
    found: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for record in log:
        if record.kind == "turn":
            found[record.session, record.project].append(record)
    return found


def sample_of_user(turns: list[Record]) -> list[Record]:
    """Return a few of the turns that are not the agent's, evenly spread."""
    return sample([turn for turn in turns if turn.speaker != "assistant"])


def sample(turns: list[Record]) -> list[Record]:
    """Return a few turns, evenly spread over the conversation."""
    if len(turns) <= _TURNS_READ:
        return turns
    return [turns[at * (len(turns) - 1) // (_TURNS_READ - 1)] for at in range(_TURNS_READ)]


def is_worth_quoting(view: MemoryView, turn: Record) -> bool:
    """Return whether a turn may be quoted. One that became a memory or a goal reaches a block in that form."""
    is_goal = any(record.kind == "goal" for record in view.store.citing(turn.id))
    return not is_goal and view.is_volunteered(turn)


def best_quotes(turns: list[Record], count: int, language: Language) -> list[tuple[Record, str]]:
    """Return the sentences that cover most of what was talked about, in the order said."""
    candidates = [
        (turn, sentence, terms)
        for turn in turns
        for sentence in opening_sentences(turn.text)[:_SENTENCES_READ]
        if len(terms := content_terms(sentence, language)) >= 2 and "[masked " not in sentence
    ]
    weights = Counter(term for *_, terms in candidates for term in terms)
    chosen: list[int] = []
    while candidates and len(chosen) < count:
        scores = [sum(weights[t] for t in terms) / (len(terms) + 4) ** 0.5 for *_, terms in candidates]
        best = scores.index(max(scores))
        terms = candidates[best][2]
        if sum(weights[term] > 0 for term in terms) < 2:
            break
        chosen.append(best)
        for term in terms:
            weights[term] = 0
    return [candidates[at][:2] for at in sorted(chosen)]


def as_summary(quotes: list[tuple[Record, str]], language: Language) -> str:
    """Return the sentence that tells a conversation by these quotations."""
    say = language.say
    texts = (clip(text, 40 if has_chinese(text) else 80) for _, text in quotes)
    return say("upkeep.talked", quotes=" ".join(say("upkeep.quote", text=text) for text in texts))
