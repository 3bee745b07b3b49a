"""Which project each repository is. `repositories/` in the home has one file for each machine, so none conflicts."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.store import files
from agentlife.store.layout import project_path
from agentlife.store.local_files import JsonFile
from agentlife.store.projects.known import KnownRepositories, RepositoryEntry
from agentlife.store.projects.repository import Repository, first_commit, project_name, read_repository
from agentlife.text.ids import checksum
from agentlife.text.strings import well_formed

FOLDER = "repositories"


def _leaves_template(last: RepositoryEntry, seen: RepositoryEntry) -> bool:
    """Return whether the new remote is that of a project begun from a clone of another, not a new name for it.

    Such a clone's folder was named for what it was to become, as in `git clone starter acme-shop`.
    """
    names = project_name(Path(last.folder).name), last.name, f"{seen.owner} {seen.name}"
    folder, old, new = (set(re.findall(r"[^\W_]+", name)) for name in names)
    has_new_name = bool(last.remote and seen.remote) and not old <= new
    return has_new_name and not (folder - old).isdisjoint(new - {last.owner})


def _is_sibling(entry: RepositoryEntry, other: RepositoryEntry) -> bool:
    """Return whether the two lie side by side on this machine with no remote in common, as a template's copies do."""
    is_alike = entry.first_commit and (entry.first_commit, entry.name) == (other.first_commit, other.name)
    if not is_alike or (entry.remote and other.remote) or entry.checkout == other.checkout:
        return False
    return read_repository(Path(other.folder)).checkout == other.checkout


@lru_cache(maxsize=4)
def _known(shared: tuple[bytes, ...], local: bytes) -> KnownRepositories:
    lists = list(map(_parse_entries, shared))
    return KnownRepositories(
        [e for listed in lists for e in listed or []], _parse_entries(local) or [], is_whole=None not in lists
    )


def _parse_entries(data: bytes) -> list[RepositoryEntry] | None:
    """Return the entries in a file's bytes, or None if they do not parse."""
    with suppress(ValueError):
        entries = msgspec.json.decode(data.decode("utf-8-sig").strip() or "[]", type=list[RepositoryEntry])
        return [replace(entry, project=project_name(entry.project)) for entry in entries]
    return None


def _read(path: Path) -> bytes:
    try:
        return files.read_bytes(path) or b""
    except OSError:
        return b"?"  # Unreadable is not empty: it is reported, and not overwritten.


class ProjectNames:
    """Gives each repository its project's name once, and keeps it on this machine and in the home."""

    def __init__(self, root: Path, local: Path) -> None:
        self._root = root
        self._local = JsonFile(local / "repositories.json", list[RepositoryEntry])

    def _files(self) -> list[Path]:
        return sorted((self._root / FOLDER).glob("*.json"))

    def _files_of(self, project: str) -> list[str]:
        """Return the paths of a project's memories, in every space."""
        paths = (space / project_path(project) for space in (self._root, *self._root.glob("spaces/*")))
        return [path.relative_to(self._root).as_posix() for path in paths if path.exists()]

    def _known(self) -> KnownRepositories:
        return _known(tuple(map(_read, self._files())), _read(self._local.path))

    def names(self, repository: Repository) -> list[str]:
        """Return its project's name, and then the other names by which a setting may mean it."""
        known, entry = self._look_up(repository)
        return [
            entry.project,
            *(name for other in known.same_as(entry) for name in (other.name, other.project)),
        ]

    def _look_up(
        self, repository: Repository, *, retry: bool = False
    ) -> tuple[KnownRepositories, RepositoryEntry]:
        """Return what is known and the repository's entry, after noting on this machine what is new about it.

        `retry` looks again for a first commit that was missing.
        """
        known = self._known()
        last = known.latest(repository.checkout)
        seen = replace(
            last or RepositoryEntry("", checkout=repository.checkout),
            project="",
            name=repository.name,
            owner=repository.owner,
            remote=repository.remote,
            folder=well_formed(str(repository.folder)),
        )
        if not last or (retry and not last.first_commit):
            seen = replace(seen, first_commit=first_commit(repository))
            if any(_is_sibling(seen, other) for other in known.local):
                seen = replace(seen, first_commit=f"{seen.first_commit}+{seen.checkout}")
        if last and replace(last, project="") == seen and known.project_of(last) == last.project:
            return known, last
        if last and _leaves_template(last, seen):
            seen = self._apart_from_template(known, last, seen)
        entry = replace(seen, project=known.with_local([*known.local, seen]).project_of(seen))
        if not any(other.project == entry.project for other in (*known.shared, *known.local)):
            entry = replace(entry, inherited=bool(self._files_of(entry.project)))
        local = [*(other for other in known.local if other != entry), entry]
        with suppress(OSError):  # On a full disk a prompt must still work.
            self._local.write(local, durable=True)
        return known.with_local(local), entry

    def _apart_from_template(
        self, known: KnownRepositories, last: RepositoryEntry, seen: RepositoryEntry
    ) -> RepositoryEntry:
        """Return it as a repository apart from its template. The memory goes along, unless others share it."""
        seen = replace(seen, checkout=f"{seen.checkout}+{checksum(seen.remote)}")
        is_alone = all(other.checkout == last.checkout for other in known.same_as(last))
        has_memory = last in known.shared or self._files_of(last.project)
        if is_alone and has_memory:
            return replace(seen, project=last.project, replaces=last.checkout)
        return seen

    def share(self, repository: Repository, project: str, machine: str) -> None:
        """Copy what this machine knows of it into the home. Call it under the home's lock."""
        last = self._known().latest(repository.checkout)
        if not last or last.project != project:
            return  # The settings have named it.
        known, entry = self._look_up(repository, retry=not repository.remote)
        path = self._root / FOLDER / f"{machine}.json"
        if known.is_whole and entry not in known.shared:
            # With its earlier remotes, by which other clones know it.
            own = (replace(e, project=entry.project) for e in known.local if e.checkout == entry.checkout)
            listed = [
                *(_parse_entries(_read(path)) or []),
                *(e for e in dict.fromkeys(own) if e not in known.shared),
            ]
            files.write(path, msgspec.json.format(msgspec.json.encode(listed)) + b"\n")

    def problems(self) -> Iterable[Problem]:
        for path in self._files():
            if _parse_entries(_read(path)) is None:
                yield Problem.of("store.bad_repositories", f"{FOLDER}/{path.name}")
        known = self._known()
        present_names: dict[str, set[str]] = defaultdict(set)
        for entry in known.shared:
            present_names[entry.project].add(known.project_of(entry))
        for name, projects in present_names.items():
            for shown in self._files_of(name) if name not in projects else ():
                yield Problem.of(
                    "store.project_renamed", shown, files=", ".join(map(project_path, sorted(projects)))
                )
        entries = [*known.shared, *known.local]
        for name, folder in {entry.project: entry.folder for entry in entries if entry.inherited}.items():
            namesakes = {entry.project for entry in entries if entry.name == name != entry.project}
            for other in sorted(other for other in namesakes if not self._files_of(other)):
                for shown in self._files_of(name):
                    yield Problem.of(
                        "store.project_inherited", shown, folder=folder, file=project_path(other)
                    )
