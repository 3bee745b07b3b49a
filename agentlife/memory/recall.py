"""Deliberate searching, and finding the one record that someone means."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import islice

from msgspec.structs import asdict, replace

from agentlife.errors import AgentlifeError
from agentlife.memory.display import as_memory
from agentlife.memory.view import MemoryView
from agentlife.results.memory import Hit
from agentlife.search.excerpt import excerpt
from agentlife.search.query import Query
from agentlife.search.terms import content_terms
from agentlife.store.layout import role
from agentlife.store.markdown.equal_lines import heading_of
from agentlife.store.records import Kind, Record, Status
from agentlife.text.ids import text_id
from agentlife.text.strings import clip, fold

_MOST_LISTED = 8
_MOST_NEAREST = 5
_HITS_COMPARED = 200
_MEMORIES = frozenset[Kind](["memory", "instruction"])
_START_OF_ID = re.compile(r"\[[0-9a-f]{4,}\]|[0-9a-f]{7,}")


class NoMatch(AgentlifeError):
    """Nothing has this id or these words."""


def only_quotes(record: Record) -> bool:
    """Return whether a record was put together by rule from other lines, which a search finds by themselves."""
    is_derived = record.kind in ("summary", "diary", "goal") and bool(record.sources)
    return is_derived and not (record.typed or record.author)


def recall(view: MemoryView, query: Query, k: int, project: str | None, *, only: bool = False) -> list[Hit]:
    """Return the best `k` hits for a query. With `project` None, everything is searched.

    A project's memories stay in it. Outside any project, talk from all of them is found.
    With `only`, what belongs to no project is left out.
    """
    hits: list[Hit] = []
    for match, status in view.search(replace(query, project=project or None, by_cues=True)) if k > 0 else ():
        record = view.full(match.record)
        is_out_of_reach = project == "" and record.is_memory and record.project
        if is_out_of_reach or (only and not record.project) or (only_quotes(record) and not query.kinds):
            continue
        status = view.status(record) if record is not match.record else status
        why = "; ".join([*_status_notes(view, status), match.why])
        memory = as_memory(view, record)
        passage = excerpt(memory.text, query.text, view.home)
        hits.append(
            Hit(**asdict(memory), score=float(match.score), why=why, standing=status, passage=passage)
        )
        if len(hits) == k:
            break
    return hits


def has_phrase(text: str, words: str) -> bool:
    """Return whether the text has these words, whole: "44" must not mean the memory about port 8443."""
    edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return bool(re.search(edge + re.escape(fold(words)) + edge, fold(text)))


def records_with_words(
    view: MemoryView, words: str, project: str | None, kinds: Collection[str]
) -> list[Record]:
    """Return every record that is not forgotten and has these words, as they stand or in any form and order."""
    language = view.home.language
    terms = content_terms(words, language)
    # The index leaves out words such as "The Who".
    pages = (
        page for path, page in view.store.pages.items() if "turn" in kinds or role(path).kind == "memory"
    )
    among = view.index.having(words) if terms else (record for page in pages for record in page.records)
    found = [
        record
        for record in among
        if record.kind in kinds and (project is None or record.project in ("", project))
        if has_phrase(record.text, words) or (terms and terms <= content_terms(record.text, language))
    ]
    found.sort(key=lambda record: (record.path, record.line))
    return [record for record, _ in view.distinct(found, lambda record: record)]


def _memories_with(view: MemoryView, words: str, project: str) -> list[Record]:
    """Return the current memories with exactly this text, or else all that hold these words."""
    # The words themselves may be the id of equal lines under several headings.
    keys = {words, text_id(words), text_id(words, project)}
    exact = view.current(r for key in sorted(keys) for r in view.store.by_text(key) if r.is_memory)
    ours = [record for record in exact if record.project == project] or exact
    return list({record.key: record for record in ours}.values()) or records_with_words(
        view, words, project, _MEMORIES
    )


def _nearest(view: MemoryView, words: str, project: str) -> list[Record]:
    """Return the memories, or else the turns, that have most of the words."""
    language = view.home.language
    terms = content_terms(words, language)
    for kinds in (_MEMORIES, frozenset[Kind](["turn"])):
        hits = islice(
            view.search(Query(words, view.home.now(), kinds=kinds, project=project)), _HITS_COMPARED
        )
        near = [
            (len(terms & content_terms(m.record.text, language)), m.record) for m, _ in hits if not m.through
        ]
        if near:
            return [record for _, record in sorted(near, key=lambda pair: -pair[0])[:_MOST_NEAREST]]
    return []


def _as_listed(view: MemoryView, record: Record) -> str:
    """Return a record as an error lists it: its id, its status unless it is current, and the start of its text."""
    note = "".join(f"({note}) " for note in _status_notes(view, view.status(record)))
    heading = heading_of(record) if record.is_memory else ""
    text = f"{heading}: {record.text}" if heading else record.text
    return f"{record.id} {note}{clip(view.home.mask(text).text, 60 + len(heading))}"


def _status_notes(view: MemoryView, status: Status) -> list[str]:
    """Return the note that marks a record as archived or outdated. A current one has none."""
    return [] if status == "current" else [view.home.language.say(f"agent.standing.{status}")]


def resolve(
    view: MemoryView, target: str, project: str, among: list[Record] | None = None, *, to_read: bool = False
) -> Record:
    """Return the record with this id, or the one memory that holds these words.

    Several matches are listed in an error, never guessed at. With `to_read`, a current memory goes before its
    earlier versions. With `among`, which is the trash, words are looked for there and then in the archive.
    """
    target = target.strip()
    record_id = target.strip("[]").removeprefix("m:")
    if not any(map(str.isalnum, record_id)) and record_id.isascii():
        raise AgentlifeError("agent.no_target")
    if record := view.get(record_id):
        return record
    found = [r for r in among or () if r.id == record_id or has_phrase(r.text, target)]
    along = {other for record in found for other in view.store.tombstones.along_with(record.id)}
    if not (found := [record for record in found if record.id not in along]):
        found = _memories_with(view, target, project)
        reworded = {old.id for record in found for old in view.earlier_wordings(record)}
        found = [record for record in found if record.id not in reworded]
        if among is not None:
            found = [r for r in found if view.status(r) != "current"]
        elif to_read:
            found = view.current(found) or found
    # In a large home some id starts with "cafe" or "2024", so a short start counts only in its brackets.
    if not found and _START_OF_ID.fullmatch(target):
        found = [
            r for r in (view.memories(project) if among is None else among) if r.id.startswith(record_id)
        ]
    if not found:
        near = (
            "; ".join(_as_listed(view, r) for r in _nearest(view, target, project)) if among is None else ""
        )
        raise NoMatch("agent.only_near" if near else "agent.no_match", target=clip(target, 60), listed=near)
    if len(found) > 1:
        listed = "; ".join(_as_listed(view, record) for record in found[:_MOST_LISTED])
        more = " …" if len(found) > _MOST_LISTED else ""
        raise AgentlifeError("agent.several_match", count=len(found), listed=listed + more)
    return view.get(found[0].id) or found[0]
