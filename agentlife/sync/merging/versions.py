"""Which of two versions of one record stands."""

from __future__ import annotations

from msgspec.structs import replace

from agentlife.store.markdown import splice
from agentlife.store.markdown.lines import STAMP
from agentlife.store.records import STAGES, Record
from agentlife.store.stamp import with_values
from agentlife.sync.merging.merge_order import changed_side
from agentlife.sync.merging.pieces import Piece
from agentlife.text.ids import derived_id


def record_of(piece: Piece) -> Record:
    assert piece.record
    return piece.record


def _rank(piece: Piece) -> tuple[object, ...]:
    """Rank a version by: a person's text, the latest mention, a pin, and then how far it has faded."""
    record = record_of(piece)
    return (
        record.typed,
        record.last_seen,
        record.mentions,
        record.pinned,
        STAGES.index(record.stage),
        len(record.sources),
        record.time,
        piece.wording,
    )


def outlives_deletion(old: Record, now: Record) -> bool:
    """Return whether a line that one side removed stays, as the other's user worked on it. Fading is no such work."""
    is_edited = now.typed and now.text != old.text
    return is_edited or now.pinned > old.pinned or now.last_seen > old.last_seen or bool(now.archive_part)


def _merged_field(name: str, old: Record | None, one: Record, other: Record) -> str:
    """Return the merged value of one field of the stamp. If both sides changed it, the higher value wins."""
    before, *values = (((record and record.fields) or {}).get(name, "") for record in (old, one, other))
    if old and before in values:
        return changed_side(before, *values)
    return max(values, key=lambda value: (int(value) if value.isdecimal() else -1, value))


def merge_versions(base: Piece | None, ours: Piece, theirs: Piece) -> tuple[str, Piece | None]:
    """Return the text that stands, and the losing version if a person reworded both."""
    if ours.wording == theirs.wording or (base and base.wording == theirs.wording):
        return ours.text, None
    if base and base.wording == ours.wording:
        return theirs.text, None
    old = base.record if base else None

    def is_reworded(piece: Piece) -> bool:
        return record_of(piece).typed and (not old or record_of(piece).text != old.text)

    loser, winner = sorted((ours, theirs), key=lambda piece: (is_reworded(piece), _rank(piece)))
    # With its line numbers within the piece, where it is rewritten below.
    won = replace(record_of(winner), line=1, end=len(splice.FileLines(winner.text).lines) - 1)
    lost = record_of(loser)
    if is_reworded(loser) and won.key != lost.key and won.kind != "turn":
        return winner.text, loser
    new = replace(
        won, pinned=changed_side(old.pinned, won.pinned, lost.pinned) if old else won.pinned or lost.pinned
    )
    if won.done is not None and lost.done is not None:
        new = replace(new, done=changed_side(old.done, won.done, lost.done) if old else won.done or lost.done)
    if won.kind in ("goal", "reminder"):
        names = (won.fields or {}) | (lost.fields or {})
        fields = {name: value for name in names if (value := _merged_field(name, old, won, lost))}
        new = replace(new, fields=fields or None)
    return winner.text if new == won else splice.apply(winner.text, [(won, new)]), None


def as_rival(piece: Piece, other: str) -> tuple[str, str]:
    """Return the id and text of a rewording that is kept beside the line with the id `other`."""
    record = record_of(piece)
    [(key, value)] = (with_values(None, {"rival": other}) or {}).items()  # As it is spelled on disk.
    if stamp := STAMP.search(piece.text):
        new_id = derived_id(record.id, record.key)
        marked = f"<!-- m:{new_id}{(stamp[3] or '').rstrip()} {key}:{value} -->"
        return new_id, piece.text[: stamp.start()] + marked + piece.text[stamp.end() :]
    line = piece.text.rstrip()
    return record.id, f"{line} <!-- m:{record.id} {key}:{value} -->{piece.text[len(line) :]}"
