"""Merging Markdown and YAML by piece. Records are followed across files, so a move and an edit both hold."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from agentlife.store.config.check import check
from agentlife.store.layout import is_read, role
from agentlife.store.markdown import yaml
from agentlife.store.markdown.lines import is_bare
from agentlife.store.records import Record
from agentlife.sync.merging.merge_order import Value, changed_side, ordered_texts
from agentlife.sync.merging.pieces import HEADER, LINE_END, Piece, PieceTree
from agentlife.sync.merging.versions import as_rival, merge_versions, outlives_deletion, record_of

TombstoneVerdict = Literal["", "restored", "forgotten", "purged"]
"""What the tombstones say of a record. `restored` means that one side does not know it yet."""
_Side = Mapping[str, PieceTree]
"""The files of the base, of ours or of theirs. Lists of sides and of versions are in that order."""
_SIMILAR_ENOUGH = 50
"""The similarity, from 0 to 100, from which a line counts as a rewording of another."""
_MOST_COMPARED = 500


def _id_scope(path: str) -> str:
    """Return a name for the files within which a record keeps its identity.

    The archive has scopes of its own, since a faded line and its full wording are two records with one id.
    """
    file = role(path)
    if is_read(path) and is_read(path.rpartition("/")[0], is_folder=True):
        if file.kind == "memory":
            return file.archive_part or "memory"
        if file.area == "log":
            return "log"
    return path


def _matched(sides: Sequence[_Side]) -> list[list[Piece | None]]:
    """Return the base's, our and their version of every piece.

    A record is matched by its id across files. One whose id is not unique, and any other piece, is matched by its
    place. A new line without a stamp is matched within its file.
    """
    named = [
        [(piece, (_id_scope(path), piece.key[0])) for path, file in side.items() for piece in file.pieces]
        for side in sides
    ]
    counts = [Counter(name for piece, name in pieces if piece.record) for pieces in named]
    found: dict[object, list[Piece | None]] = defaultdict(lambda: [None, None, None])
    for side, pieces in enumerate(named):
        for piece, name in pieces:
            if not piece.record or any(count[name] > 1 for count in counts):
                found[piece.place, piece.key][side] = piece
            elif is_bare(piece.record) and not counts[0][name]:
                found[piece.path, piece.key][side] = piece
            else:
                found[name][side] = piece
    return list(found.values())


def _is_written_from_log(paragraph: Record) -> bool:
    """Return whether a diary paragraph was written from the day's log, as the other machine may have done too."""
    return not paragraph.typed and paragraph.author != "agent"


def _rewording_of(old: Piece, added: list[Piece]) -> Piece | None:
    """Return the added line in the same place that is most like a deleted one, if any is similar enough."""
    # Imported here, since it is slow to load and few merges need it.
    from rapidfuzz import fuzz, process  # noqa: PLC0415

    nearby = {piece: piece.wording for piece in added[:_MOST_COMPARED] if piece.place == old.place}
    found = process.extractOne(old.wording, nearby, scorer=fuzz.ratio, score_cutoff=_SIMILAR_ENOUGH)
    return found[2] if found else None


def _rank_of_entry(entry: list[Piece]) -> tuple[int, list[str]]:
    """Rank a diary entry by how many sources it has. Its words break a tie alike on both machines."""
    return len({source for piece in entry for source in record_of(piece).sources}), [p.wording for p in entry]


