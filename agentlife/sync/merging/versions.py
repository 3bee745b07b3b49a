"""Which of two versions of one record stands."""

from __future__ import annotations

from msgspec.structs import replace

from agentlife.store.markdown import splice
from agentlife.store.markdown.lines import STAMP
from agentlife.store.records import STAGES, Record
from agentlife.sync.merging.merge_order import changed
from agentlife.sync.merging.pieces import Piece
from agentlife.text.ids import derived_id

RIVAL = "rival"
"""The stamp field that names the other rewording of the same line."""


def record_of(piece: Piece) -> Record:
    assert piece.record
    return piece.record


def _rank(piece: Piece) -> tuple[object, ...]:
    """A person's text, then the latest mention, then a pin, then whichever has faded further."""
    r = record_of(piece)
    return (
        r.typed, r.last_seen, r.mentions, r.pinned, STAGES.index(r.stage), len(r.sources), r.time,
        piece.wording,
    )  # fmt: skip


def outlives_deletion(was: Record, now: Record) -> bool:
    """A line that one side removed stays if the other's user has worked on it since. Fading is no such work."""
    is_edited = now.typed and now.text != was.text
    return is_edited or now.pinned > was.pinned or now.last_seen > was.last_seen or bool(now.shelf)


def _field(name: str, was: Record | None, one: Record, other: Record) -> str:
    before, *values = (((record and record.fields) or {}).get(name, "") for record in (was, one, other))
    if was and before in values:
        return changed(before, *values)
    return max(values, key=lambda value: (int(value) if value.isdecimal() else -1, value))


def combined(base: Piece | None, ours: Piece, theirs: Piece) -> tuple[str, Piece | None]:
    """The text that stands, and the other version if a person wrote both."""
    if ours.wording == theirs.wording or (base and base.wording == theirs.wording):
        return ours.text, None
    if base and base.wording == ours.wording:
        return theirs.text, None
    was = base.record if base else None

    def is_reworded(piece: Piece) -> bool:
        return record_of(piece).typed and (not was or record_of(piece).text != was.text)

    loser, winner = sorted((ours, theirs), key=lambda piece: (is_reworded(piece), _rank(piece)))
    best, rest = (
        replace(record_of(winner), line=1, end=len(splice.Text(winner.text).lines) - 1),
        record_of(loser),
    )
    if is_reworded(loser) and best.key != rest.key and best.kind != "turn":
        return winner.text, loser
    new = replace(
        best, pinned=changed(was.pinned, best.pinned, rest.pinned) if was else best.pinned or rest.pinned
    )
    if best.done is not None and rest.done is not None:
        new = replace(new, done=changed(was.done, best.done, rest.done) if was else best.done or rest.done)
    if best.kind in ("goal", "reminder"):
        names = (best.fields or {}) | (rest.fields or {})
        fields = {name: value for name in names if (value := _field(name, was, best, rest))}
        new = replace(new, fields=fields or None)
    return winner.text if new == best else splice.apply(winner.text, [(best, new)]), None


def as_rival(piece: Piece, other: str) -> tuple[str, str]:
    """The id and text of a rewording that is kept beside the line with the id `other`."""
    record = record_of(piece)
    if stamp := STAMP.search(piece.text):
        name = derived_id(record.id, record.key)
        marked = f"<!-- m:{name}{(stamp[3] or '').rstrip()} {RIVAL}:{other} -->"
        return name, piece.text[: stamp.start()] + marked + piece.text[stamp.end() :]
    line = piece.text.rstrip()
    return record.id, f"{line} <!-- m:{record.id} {RIVAL}:{other} -->{piece.text[len(line) :]}"
