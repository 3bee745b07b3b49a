"""Counting what became of every item of an import. The report quotes nothing that was forgotten or private."""

from __future__ import annotations

from collections import Counter, defaultdict
from pathlib import Path
from typing import Literal, get_args

from agentlife.results.home import ImportCounts, ImportRemark, ImportReport
from agentlife.text.language import Language
from agentlife.text.strings import well_formed

Category = Literal[
    "personas",
    "settings",
    "memories",
    "archived",
    "facts",
    "turns",
    "actions",
    "summaries",
    "logs",
    "diaries",
    "private_diaries",
    "dreams",
    "goals",
    "threads",
    "notes",
    "trash",
    "readings",
    "books",
    "moods",
    "mood_notes",
    "rhythm",
    "conversations",
    "rows",
    "files",
]
"""The rows of the report, in their order. Each is worded by the message `imports.what.<category>`."""
ItemOutcome = Literal["brought", "here", "duplicate", "forgotten", "untrusted", "left", "unreadable"]
"""What became of an item. `ImportCounts` says what each means."""


class ReportBuilder:
    """Collects the counts, remarks and advice of one import."""

    def __init__(self, language: Language) -> None:
        self.language = language
        self.learned = 0
        self._counts: dict[Category, Counter[str]] = defaultdict(Counter)
        self._remarks: dict[tuple[Category, ItemOutcome, str], list[str]] = defaultdict(list)
        self._advice: dict[str, None] = {}

    def count(
        self, category: Category, outcome: ItemOutcome, where: str = "", why: str = "", /, **values: object
    ) -> None:
        """Count one item. With `why`, a key under `imports.why`, the report also names its place and the reason."""
        self._counts[category][outcome] += 1
        if why:
            reason = self.language.say(f"imports.why.{why}", **values)
            self._remarks[category, outcome, well_formed(reason)].append(well_formed(where))

    def advise(self, key: str, /, **values: object) -> None:
        """Add the message `imports.advice.<key>`, unless the report has it already."""
        self._advice[well_formed(self.language.say(f"imports.advice.{key}", **values))] = None

    def build(self, name: str, folder: Path, *, dry_run: bool) -> ImportReport:
        return ImportReport(
            source=name,
            path=str(folder),
            dry_run=dry_run,
            counts={
                category: ImportCounts(found=counts.total(), **counts)
                for category in get_args(Category)
                if (counts := self._counts.get(category))
            },
            learned=self.learned,
            remarks=[
                ImportRemark(what=category, fate=outcome, why=why, where=places)
                for (category, outcome, why), places in self._remarks.items()
            ],
            advice=list(self._advice),
        )