class LineMerge:
    """A finished merge of three sides' files. `verdict` tells what the tombstones say of a record."""

    def __init__(self, sides: Sequence[_Side], verdict: Callable[[Record], TombstoneVerdict]) -> None:
        self.displaced: dict[str, list[str]] = defaultdict(list)
        """For each file, the texts that lost a conflict in it."""
        self._sides = sides
        self._verdict = verdict
        paths = sorted(sides[1].keys() | sides[2].keys())
        self._endings = {path: self._style(path, lambda file: file.ending) for path in paths}
        for side in sides:
            for path in side.keys() & self._endings.keys():
                side[path].end_lines_with(self._endings[path])
        matched = _matched(sides)
        self._ids = {piece.key[0] for versions in matched for piece in versions[1:] if piece}
        dropped = {piece for path in paths for piece in self._drop_lesser_diary(path)}
        for base, ours, theirs in matched:
            if any(piece and piece.record for piece in (ours, theirs)):
                self._merge_record(base, *(None if p in dropped else p for p in (ours, theirs)))
            elif ours or theirs:
                self._merge_other(base, ours, theirs)
        self._mark_rivals(matched)
        self.texts = {path: self._text(path) for path in paths}
        """The merged text of each file. None means that it is deleted."""

    def _style(self, path: str, of: Callable[[PieceTree], Value]) -> Value:
        """Return the merged value of a trait of a whole file, such as its line ends or its BOM."""
        base, ours, theirs = (side.get(path) for side in self._sides)
        if ours and theirs and (base or ours.pieces):
            return changed_side(of(base or theirs), of(ours), of(theirs))
        return of(theirs if theirs and (theirs.pieces or not ours) else self._sides[1][path])

    def _displace(self, piece: Piece) -> None:
        self.displaced[piece.path].append(piece.wording)

    def _drop_lesser_diary(self, path: str) -> list[Piece]:
        """If both machines wrote a day's entry, drop the one that knew less of the day, and return its pieces."""
        is_new_on_both = [path in side for side in self._sides] == [False, True, True]
        if not (is_new_on_both and role(path).kind in ("diary", "dream")):
            return []
        ours, theirs = ({p.key: p for p in side[path].pieces if p.record} for side in self._sides[1:])
        our_entry, their_entry = (
            [p for p in side.values() if _is_written_from_log(record_of(p))] for side in (ours, theirs)
        )
        if all(
            p.key not in ours or ours[p.key].wording == p.wording or record_of(ours[p.key]).typed
            for p in their_entry
        ):
            return []
        lesser = min(our_entry, their_entry, key=_rank_of_entry)
        for piece in lesser:
            piece.kept = False
            self._displace(piece)
        return lesser

    def _merge_other(self, base: Piece | None, ours: Piece | None, theirs: Piece | None) -> None:
        """Merge the versions of a piece that is no record, such as a heading. Where both changed it, ours wins."""
        if ours and theirs:
            theirs.kept = False
            if base and base.text == ours.text:
                ours.text = theirs.text
            elif theirs.wording not in (ours.wording, base and base.wording):
                header = _merged_header(base, ours, theirs) if ours.rank == HEADER else None
                ours.text = header or ours.text
                self._displace(theirs)
        elif base and (only := ours or theirs):
            only.kept = only.wording != base.wording

    def _merge_record(self, base: Piece | None, ours: Piece | None, theirs: Piece | None) -> None:
        """Merge the versions of a record, or drop them if it was forgotten or one side deleted it."""
        present = [piece for piece in (ours, theirs) if piece]
        if not present:
            return
        record = record_of(present[0])
        verdict = self._verdict(record)
        is_live = record.is_memory and _id_scope(record.path) == "memory"
        if verdict == "purged" or (verdict == "forgotten" and is_live):
            for piece in present:
                piece.kept = False
                version = record_of(piece)
                is_reworded = version.typed and not (base and record_of(base).text == version.text)
                if verdict == "forgotten" and is_reworded and not is_bare(version):
                    self._displace(piece)
        elif ours and theirs:
            self._merge_both(base, ours, theirs)
        elif base and not (verdict == "restored" and is_live):
            is_changed = present[0].wording != base.wording
            present[0].kept = is_changed and outlives_deletion(record_of(base), record)

    def _merge_both(self, base: Piece | None, ours: Piece, theirs: Piece) -> None:
        """Keep one version of a record that both sides have: in the place that it was moved to, with merged text."""
        if base and base.place in (ours.place, theirs.place):
            stays = theirs if base.place == ours.place != theirs.place else ours
        else:  # Lines move out of the inbox and into the archive, not the other way.
            stays = min(ours, theirs, key=lambda p: (role(p.path).area == "inbox", p.path))
        text, rival = merge_versions(base, ours, theirs)
        if rival:
            rival_id, line = as_rival(rival, stays.key[0])
            is_forgotten = self._verdict(Record(rival_id, "memory", "")) in ("forgotten", "purged")
            if not (rival_id in self._ids or is_forgotten):
                text += line
        if text != stays.text:
            if ours.place != theirs.place:
                indent = stays.text[: len(stays.text) - len(stays.text.lstrip())]
                text = indent + LINE_END.sub(self._endings[stays.path], text).lstrip()
            stays.text = text
        (theirs if stays is ours else ours).kept = False

    def _mark_rivals(self, matched: list[list[Piece | None]]) -> None:
        """Mark two different rewordings of one line without a stamp as rivals.

        Such a line changes its id with its text, so the two rewordings look like two additions.
        """
        deleted, our_new, their_new = alone = [list[Piece]() for _ in self._sides]
        for versions in matched:
            if versions.count(None) == 2:
                side, piece = next((side, piece) for side, piece in enumerate(versions) if piece)
                if piece.kept and piece.record and is_bare(piece.record) and "\n" not in piece.wording:
                    alone[side].append(piece)
        for old in deleted[:_MOST_COMPARED] if our_new and their_new else ():
            if _id_scope(old.path) != "memory":
                continue
            ours, theirs = _rewording_of(old, our_new), _rewording_of(old, their_new)
            if ours and theirs:
                our_new.remove(ours)
                their_new.remove(theirs)
                theirs.text = as_rival(theirs, ours.key[0])[1]

    def _text(self, path: str) -> str | None:
        """Put a file together from its kept pieces. Return None if it is deleted."""
        base, ours, theirs = (side[path].top if path in side else [] for side in self._sides)
        ending = self._endings[path]
        pieces = ordered_texts(base, ours, theirs, ending)
        is_deleted = path in self._sides[0] and not all(path in side for side in self._sides[1:])
        if is_deleted and not pieces:
            return None
        tail, lacks_last_newline = self._style(path, lambda file: file.tail)
        text = self._style(path, lambda file: file.bom) + "".join(pieces) + tail
        return text.removesuffix(ending) if lacks_last_newline else text


