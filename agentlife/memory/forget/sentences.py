"""Cutting a message into sentences and clauses that give the same text when joined again."""

from __future__ import annotations

import re

from agentlife.text.strings import HAN

# Tombstones name sentences by their number, so these boundaries are part of the file format.
# They are compiled on first use, since a class as wide as HAN takes milliseconds.
_SENTENCE_END = (
    r"(?<=[。！？；])(?![。！？”」』）])|(?<=[。！？][”」』）])|(?<=\S)(?=[ \t]*\n)"
    rf"|(?<=[!?])(?=\s|[{HAN}])|(?<=[.!?][\"”)])(?=\s)"
    rf"|(?<=\.)(?<!\b[DMdm]r\.)(?<!\b[SM]t\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\.[a-z]\.)(?<!\b[A-Z]\.)(?=\s)"
)
_CLAUSE_END = rf"(?<=[，,;])(?!\d)|(?<=[{HAN}])(?= +[{HAN}])"


def split_sentences(text: str) -> list[str]:
    return [part for part in re.split(_SENTENCE_END, text) if part]


def split_clauses(sentence: str) -> list[str]:
    return [part for part in re.split(_CLAUSE_END, sentence) if part]


def sentence_name(record_id: str, number: int) -> str:
    """Return the name that a sentence has in a tombstone's `stating_sentences`."""
    return f"{record_id}.{number}"
