"""Writing, renaming and deleting the agent's own notes."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.shared.actions import Actions
from agentlife.memory.archive import copy_to_archive
from agentlife.memory.new_record import new_record
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine
from agentlife.results.features import Note
from agentlife.store.layout import file_name, role
from agentlife.store.markdown.parse import decode
from agentlife.store.own_files import find_file, is_free_of_links
from agentlife.store.tombstones import FORGOTTEN
from agentlife.text.strings import one_line

_TEXT_LIMIT = 2000
_TITLES_LENGTH = 120


class Notes:
    """Changes the files in `notes/` on the model's request."""

    def __init__(self, actions: Actions) -> None:
        self.actions, self.store, self.home = actions, actions.store, actions.home

    def change(
        self, title: str, project: str, *, text: str = "", rename: str = "", delete: bool = False
    ) -> str:
        """Delete or rename the note, then add the text, and say what was done. It counts as one action."""
        if len(text) > _TEXT_LIMIT:
            raise AgentlifeError("life.too_long", limit=_TEXT_LIMIT)
        if not (text.strip() or rename.strip() or delete):
            raise AgentlifeError("life.no_text")
        say = self.home.language.say
        said = []
        written = []
        with self.actions.within_quota("note", self.home.settings.life.hands.notes_per_day):
            path = self._path(title)
            if delete:
                said.append(say("life.did.note_deleted", path=path, id=self._delete(path, project)))
            elif rename.strip():
                old, path = path, self._path(rename)
                self._rename(old, path, project)
                said.append(say("life.did.note_renamed", old=old, path=path))
            if text.strip():
                written = self._add(path, text, project)
                said.append(say("life.did.note", path=path))
            return self.actions.log("note", " ".join(said), sources=written, project=project).text

    def _path(self, title: str) -> str:
        """Return the path of the note that has this title or path, or else of a new one."""
        name = re.sub(r"(?i)^notes[/\\]|\.md$", "", one_line(self.home.mask(title).text))
        try:
            return find_file(self.store, f"notes/{name}.md")
        except AgentlifeError:
            path = self.store.path_on_disk(f"notes/{file_name(name or str(self.home.now().date()))}.md")
        if not is_free_of_links(self.store, path):
            raise AgentlifeError("life.not_in_room", path=path)
        return path

    def _add(self, path: str, text: str, project: str) -> list[str]:
        """Append the text, and return the ids of its paragraphs.

        Each becomes one escaped line, so that a note cannot pose as a memory or an instruction.
        """
        paragraphs = re.split(r"\n\s*\n|(?:^|\n)[-*] ", self.home.mask(text).text.replace("\r\n", "\n"))
        drafts = [new_record(self.store, p.strip(), "note", project=project) for p in paragraphs if p.strip()]
        return [record.id for record in self.store.add(path, drafts, title=role(path).name)]

    def _rename(self, old: str, new: str, project: str) -> None:
        content = self._content(old, project)
        heading = rf"(?m)^(\ufeff?# +){re.escape(role(old).name)}(?=\s*$)"
        retitled = re.sub(heading, lambda found: found[1] + role(new).name, content, count=1)
        if not self.store.create(new, retitled):
            raise AgentlifeError("life.note_exists", path=new)
        self._remove(old, content)

    def _delete(self, path: str, project: str) -> str:
        """Move the whole file to the trash as one entry, and return that entry's id."""
        content = self._content(path, project)
        text = "\n".join([role(path).name, *(record.text for record in self.store.records(path))])
        entry = replace(new_record(self.store, text, "note", project=project), path=path)
        copy_to_archive(
            self.store, [entry], "trash", forgotten_at=entry.time, author="file", raw_lines=content
        )
        self.store.add_tombstones(
            [self.store.tombstones.entry(FORGOTTEN, [entry.id], self.home.now(), chosen_by="file")]
        )
        self._remove(path, content)
        return entry.id

    def _content(self, path: str, project: str) -> str:
        """Return a note's text byte for byte, with its BOM. Refuse a caller who may not see all of it."""
        self.store.read(find_file(self.store, path))  # It must be there, and be UTF-8.
        if any(record.project not in ("", project) for record in self.store.records(path)):
            raise AgentlifeError("life.note_of_project", path=path)
        return decode(self.store.data(path) or b"")

    def _remove(self, path: str, content: str) -> None:
        """Delete the file, if it still has this content."""
        if self.store.data(path) != content.encode():  # A person saved it meanwhile.
            raise AgentlifeError("store.restless", path=path)
        self.store.delete(path)


def own_notes(view: MemoryView) -> list[Note]:
    """Return the notes, masked and without what was forgotten."""
    notes = []
    for page in view.store.area("notes"):
        if records := view.current(page.records):
            title = records[0].context.partition(" > ")[0]
            text = "\n\n".join(record.text for record in records)
            notes.append(Note(page.path, view.home.mask(title).text, view.home.mask(text).text))
    return notes


def note_titles(view: MemoryView, project: str) -> list[PromptLine]:
    """Return one short line of the notes' titles, with those that were added to last in front."""
    pages = [page for page in view.store.area("notes") if page.count]
    titles: list[str] = []
    for page in sorted(pages, key=lambda page: page.records[-1].time, reverse=True):
        if any(r.project in ("", project) and view.status(r) == "current" for r in page.records):
            title = role(page.path).name
            if len(", ".join([*titles, title, ""])) > _TITLES_LENGTH:
                titles.append("…")
                break
            titles.append(title)
    text = view.home.language.say("life.notes", titles=", ".join(titles))
    return [PromptLine("notes", "topics", text, "life.why.notes")] if titles else []
