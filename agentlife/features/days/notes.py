"""Writing, renaming and deleting the agent's own notes."""

from __future__ import annotations

import re

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.features.shared.actions import Actions
from agentlife.memory.archive import shelve
from agentlife.memory.edits import new_record
from agentlife.memory.view import MemoryView
from agentlife.prompt.line import PromptLine
from agentlife.results.features import Note
from agentlife.store.layout import file_name, role
from agentlife.store.markdown.parse import decode
from agentlife.store.own_files import find_file, is_inside
from agentlife.store.tombstones import FORGOTTEN
from agentlife.text.strings import one_line

_LIMIT = 2000
_TITLES_LENGTH = 120


class Notes:
    def __init__(self, actions: Actions) -> None:
        self.actions, self.view = actions, actions.view
        self.store, self.home = actions.store, actions.home

    def change(
        self, title: str, project: str, *, text: str = "", rename: str = "", delete: bool = False
    ) -> str:
        """Delete or rename the note, then add the text, and say what was done. It counts once."""
        if len(text) > _LIMIT:
            raise AgentlifeError("life.too_long", limit=_LIMIT)
        if not (text.strip() or rename.strip() or delete):
            raise AgentlifeError("life.no_text")
        say, said, written = self.home.language.say, [], []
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
        """Of the note that has this title or path, or else of a new one."""
        name = re.sub(r"(?i)^notes[/\\]|\.md$", "", one_line(self.home.mask(title).text))
        try:
            return find_file(self.store, f"notes/{name}.md")
        except AgentlifeError:
            path = self.store.spelled(f"notes/{file_name(name or str(self.home.now().date()))}.md")
        if not is_inside(self.store, path):
            raise AgentlifeError("life.not_in_room", path=path)
        return path

    def _add(self, path: str, text: str, project: str) -> list[str]:
        """Each paragraph becomes one escaped line, so that a note cannot pose as a memory or an instruction."""
        paragraphs = re.split(r"\n\s*\n|(?:^|\n)[-*] ", self.home.mask(text).text.replace("\r\n", "\n"))
        drafts = [new_record(self.store, p.strip(), "note", project=project) for p in paragraphs if p.strip()]
        return [record.id for record in self.store.add(path, drafts, title=role(path).name)]

    def _rename(self, old: str, new: str, project: str) -> None:
        content = self._content(old, project)
        heading = rf"(?m)^(\ufeff?# +){re.escape(role(old).name)}(?=\s*$)"
        if not self.store.create(
            new, re.sub(heading, lambda found: found[1] + role(new).name, content, count=1)
        ):
            raise AgentlifeError("life.note_exists", path=new)
        self._remove(old, content)

    def _delete(self, path: str, project: str) -> str:
        """The whole file becomes one entry in the trash. Give its id."""
        content = self._content(path, project)
        text = "\n".join([role(path).name, *(record.text for record in self.store.records(path))])
        entry = replace(new_record(self.store, text, "note", project=project), path=path)
        shelve(self.store, [entry], "trash", forgotten_at=entry.time, author="file", raw_lines=content)
        self.store.add_tombstones(
            [self.store.tombstones.entry(FORGOTTEN, [entry.id], self.home.now(), chosen_by="file")]
        )
        self._remove(path, content)
        return entry.id

    def _content(self, path: str, project: str) -> str:
        """Byte for byte, with its BOM. A file is moved only by a caller who may see all of it."""
        self.store.read(find_file(self.store, path))  # It must be there, and be UTF-8.
        if any(record.project not in ("", project) for record in self.store.records(path)):
            raise AgentlifeError("life.note_of_project", path=path)
        return decode(self.store.data(path) or b"")

    def _remove(self, path: str, content: str) -> None:
        if self.store.data(path) != content.encode():  # A person saved it meanwhile.
            raise AgentlifeError("store.restless", path=path)
        self.store.delete(path)


def own_notes(view: MemoryView) -> list[Note]:
    notes, mask = [], view.home.mask
    for page in view.store.area("notes"):
        if records := view.current(page.records):
            title, text = (
                records[0].context.partition(" > ")[0],
                "\n\n".join(record.text for record in records),
            )
            notes.append(Note(page.path, mask(title).text, mask(text).text))
    return notes


def note_titles(view: MemoryView, project: str) -> list[PromptLine]:
    """Return one short line, with the notes that were added to last in front."""
    pages = [page for page in view.store.area("notes") if page.count]
    titles, room = [], _TITLES_LENGTH
    for page in sorted(pages, key=lambda page: page.records[-1].time, reverse=True):
        title, ours = role(page.path).name, (r for r in page.records if r.project in ("", project))
        if any(view.status(record) == "current" for record in ours):
            if (room := room - len(title) - 2) < 0:
                titles.append("…")
                break
            titles.append(title)
    text = view.home.language.say("life.notes", titles=", ".join(titles))
    return [PromptLine("notes", "topics", text, "life.why.notes")] if titles else []
