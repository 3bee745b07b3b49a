"""Listing and reading the agent's own files: its diary, notes, reading notes and books."""

from __future__ import annotations

from agentlife.errors import AgentlifeError
from agentlife.features.reading.books import Books
from agentlife.features.shared.actions import Actions
from agentlife.store.layout import role
from agentlife.store.own_files import FOLDERS, files_in, find_file
from agentlife.store.records import Record

_PAGE = 4000
_LISTED = 10


class OwnFiles:
    def __init__(self, actions: Actions, books: Books) -> None:
        self.actions, self.books = actions, books
        self.view, self.store, self.home = actions.view, actions.store, actions.home

    def look(self, project: str) -> str:
        """The newest files of each folder."""
        say, lines = self.home.language.say, []
        for folder in FOLDERS:
            lines += (paths := self._files(folder, project))[:_LISTED]
            if len(paths) > _LISTED:
                lines.append(say("life.more_files", folder=folder, count=len(paths) - _LISTED))
        self._log(say("life.did.look"))
        return self.home.mask("\n".join(lines)).text or say("life.empty_room")

    def read(self, wanted: str, offset: int, project: str) -> str:
        """A page of a file, or of the list of a folder's files."""
        say = self.home.language.say
        if (folder := wanted.lower().strip(" /\\")) in FOLDERS:
            self._log(say("life.did.look"))
            return self._page("\n".join(self._files(folder, project)), offset) or say("life.empty_room")
        path = find_file(self.store, wanted)
        folder, records = role(path).area, self._visible(path, project)
        if folder != "books" and not records:
            raise AgentlifeError("life.not_in_room", path=path)
        # Masked whole, or an offset could cut a secret from the word that gives it away.
        text = self.books.text(path) if folder == "books" else self.home.mask(self._worded(records)).text
        # A reading note's name is a page's title, which must not get into the log.
        said = say("life.did.open_file", path=f"{folder}/" if folder == "reading" else path)
        self._log(said, [record.id for record in records[:1]], project)
        warning = {"reading": "reading.from_web", "books": "life.from_book"}.get(folder)
        return say(warning, text=self._page(text, offset)) if warning else self._page(text, offset)

    def _log(self, said: str, sources: list[str] | None = None, project: str = "") -> None:
        with self.actions.within_quota("room", self.home.settings.life.hands.room_per_day):
            self.actions.log("room", said, sources=sources or [], project=project)

    def _page(self, text: str, offset: int) -> str:
        end = (offset := max(0, offset)) + _PAGE
        more = self.home.language.say("life.more_text", offset=end) if end < len(text) else ""
        return self.home.mask(text[offset:end]).text + more

    def _files(self, folder: str, project: str) -> list[str]:
        """Newest first."""
        paths = [p for p in files_in(self.store, folder) if folder == "books" or self._visible(p, project)]
        return sorted(paths, key=lambda path: role(path).day, reverse=True)

    def _visible(self, path: str, project: str) -> list[Record]:
        return self.view.current(r for r in self.store.records(path) if r.project in ("", project))

    def _worded(self, records: list[Record]) -> str:
        header, context = self.store.pages[records[0].path].header, ""
        lines = [f"{name}: {header[name]}" for name in ("url", "date", "feeling") if header.get(name)]
        for record in records:
            if record.context != context:
                lines.append(f"# {(context := record.context)}")
            lines.append(self.view.full(record).text)
        return "\n".join(lines)
