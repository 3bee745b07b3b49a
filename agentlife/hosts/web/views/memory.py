"""The memories, what changed among them, and the trash."""

from __future__ import annotations

import re
from collections import Counter
from datetime import timedelta
from itertools import islice

from agentlife.hosts.web.render import link
from agentlife.hosts.web.visit import Context, Done, Visit
from agentlife.memory.results import shown
from agentlife.memory.view import Library
from agentlife.store.layout import role
from agentlife.store.records import Record
from agentlife.tools import masked_note, offered_back, purge_note, remembered

_AREAS = ("core", "inbox", "projects", "topics")
_MOST_FOUND = 120
_FILES_NAMED = 5


def _by_file(library: Library) -> dict[str, list[Record]]:
    def gather() -> dict[str, list[Record]]:
        files: dict[str, list[Record]] = {}
        for record in current:
            files.setdefault(record.path, []).append(record)
        order = sorted(files, key=lambda path: _AREAS.index(role(path).area))
        return {path: files[path][:: -1 if role(path).area == "inbox" else 1] for path in order}

    current = library.memories(None)
    return library.derived("page: files", gather, current)


def _archived(library: Library) -> list[Record]:
    def gather() -> list[Record]:
        shelved = (record for page in library.store.area("archive") for record in page.records)
        whole = [r for r in shelved if r.is_memory and r.stage == "archived" and library.get(r.id) is r]
        return [record for record in reversed(whole) if library.standing(record) == "archived"]

    return library.derived("page: archived", gather, library.store.memory_version)


def _found(visit: Visit, words: str, among: list[Record]) -> list[Record]:
    """First the lines with a word that starts so, as it may be half typed; then what recall finds."""
    library, lowered = visit.space.library, words.lower()
    starts = re.compile(rf"(?<![a-z]){re.escape(lowered)}" if lowered[0].isascii() else "").search
    typed = (r for r in among if lowered in (text := r.text.lower()) and starts(text))
    found = list(islice(typed, _MOST_FOUND))
    hits = visit.agent.recall(words, _MOST_FOUND // 3, cwd=visit.cwd, all_projects=True)
    found += filter(None, (library.get(hit.id) for hit in hits))
    return sorted({record.id: record for record in found}.values(), key=lambda record: not record.is_memory)


def _row(visit: Visit, record: Record) -> Context:
    library = visit.space.library
    standing = library.standing(record)
    outlook = visit.space.upkeep.outlook(record) if record.is_memory else {"lasting": "", "next": None}
    return (
        shown(library, record)
        | outlook
        | {"file": record.path, "standing": standing, "role": role(record.path)}
    )


def memories(visit: Visit) -> Context:
    library, stage, path, words = visit.space.library, visit["stage"], visit["in"], visit["q"].strip()
    files, archived = _by_file(library), _archived(library)
    everything = library.derived("page: all", lambda: [r for file in files.values() for r in file], files)
    stages = library.derived("page: stages", lambda: Counter(r.stage for r in everything), files)
    listed = archived if stage == "archived" else files.get(path, []) if path else everything
    if words:
        listed = [record for record in _found(visit, words, listed) if path in ("", record.path)]
    if stage:
        listed = [record for record in listed if record.stage == stage and record.is_memory]
    opened = library.get(visit["open"])
    if opened and library.standing(opened) == "forgotten":
        opened = None
    paged = visit.paged(listed)
    # A link from elsewhere names a record that may lie on any page.
    shown_first = [opened] if opened and opened not in paged.items else []
    return {
        "paged": paged,
        "rows": [_row(visit, record) for record in (*shown_first, *paged.items)],
        "why": visit.space.upkeep.why(opened.id) if opened else None,
        "files": [(path, role(path), len(records)) for path, records in files.items()],
        "stages": {**stages, "archived": len(archived)},
        "total": len(everything),
    }


def changes(visit: Visit) -> Context:
    since = visit.agent.home.now().date() - timedelta(7)
    library, audit = visit.space.library, visit.space.upkeep.audit()
    inputs = library.store.memory_version, library.store.edits.pending, since
    paged = visit.paged(library.derived("page: changes", lambda: audit.events(since, None)[::-1], inputs))
    return {"paged": paged, "events": audit.worded(paged.items)}


def trash(visit: Visit) -> Context:
    """With `purge`, that row shows what would be erased and asks."""
    library, trashed = visit.space.library, visit.space.forgetting.trash
    paged = visit.paged(trashed.contents())
    rows = [
        shown(library, record) | {"also": [shown(library, other) for other in trashed.went_with(record.id)]}
        for record in paged.items
    ]
    erased = []
    if any(row["id"] == visit["purge"] for row in rows):
        erased = visit.agent.forget(
            visit["purge"], True, cwd=visit.cwd, wait=False, confirm=lambda _: False
        ).erased
    return {"paged": paged, "rows": rows, "erased": erased}


def remember(visit: Visit) -> Done:
    memory = visit.agent.remember(visit["text"], cwd=visit.cwd)
    is_plain = not (memory.masked or memory.known or memory.replaced)
    note = visit.say("memory.remembered") if is_plain else remembered(visit.agent, memory)
    path = memory.path.removeprefix(f"spaces/{visit.place.space}/")
    return Done(note, go=link("memory", **{"in": path}), lasting=not is_plain)


def reword(visit: Visit) -> Done:
    if visit["text"] == visit["expected"]:
        return Done()
    memory = visit.agent.reword(visit["id"], visit["text"], expected=visit["expected"], cwd=visit.cwd)
    return Done(masked_note(visit.agent, memory) or visit.say("saved"))


def pin(visit: Visit) -> Done:
    memory = visit.agent.pin(visit["id"], bool(visit["pinned"]), cwd=visit.cwd)
    return Done(visit.say("memory.pinned" if memory.pinned else "memory.unpinned"))


def forget(visit: Visit) -> Done:
    gone = visit.agent.forget(visit["id"], purge=bool(visit["purge"]), cwd=visit.cwd, wait=False)
    if gone.purged:
        places = ", ".join(list(dict.fromkeys(passage.path for passage in gone.left))[:_FILES_NAMED])
        return Done(
            " ".join(filter(None, [purge_note(visit.agent, gone), places and f"({places})"])), lasting=True
        )
    note = visit.say("memory.forgot_with", count=len(gone.also)) if gone.also else visit.say("memory.forgot")
    note = " ".join([note, *offered_back(visit.agent, gone)])
    return Done(note, undo={"route": "restore", "id": gone.id}, lasting=bool(gone.replaced))


def restore(visit: Visit) -> Done:
    memory = visit.agent.restore(visit["id"], cwd=visit.cwd)
    return Done(visit.agent.home.language.say("cli.restored", path=memory.path))


def tidy(visit: Visit) -> Done:
    return Done(visit.space.upkeep.tidied(visit.space.upkeep.tidy()))
