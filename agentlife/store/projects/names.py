"""Which project each repository is. `repositories/` in the home has one file for each machine, so none conflicts."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from agentlife.errors import Problem
from agentlife.store import files
from agentlife.store.layout import project_path
from agentlife.store.local_files import JsonFile
from agentlife.store.projects.repository import Repository, first_commit, project_name, read_repository
from agentlife.text.ids import checksum
from agentlife.text.strings import well_formed

FOLDER = "repositories"


class Entry(Struct, frozen=True, omit_defaults=True):
    """One checkout with one remote, as a machine saw it. The fields are those of `Repository`."""

    project: str
    name: str = ""
    owner: str = ""
    remote: str = ""
    checkout: str = ""
    folder: str = ""
    first_commit: str = ""
    inherited: bool = False
    """Its project's file was there before it, and may have been meant for a namesake."""
    replaces: str = ""
    """The `checkout` of entries that no longer count, since they tie it to a template."""


class Known:
    """The entries, sorted into repositories. `shared` are in the home, and `local` only on this machine."""

    def __init__(self, shared: list[Entry], local: list[Entry], *, is_whole: bool) -> None:
        void = {entry.replaces for entry in (*shared, *local)} - {""}
        shared, local = ([entry for entry in some if entry.checkout not in void] for some in (shared, local))
        self.shared, self.local = shared, local
        self.is_whole = is_whole
        """False while a file cannot be read. Any plain name may then be taken."""
        self._groups = _same_repositories([*shared, *local])
        # A name in the home beats one that only this machine has used, and of those the first holds.
        self._holders: dict[str, list[Entry]] = defaultdict(list)
        for entry in shared:
            self._holders[entry.project].append(entry)
        for entry in local:
            self._holders.setdefault(entry.project, [entry])

    def with_local(self, local: list[Entry]) -> Known:
        return Known(self.shared, local, is_whole=self.is_whole)

    def latest(self, checkout: str) -> Entry | None:
        entries = reversed([*self.shared, *self.local])
        return next((entry for entry in entries if entry.checkout.partition("+")[0] == checkout), None)

    def same_as(self, entry: Entry) -> list[Entry]:
        return self._groups[entry]

    def project_of(self, entry: Entry) -> str:
        """Return the first name that its repository has had, or could have, and that no other holds."""
        group = self.same_as(entry)
        longer = project_name(f"{entry.owner}-{entry.name}")
        names = filter(None, (*(known.project for known in group), entry.name * self.is_whole, longer))
        free = (name for name in names if all(holder in group for holder in self._holders.get(name, ())))
        return next(free, f"{longer}-{checksum(group[0].remote or group[0].checkout)}")


def _same_repositories(entries: list[Entry]) -> dict[Entry, list[Entry]]:
    """Return, for each entry, all those of its repository in order."""
    groups = {entry: [entry] for entry in entries}
    order = {entry: at for at, entry in enumerate(groups)}

    def join(one: Entry, other: Entry) -> None:
        if groups[one] is not groups[other]:
            joined = sorted(groups[one] + groups[other], key=order.__getitem__)
            groups.update(dict.fromkeys(joined, joined))

    def paths(entry: Entry) -> set[str]:
        return {known.remote.partition("/")[2] for known in groups[entry]} - {""}

    first: dict[str, Entry] = {}
    for entry in order:
        for sign in filter(None, (entry.checkout, entry.remote)):
            join(entry, first.setdefault(sign, entry))
    # Repositories made from one template share their history, so that counts only with one name, and only
    # where the remotes do not differ in more than the host.
    kin: dict[tuple[str, str], list[Entry]] = defaultdict(list)
    for entry in (entry for entry in order if entry.first_commit):
        for other in kin[entry.first_commit, entry.name]:
            if not (paths(entry) and paths(other)) or paths(entry) & paths(other):
                join(entry, other)
        kin[entry.first_commit, entry.name].append(entry)
    return groups


def _leaves_template(last: Entry, seen: Entry) -> bool:
    """Whether the new remote is that of a project begun from a clone of another, rather than a new name for it.

    Such a clone's folder was named for what it was to become, as in `git clone starter acme-shop`.
    """
    names = project_name(Path(last.folder).name), last.name, f"{seen.owner} {seen.name}"
    folder, old, new = (set(re.findall(r"[^\W_]+", name)) for name in names)
    has_new_name = bool(last.remote and seen.remote) and not old <= new
    return has_new_name and not (folder - old).isdisjoint(new - {last.owner})


