"""Filing running text: personas, diaries, dreams, notes and books. A file that is there is only ever added to."""

from __future__ import annotations

from agentlife.importers.imported_data import Document
from agentlife.importers.lines import Lines
from agentlife.importers.report import Fate
from agentlife.results.prompt import AGENT
from agentlife.store import tree
from agentlife.store.layout import role
from agentlife.store.markdown import splice
from agentlife.store.markdown.lines import STAMP, escape
from agentlife.store.markdown.outline import outline, split_lines
from agentlife.store.markdown.parse import parse
from agentlife.store.markdown.prose import named
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.system.folders import dsh_folder
from agentlife.text.ids import derived_id
from agentlife.text.language import CODES
from agentlife.text.strings import well_formed

Outcome = tuple[Fate, str]
"""With its key under `imports.why`, if it needs one."""


class Documents:
    def __init__(self, lines: Lines) -> None:
        self._lines, self._destination, self._home = lines, lines.destination, lines.home
        self._planned: dict[tuple[str, str], str] = {}
        """What a dry run would have written."""

    def file(self, document: Document) -> None:
        document.path = well_formed(document.path)
        content = document.data.decode(errors="replace") or well_formed(document.text)
        name = derived_id(document.what, document.space, document.path, content)
        if earlier := self._destination.fate_of(name):
            self._lines.report.count(document.what, earlier)
            return
        store = self._destination.store(document.space)
        kinds = {"personas": self._persona, "books": self._book}
        fate, why = kinds.get(document.what, self._prose)(document, store)
        self._lines.report.count(document.what, fate, document.where, why, path=document.path)
        if fate == "brought":
            self._destination.take(name)

    def _read(self, store: Store, path: str) -> str:
        return self._planned.get((store.space, path)) or store.read(path) or ""

    def _append(self, store: Store, path: str, text: str, without: str = "") -> None:
        def appended(old: str) -> str:
            if not (old := old.replace(without, "")).strip("\ufeff\r\n "):
                return f"{old}{text}\n"
            return splice.add(old, text.split("\n"))

        if self._destination.dry_run:
            self._planned[store.space, path] = appended(self._read(store, path))
        else:
            store.edit(path, appended)

    def _persona(self, document: Document, store: Store) -> Outcome:
        text, present = self._home.mask(document.text).text.strip(), self._read(store, document.path)
        if not text:
            return "left", "empty"
        in_dsh = named(dsh_folder(), AGENT) if document.path == AGENT and not document.space else None
        below = in_dsh.read_text("utf-8-sig", "replace") if in_dsh else ""
        if text in present.replace("\r\n", "\n") or document.text.strip() == below.strip():
            return "here", ""
        # The starter persona, while nobody has touched it, is not the user's.
        starters = (self._home.language.say("setup.files.companion", code) for code in CODES)
        starter = next((starter for starter in starters if starter in present), "")
        if outline(split_lines(present.replace(starter, ""))).blocks:
            document.path = f"archive/conflicts/{document.path.rpartition('/')[2].removesuffix('.md')}"
            document.path += f"-{derived_id(text)[:6]}.md"
            if not self._read(store, document.path):
                self._append(store, document.path, text)
            return "brought", "set_aside"
        self._append(store, document.path, text, without=starter)
        name = self._home.settings.persona.agent_name
        if name not in text and (document.path, document.space) == (AGENT, ""):
            self._lines.report.advise("name", name=name)
        return "brought", ""

    def _book(self, document: Document, store: Store) -> Outcome:
        if not document.data.strip():
            return "left", "empty"
        path = store.spelled(document.path)
        if present := tree.read(self._home.root, [path]).get(path):
            return ("here", "") if present.strip() == document.data.strip() else ("left", "name_taken")
        if not (self._destination.dry_run or tree.swap(self._home, path, present, document.data)):
            return "left", "name_taken"
        return "brought", ""

    def _prose(self, document: Document, store: Store) -> Outcome:
        path, present = document.path, self._read(store, document.path)
        document.evidence = {self._home.mask(line).text: cites for line, cites in document.evidence.items()}
        text = "\n".join(
            self._line(document, line) for line in self._home.mask(document.text).text.split("\n")
        )
        records = parse(path, text.encode()).records
        if not records:
            return "left", "empty"
        held = {record.key for record in parse(path, present.encode()).records}
        hidden = [record for record in records if self._is_forgotten(record, document.space)]
        unwanted = {record.line: record for record in (*hidden, *(r for r in records if r.key in held))}
        if self._gives_away(role(path).name, path) or len(hidden) == len(records):
            return "forgotten", ""
        if len(unwanted) == len(records):
            return "duplicate", ""
        lines = splice.apply(text, ((record, None) for record in unwanted.values())).strip().split("\n")
        # Headings and comments are no records, but can say as much.
        kept = [line for line in lines if not self._gives_away(STAMP.sub("", line), path)]
        is_trimmed, has_title = hidden or kept != lines, bool(kept) and kept[0].startswith("# ")
        if present and has_title and kept[0] in split_lines(present):
            del kept[0]
        elif document.title and not (present or has_title or kept[:1] == ["---"]):
            kept = [f"# {self._home.mask(document.title).text}", "", *kept]
        self._append(store, path, "\n".join(kept).strip())
        return "brought", "trimmed" if is_trimmed else ""

    def _line(self, document: Document, line: str) -> str:
        """With a stamp if it cites evidence. What only looks like a stamp stays text."""
        if line not in document.evidence:
            return STAMP.sub(lambda found: escape(found[0]), line)
        (words, names), file = document.evidence[line], role(document.path)
        sources = self._lines.cited(names)
        text = self._home.mask(words).text
        record = Record(derived_id(document.path, text), file.kind, text, day=file.day).stamped(
            sources=sources
        )
        return splice.line_of(record, document.path)

    def _gives_away(self, text: str, path: str) -> bool:
        return self._lines.leaks.gives_away(Record("", "note", text, day=role(path).day))

    def _is_forgotten(self, record: Record, space: str) -> bool:
        destination = self._destination
        return (
            self._lines.leaks.gives_away(record)
            or any(name in self._lines.withheld for name in record.sources)
            or destination.view(space).is_dead(record.id)
            or destination.has_forgotten(record, space)
        )
