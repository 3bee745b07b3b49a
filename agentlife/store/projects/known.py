"""The checkouts that any machine has seen, and which of them are the same repository."""

from __future__ import annotations

from collections import defaultdict

from msgspec import Struct

from agentlife.store.projects.repository import project_name
from agentlife.text.ids import checksum


class RepositoryEntry(Struct, frozen=True, omit_defaults=True):
    """One checkout with one remote, as a machine saw it. The fields are those of `Repository`."""

    project: str
    name: str = ""
    owner: str = ""
    remote: str = ""
    checkout: str = ""
    folder: str = ""
    first_commit: str = ""
    inherited: bool = False
    """Whether its project's file was there before it, and may have been meant for a namesake."""
    replaces: str = ""
    """The `checkout` of entries that no longer count, since they tie it to a template."""


class KnownRepositories:
    """The entries, sorted into repositories. `shared` are in the home, and `local` only on this machine."""

    def __init__(
        self, shared: list[RepositoryEntry], local: list[RepositoryEntry], *, is_whole: bool
    ) -> None:
        replaced = {entry.replaces for entry in (*shared, *local)} - {""}
        shared, local = (
            [entry for entry in some if entry.checkout not in replaced] for some in (shared, local)
        )
        self.shared, self.local = shared, local
        self.is_whole = is_whole
        """False while a file cannot be read. Any plain name may then be taken."""
        self._groups = _same_repositories([*shared, *local])
        # A name in the home beats one that only this machine has used, and of those the first holds.
        self._holders: dict[str, list[RepositoryEntry]] = defaultdict(list)
        for entry in shared:
            self._holders[entry.project].append(entry)
        for entry in local:
            self._holders.setdefault(entry.project, [entry])

    def with_local(self, local: list[RepositoryEntry]) -> KnownRepositories:
        return KnownRepositories(self.shared, local, is_whole=self.is_whole)

    def latest(self, checkout: str) -> RepositoryEntry | None:
        """Return the newest entry for a checkout, if it has one."""
        entries = reversed([*self.shared, *self.local])
        return next((entry for entry in entries if entry.checkout.partition("+")[0] == checkout), None)

    def same_as(self, entry: RepositoryEntry) -> list[RepositoryEntry]:
        """Return all entries of this one's repository, in order."""
        return self._groups[entry]

    def project_of(self, entry: RepositoryEntry) -> str:
        """Return the first name that its repository has had, or could have, and that no other holds."""
        group = self.same_as(entry)
        longer = project_name(f"{entry.owner}-{entry.name}")
        plain = entry.name if self.is_whole else ""
        names = filter(None, (*(known.project for known in group), plain, longer))
        free = (name for name in names if all(holder in group for holder in self._holders.get(name, ())))
        return next(free, f"{longer}-{checksum(group[0].remote or group[0].checkout)}")


def _same_repositories(entries: list[RepositoryEntry]) -> dict[RepositoryEntry, list[RepositoryEntry]]:
    """Return, for each entry, all those of its repository in order."""
    groups = {entry: [entry] for entry in entries}
    order = {entry: at for at, entry in enumerate(groups)}

    def join(one: RepositoryEntry, other: RepositoryEntry) -> None:
        if groups[one] is not groups[other]:
            joined = sorted(groups[one] + groups[other], key=order.__getitem__)
            groups.update(dict.fromkeys(joined, joined))

    def paths(entry: RepositoryEntry) -> set[str]:
        return {known.remote.partition("/")[2] for known in groups[entry]} - {""}

    first: dict[str, RepositoryEntry] = {}
    for entry in order:
        for identifier in filter(None, (entry.checkout, entry.remote)):
            join(entry, first.setdefault(identifier, entry))
    # Repositories made from one template share their history, so that counts only with one name, and only
    # where the remotes do not differ in more than the host.
    same_history: dict[tuple[str, str], list[RepositoryEntry]] = defaultdict(list)
    for entry in (entry for entry in order if entry.first_commit):
        for other in same_history[entry.first_commit, entry.name]:
            if not (paths(entry) and paths(other)) or paths(entry) & paths(other):
                join(entry, other)
        same_history[entry.first_commit, entry.name].append(entry)
    return groups