def merge_yaml(base: str, ours: str, theirs: str) -> tuple[str, bool]:
    """Merge YAML by key. Where both sides changed one, ours wins. Also return whether that happened."""
    name = "merged.yaml"
    merge = LineMerge([{name: PieceTree(name, text.encode())} for text in (base, ours, theirs)], lambda _: "")
    text = merge.texts[name] or ""
    try:
        yaml.load(text.removeprefix("\ufeff"))
    except yaml.BadYaml:
        if check(text).problems:  # The settings' own reader takes slips that YAML does not.
            return ours, True
    return text, bool(merge.displaced)


def _merged_header(base: Piece | None, ours: Piece, theirs: Piece) -> str | None:
    """Return a file's frontmatter merged by key, or None if ours has no rules around it."""

    def parts(piece: Piece | None) -> tuple[str, str, str]:
        """Split it into the opening rule, the YAML and the closing rule."""
        lines = piece.text.splitlines(keepends=True) if piece else []
        rules = [at for at, line in enumerate(lines) if line.rstrip() in ("---", "...")]
        start, stop = (rules[0] + 1, rules[-1]) if len(rules) > 1 else (0, 0)
        return "".join(lines[:start]), "".join(lines[start:stop]), "".join(lines[stop:])

    opening, inside, closing = parts(ours)
    return opening + merge_yaml(parts(base)[1], inside, parts(theirs)[1])[0] + closing if opening else None
