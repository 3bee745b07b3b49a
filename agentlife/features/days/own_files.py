"""Listing and reading the agent's own files: its diary, notes, reading notes and books."""

from __future__ import annotations

from agentlife.errors import AgentlifeError
from agentlife.features.feature import FeatureContext
from agentlife.features.reading.books import Books
from agentlife.store.layout import role
from agentlife.store.own_files import FOLDERS, files_in, find_file
from agentlife.store.records import Record

_PAGE_LENGTH = 4000
_LISTED = 10


class OwnFiles:
    """Shows the model what its project may see of these files, masked. Each look is logged, and counts to a quota."""

    def __init__(self, context: FeatureContext) -> None:
        self._context = context
        self.view, self.store, self.home = context.view, context.store, context.home

    def list_newest(self, project: str) -> str:
        """List the newest files of each folder."""
        say = self.home.language.say
        lines = []
        for folder in FOLDERS:
            paths = self._files(folder, project)
            lines += paths[:_LISTED]
            if len(paths) > _LISTED:
                lines.append(say("life.more_files", folder=folder, count=len(paths) - _LISTED))
        self._log(say("life.did.look"))
        return self.home.mask("\n".join(lines)).text or say("life.empty_room")

    def read(self, wanted: str, offset: int, project: str) -> str:
        """Return one page of a file, or of the list of a folder's files."""
        say = self.home.language.say
        if (folder := wanted.lower().strip(" /\\")) in FOLDERS:
            self._log(say("life.did.look"))
            return self._page("\n".join(self._files(folder, project)), offset) or say("life.empty_room")
        path = find_file(self.store, wanted)
        folder = role(path).area
        records = self._visible(path, project)
        if folder != "books" and not records:
            raise AgentlifeError("life.not_in_room", path=path)
        # Masked whole, or an offset could cut a secret from the word that gives it away.
        text = (
            Books(self._context).text(path)
            if folder == "books"
            else self.home.mask(self._as_text(records)).text
        )
        # A reading note's name is a page's title, which must not get into the log.
        said = say("life.did.open_file", path=f"{folder}/" if folder == "reading" else path)
        self._log(said, [record.id for record in records[:1]], project)
        warning = {"reading": "reading.from_web", "books": "life.from_book"}.get(folder)
        return say(warning, text=self._page(text, offset)) if warning else self._page(text, offset)

    def _log(self, said: str, sources: list[str] | None = None, project: str = "") -> None:
        quota = self.home.settings.life.hands.room_per_day
        self._context.actions.log_within_quota("room", quota, said, sources=sources or [], project=project)

    def _page(self, text: str, offset: int) -> str:
        """Return the page that starts at `offset`, with a hint on how to go on."""
        offset = max(0, offset)
        end = offset + _PAGE_LENGTH
        more = self.home.language.say("life.more_text", offset=end) if end < len(text) else ""
        return self.home.mask(text[offset:end]).text + more

    def _files(self, folder: str, project: str) -> list[str]:
        """Return the paths in a folder, the newest first."""
        paths = [p for p in files_in(self.store, folder) if folder == "books" or self._visible(p, project)]
        return sorted(paths, key=lambda path: role(path).day, reverse=True)

    def _visible(self, path: str, project: str) -> list[Record]:
        return self.view.current(r for r in self.store.records(path) if r.project in ("", project))

    def _as_text(self, records: list[Record]) -> str:
        """Return a file's header and these records of it as text, faded lines in their full wording."""
        header = self.store.pages[records[0].path].header
        context = ""
        lines = [f"{name}: {header[name]}" for name in ("url", "date", "feeling") if header.get(name)]
        for record in records:
            if record.context != context:
                context = record.context
                lines.append(f"# {context}")
            lines.append(self.view.full(record).text)
        return "\n".join(lines)
