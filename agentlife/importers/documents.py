"""Importing running text: personas, diaries, dreams, notes and books. An existing file is only ever added to."""

from __future__ import annotations

from agentlife.importers.destination import Destination
from agentlife.importers.imported_data import ImportedDocument
from agentlife.importers.lines import LineImport
from agentlife.importers.report import ItemOutcome, ReportBuilder
from agentlife.results.prompt import AGENT
from agentlife.store import tree
from agentlife.store.layout import role
from agentlife.store.markdown import splice
from agentlife.store.markdown.lines import STAMP, escape
from agentlife.store.markdown.outline import outline, split_lines
from agentlife.store.markdown.parse import parse
from agentlife.store.markdown.prose import find_ignoring_case
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.system.folders import dsh_folder
from agentlife.text.ids import derived_id
from agentlife.text.language import CODES
from agentlife.text.strings import well_formed

_OutcomeAndReason = tuple[ItemOutcome, str]
"""The reason is a key under `imports.why`, or empty."""


class DocumentImport:
    """The documents of one import. `lines` tells which lines were forgotten or turned out to be duplicates."""

    def __init__(self, lines: LineImport, destination: Destination, report: ReportBuilder) -> None:
        self._lines = lines
        self._destination = destination
        self._home = destination.home
        self._report = report
        self._planned: dict[tuple[str, str], str] = {}
        """What a dry run would have written, by space and path."""

    def add(self, document: ImportedDocument) -> None:
        """Write a document unless the home has or had it, and count what became of it."""
        document.path = well_formed(document.path)
        content = document.data.decode(errors="replace") or well_formed(document.text)
        item_id = derived_id(document.category, document.space, document.path, content)
        if known := self._destination.known_outcome(item_id):
            self._report.count(document.category, known)
            return
        add = {"personas": self._add_persona, "books": self._add_book}.get(document.category, self._add_prose)
        outcome, why = add(document, self._destination.store(document.space))
        self._report.count(document.category, outcome, document.where, why, path=document.path)
        if outcome == "brought":
            self._destination.mark_imported(item_id)

    def _read(self, store: Store, path: str) -> str:
        return self._planned.get((store.space, path)) or store.read(path) or ""

    def _append(self, store: Store, path: str, text: str, replacing: str = "") -> None:
        def appended(old: str) -> str:
            old = old.replace(replacing, "")
            return splice.add(old, text.split("\n")) if old.strip("\ufeff\r\n ") else f"{old}{text}\n"

        if self._destination.dry_run:
            self._planned[store.space, path] = appended(self._read(store, path))
        else:
            store.edit(path, appended)

    def _add_persona(self, document: ImportedDocument, store: Store) -> _OutcomeAndReason:
        """Write a persona. If the user has one of their own there, write it to `archive/conflicts/` instead."""
        text = self._home.mask(document.text).text.strip()
        present = self._read(store, document.path)
        if not text:
            return "left", "empty"
        is_main = document.path == AGENT and not document.space
        file_in_dsh = find_ignoring_case(dsh_folder(), AGENT) if is_main else None
        text_in_dsh = file_in_dsh.read_text("utf-8-sig", "replace") if file_in_dsh else ""
        if text in present.replace("\r\n", "\n") or document.text.strip() == text_in_dsh.strip():
            return "here", ""
        # The starter persona, while nobody has touched it, is not the user's.
        starters = (self._home.language.say("setup.files.companion", code) for code in CODES)
        starter = next((starter for starter in starters if starter in present), "")
        if outline(split_lines(present.replace(starter, ""))).blocks:
            stem = document.path.rpartition("/")[2].removesuffix(".md")
            document.path = f"archive/conflicts/{stem}-{derived_id(text)[:6]}.md"
            if not self._read(store, document.path):
                self._append(store, document.path, text)
            return "brought", "set_aside"
        self._append(store, document.path, text, replacing=starter)
        name = self._home.settings.persona.agent_name
        if is_main and name not in text:
            self._report.advise("name", name=name)
        return "brought", ""

    def _add_book(self, document: ImportedDocument, store: Store) -> _OutcomeAndReason:
        if not document.data.strip():
            return "left", "empty"
        path = store.path_on_disk(document.path)
        if present := tree.read(self._home.root, [path]).get(path):
            return ("here", "") if present.strip() == document.data.strip() else ("left", "name_taken")
        is_written = self._destination.dry_run or tree.swap(self._home, path, present, document.data)
        return ("brought", "") if is_written else ("left", "name_taken")

    def _add_prose(self, document: ImportedDocument, store: Store) -> _OutcomeAndReason:
        """Append a text to its file, without the passages that the file holds or that reveal something forgotten."""
        path = document.path
        present = self._read(store, path)
        text = self._masked_text(document)
        records = parse(path, text.encode()).records
        if not records:
            return "left", "empty"
        forgotten = [record for record in records if self._is_forgotten(record, document.space)]
        if self._reveals_forgotten(role(path).name, path) or len(forgotten) == len(records):
            return "forgotten", ""
        present_keys = {record.key for record in parse(path, present.encode()).records}
        unwanted = {r.line: r for r in (*forgotten, *(r for r in records if r.key in present_keys))}
        if len(unwanted) == len(records):
            return "duplicate", ""
        lines = splice.apply(text, ((record, None) for record in unwanted.values())).strip().split("\n")
        # Headings and comments are no records, but can say as much.
        kept = [line for line in lines if not self._reveals_forgotten(STAMP.sub("", line), path)]
        why = "trimmed" if forgotten or kept != lines else ""
        has_title = bool(kept) and kept[0].startswith("# ")
        if present and has_title and kept[0] in split_lines(present):
            del kept[0]
        elif document.title and not (present or has_title or kept[:1] == ["---"]):
            kept = [f"# {self._home.mask(document.title).text}", "", *kept]
        self._append(store, path, "\n".join(kept).strip())
        return "brought", why

    def _masked_text(self, document: ImportedDocument) -> str:
        """Return the masked text, with a stamp on each line that cites evidence. A lookalike of a stamp stays text."""
        evidence = {self._home.mask(line).text: cited for line, cited in document.evidence.items()}
        return "\n".join(
            self._stamped_line(document.path, *evidence[line])
            if line in evidence
            else STAMP.sub(lambda lookalike: escape(lookalike[0]), line)
            for line in self._home.mask(document.text).text.split("\n")
        )

    def _stamped_line(self, path: str, words: str, sources: list[str]) -> str:
        text = self._home.mask(words).text
        record = Record(derived_id(path, text), role(path).kind, text, day=role(path).day)
        return splice.line_of(record.stamped(sources=self._lines.ids_in_home(sources)), path)

    def _reveals_forgotten(self, text: str, path: str) -> bool:
        return self._lines.forgotten.is_revealed_by(Record("", "note", text, day=role(path).day))

    def _is_forgotten(self, record: Record, space: str) -> bool:
        """Return whether a passage says or rests on what was forgotten, in the plugin or in this home."""
        return (
            self._lines.forgotten.is_revealed_by(record)
            or any(source in self._lines.withheld for source in record.sources)
            or self._destination.learner(space).view.is_forgotten(record.id)
            or self._destination.has_forgotten(record, space)
        )