def _is_sibling(entry: Entry, other: Entry) -> bool:
    """Whether the two lie side by side on this machine with no remote in common, as copies of a template do."""
    is_alike = entry.first_commit and (entry.first_commit, entry.name) == (other.first_commit, other.name)
    if not is_alike or (entry.remote and other.remote) or entry.checkout == other.checkout:
        return False
    return read_repository(Path(other.folder)).checkout == other.checkout


@lru_cache(maxsize=4)
def _known(shared: tuple[bytes, ...], local: bytes) -> Known:
    lists = list(map(_entries, shared))
    return Known(
        [e for listed in lists for e in listed or []], _entries(local) or [], is_whole=None not in lists
    )


def _entries(data: bytes) -> list[Entry] | None:
    """None if it does not parse."""
    with suppress(ValueError):
        entries = msgspec.json.decode(data.decode("utf-8-sig").strip() or "[]", type=list[Entry])
        return [replace(entry, project=project_name(entry.project)) for entry in entries]
    return None


def _read(path: Path) -> bytes:
    try:
        return files.read_bytes(path) or b""
    except OSError:
        return b"?"  # Unreadable is not empty: it is reported, and not overwritten.


class Projects:
    def __init__(self, root: Path, local: Path) -> None:
        self._root = root
        self._local = JsonFile(local / "repositories.json", list[Entry])

    def _files(self) -> list[Path]:
        return sorted((self._root / FOLDER).glob("*.json"))

    def _files_of(self, project: str) -> list[str]:
        """Return the paths of a project's memories, in every space."""
        paths = (space / project_path(project) for space in (self._root, *self._root.glob("spaces/*")))
        return [path.relative_to(self._root).as_posix() for path in paths if path.exists()]

    def _known(self) -> Known:
        return _known(tuple(map(_read, self._files())), _read(self._local.path))

    def names(self, repository: Repository) -> list[str]:
        """Return its project's name, and then the other names by which a setting may mean it."""
        known, entry = self._look_up(repository)
        return [
            entry.project,
            *(name for other in known.same_as(entry) for name in (other.name, other.project)),
        ]

    def _look_up(self, repository: Repository, *, retry: bool = False) -> tuple[Known, Entry]:
        """Note on this machine what is new about it. `retry` looks again for a first commit that was missing."""
        known = self._known()
        last = known.latest(repository.checkout)
        seen = replace(
            last or Entry("", checkout=repository.checkout),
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
            seen = self._parted(known, last, seen)
        entry = replace(seen, project=known.with_local([*known.local, seen]).project_of(seen))
        if not any(other.project == entry.project for other in (*known.shared, *known.local)):
            entry = replace(entry, inherited=bool(self._files_of(entry.project)))
        local = [*(other for other in known.local if other != entry), entry]
        with suppress(OSError):  # On a full disk a prompt must still work.
            self._local.write(local, durable=True)
        return known.with_local(local), entry

    def _parted(self, known: Known, last: Entry, seen: Entry) -> Entry:
        """Return it as a repository apart from its template. The memory goes along, unless others share it."""
        seen = replace(seen, checkout=f"{seen.checkout}+{checksum(seen.remote)}")
        is_alone = all(other.checkout == last.checkout for other in known.same_as(last))
        has_memory = last in known.shared or self._files_of(last.project)
        return (
            replace(seen, project=last.project, replaces=last.checkout) if is_alone and has_memory else seen
        )

    def share(self, repository: Repository, project: str, machine: str) -> None:
        """Copy what this machine knows of it into the home. Call it under the home's lock."""
        if not (last := self._known().latest(repository.checkout)) or last.project != project:
            return  # The settings have named it.
        known, entry = self._look_up(repository, retry=not repository.remote)
        path = self._root / FOLDER / f"{machine}.json"
        if known.is_whole and entry not in known.shared:
            # With its earlier remotes, by which other clones know it.
            own = (replace(e, project=entry.project) for e in known.local if e.checkout == entry.checkout)
            listed = [
                *(_entries(_read(path)) or []),
                *(e for e in dict.fromkeys(own) if e not in known.shared),
            ]
            files.write(path, msgspec.json.format(msgspec.json.encode(listed)) + b"\n")

    def problems(self) -> Iterable[Problem]:
        for path in self._files():
            if _entries(_read(path)) is None:
                yield Problem.of("store.bad_repositories", f"{FOLDER}/{path.name}")
        known, heirs = self._known(), defaultdict[str, set[str]](set)
        for entry in known.shared:
            heirs[entry.project].add(known.project_of(entry))
        for name, projects in heirs.items():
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
