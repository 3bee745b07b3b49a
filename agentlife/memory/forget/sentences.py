"""Cutting a message into sentences and clauses that give the same text when joined again."""

from __future__ import annotations

import re

from agentlife.text.strings import HAN

# Tombstones name sentences by their number, so these boundaries are part of the file format.
_SENTENCE_END = re.compile(
    r"(?<=[。！？；])(?![。！？”」』）])|(?<=[。！？][”」』）])|(?<=\S)(?=[ \t]*\n)"
    rf"|(?<=[!?])(?=\s|[{HAN}])|(?<=[.!?][\"”)])(?=\s)"
    rf"|(?<=\.)(?<!\b[DMdm]r\.)(?<!\b[SM]t\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\.[a-z]\.)(?<!\b[A-Z]\.)(?=\s)"
)
_CLAUSE_END = re.compile(rf"(?<=[，,;])(?!\d)|(?<=[{HAN}])(?= +[{HAN}])")


def split_sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_END.split(text) if part]


def split_clauses(sentence: str) -> list[str]:
    return [part for part in _CLAUSE_END.split(sentence) if part]


def sentence_name(record_id: str, number: int) -> str:
    """Return the name that a sentence has in a tombstone's `stating_sentences`."""
    return f"{record_id}.{number}"
