"""The memories, what changed among them, and the trash."""

from __future__ import annotations

from datetime import timedelta

from agentlife.hosting import masked_note, purge_note, remembered_note, restore_hints, tidy_note
from agentlife.hosts.web.render import link
from agentlife.hosts.web.visit import Context, Done, Visit

_FILES_NAMED = 5


def memories(visit: Visit) -> Context:
    agent, cwd = visit.agent, visit.cwd
    listed = agent.browse.memories(
        words=visit["q"].strip(), path=visit["in"], stage=visit["stage"], page=visit.page, cwd=cwd
    )
    rows, opened = listed.rows.items, agent.browse.row(visit["open"], cwd=cwd)
    # A link from elsewhere names a record that may lie on any page.
    shown_first = [opened] if opened and opened not in rows else []
    return {
        "paged": listed.rows,
        "rows": shown_first + rows,
        "why": agent.why(opened.id, cwd=cwd) if opened else None,
        "files": listed.files,
        "stages": listed.stages,
        "total": listed.total,
    }


def changes(visit: Visit) -> Context:
    since = visit.agent.home.now().date() - timedelta(7)
    paged = visit.agent.browse.changes(since, page=visit.page, cwd=visit.cwd)
    return {"paged": paged, "events": paged.items}


def trash(visit: Visit) -> Context:
    """List the trash. With `purge`, that row shows what would be erased and asks."""
    paged, erased = visit.agent.browse.trash(page=visit.page, cwd=visit.cwd), []
    if any(row.id == visit["purge"] for row in paged.items):
        erased = visit.agent.forget(
            visit["purge"], True, cwd=visit.cwd, wait=False, confirm=lambda _: False
        ).erased
    return {"paged": paged, "rows": paged.items, "erased": erased}


def remember(visit: Visit) -> Done:
    memory = visit.agent.remember(visit["text"], cwd=visit.cwd)
    is_plain = not (memory.masked or memory.known or memory.replaced)
    note = visit.say("memory.remembered") if is_plain else remembered_note(visit.agent.home.language, memory)
    path = memory.path.removeprefix(f"spaces/{visit.place.space}/")
    return Done(note, go=link("memory", **{"in": path}), lasting=not is_plain)


def reword(visit: Visit) -> Done:
    if visit["text"] == visit["expected"]:
        return Done()
    memory = visit.agent.reword(visit["id"], visit["text"], expected=visit["expected"], cwd=visit.cwd)
    return Done(masked_note(visit.agent.home.language, memory) or visit.say("saved"))


def pin(visit: Visit) -> Done:
    memory = visit.agent.pin(visit["id"], bool(visit["pinned"]), cwd=visit.cwd)
    return Done(visit.say("memory.pinned" if memory.pinned else "memory.unpinned"))


def forget(visit: Visit) -> Done:
    gone = visit.agent.forget(visit["id"], purge=bool(visit["purge"]), cwd=visit.cwd, wait=False)
    if gone.purged:
        places = ", ".join(list(dict.fromkeys(passage.path for passage in gone.left))[:_FILES_NAMED])
        return Done(
            " ".join(filter(None, [purge_note(visit.agent.home.language, gone), places and f"({places})"])),
            lasting=True,
        )
    note = visit.say("memory.forgot_with", count=len(gone.also)) if gone.also else visit.say("memory.forgot")
    note = " ".join([note, *restore_hints(visit.agent.home.language, gone)])
    return Done(note, undo={"route": "restore", "id": gone.id}, lasting=bool(gone.replaced))


def restore(visit: Visit) -> Done:
    memory = visit.agent.restore(visit["id"], cwd=visit.cwd)
    return Done(visit.agent.home.language.say("cli.restored", path=memory.path))


def tidy(visit: Visit) -> Done:
    return Done(tidy_note(visit.agent.tidy(cwd=visit.cwd), visit.agent.home.language))
