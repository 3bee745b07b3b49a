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
from agentlife.sync.merging.merge_order import Value, changed, weave
from agentlife.sync.merging.pieces import HEADER, LINE_END, Piece, Sheet
from agentlife.sync.merging.versions import as_rival, combined, outlives_deletion, record_of

Fate = Literal["", "restored", "forgotten", "purged"]
"""What the tombstones say of a record. `restored` means that one side does not know it yet."""
Sheets = Mapping[str, Sheet]
_REWORDED = 50
_MOST_COMPARED = 500


def _range(path: str) -> str:
    """The files within which a record keeps its identity. A faded line and its full wording are two."""
    file = role(path)
    if is_read(path) and is_read(path.rpartition("/")[0], is_folder=True):
        if file.kind == "memory":
            return file.shelf or "memory"
        if file.area == "log":
            return "log"
    return path


def _matched(sides: Sequence[Sheets]) -> list[list[Piece | None]]:
    """The base's, our and their version of every piece."""
    named = [
        [(piece, (_range(path), piece.key[0])) for path, sheet in side.items() for piece in sheet.pieces]
        for side in sides
    ]
    counts = [Counter(name for piece, name in pieces if piece.record) for pieces in named]
    found: dict[object, list[Piece | None]] = defaultdict(lambda: [None, None, None])
    for side, pieces in enumerate(named):
        for piece, name in pieces:
            if not piece.record or any(count[name] > 1 for count in counts):
                found[piece.place, piece.key][side] = piece
            elif is_bare(piece.record) and not counts[0][name]:
                found[piece.place[0], piece.key][side] = piece
            else:
                found[name][side] = piece
    return list(found.values())


def _is_composed(paragraph: Record) -> bool:
    """Written from the day's log, as the other machine may have done too."""
    return not paragraph.typed and paragraph.author != "agent"


class LineMerge:
    """`texts` has each file's merged text (None: deleted), and `displaced` what had to give way in it."""

    def __init__(self, sides: Sequence[Sheets], fate: Callable[[Record], Fate]) -> None:
        self.displaced: dict[str, list[str]] = defaultdict(list)
        self._sides, self._fate = sides, fate
        paths = sorted(sides[1].keys() | sides[2].keys())
        self._endings = {path: self._style(path, lambda sheet: sheet.ending) for path in paths}
        for side in sides:
            for path in side.keys() & self._endings.keys():
                side[path].end_lines_with(self._endings[path])
        matched = _matched(sides)
        self._ids = {piece.key[0] for versions in matched for piece in versions[1:] if piece}
        outdone = {piece for path in paths for piece in self._second_diary(path)}
        for base, ours, theirs in matched:
            if any(piece and piece.record for piece in (ours, theirs)):
                self._settle_record(base, *(None if p in outdone else p for p in (ours, theirs)))
            elif ours or theirs:
                self._settle_other(base, ours, theirs)
        self._mark_rewordings(matched)
        self.texts = {path: self._text(path) for path in paths}

    def _style(self, path: str, of: Callable[[Sheet], Value]) -> Value:
        base, ours, theirs = (side.get(path) for side in self._sides)
        if ours and theirs and (base or ours.pieces):
            return changed(of(base or theirs), of(ours), of(theirs))
        return of(theirs if theirs and (theirs.pieces or not ours) else self._sides[1][path])

    def _displace(self, piece: Piece) -> None:
        self.displaced[str(piece.place[0])].append(piece.wording)

    def _second_diary(self, path: str) -> list[Piece]:
        """If both machines wrote a day's entry, the one that knew more of the day stands whole."""
        is_new_on_both = [path in side for side in self._sides] == [False, True, True]
        if not (is_new_on_both and role(path).kind in ("diary", "dream")):
            return []
        ours, theirs = ({p.key: p for p in side[path].pieces if p.record} for side in self._sides[1:])
        written = [[p for p in side.values() if _is_composed(record_of(p))] for side in (ours, theirs)]
        if all(
            p.key not in ours or ours[p.key].wording == p.wording or record_of(ours[p.key]).typed
            for p in written[1]
        ):
            return []
        lesser = min(
            written,
            key=lambda ps: (len({n for p in ps for n in record_of(p).sources}), [p.wording for p in ps]),
        )
        for piece in lesser:
            piece.kept = False
            self._displace(piece)
        return lesser

    def _settle_other(self, base: Piece | None, ours: Piece | None, theirs: Piece | None) -> None:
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

    def _settle_record(self, base: Piece | None, ours: Piece | None, theirs: Piece | None) -> None:
        present = [piece for piece in (ours, theirs) if piece]
        if not present:
            return
        fate = self._fate(record := record_of(present[0]))
        is_live = record.is_memory and _range(record.path) == "memory"
        if fate == "purged" or (fate == "forgotten" and is_live):
            for piece in present:
                piece.kept = False
                is_new = (
                    not (base and record_of(base).text == record_of(piece).text) and record_of(piece).typed
                )
                if fate == "forgotten" and is_new and not is_bare(record_of(piece)):
                    self._displace(piece)
        elif ours and theirs:
            self._settle_both(base, ours, theirs)
        elif base and not (fate == "restored" and is_live):
            is_changed = present[0].wording != base.wording
            present[0].kept = is_changed and outlives_deletion(record_of(base), record)

    def _settle_both(self, base: Piece | None, ours: Piece, theirs: Piece) -> None:
        if base and base.place in (ours.place, theirs.place):
            stays = theirs if base.place == ours.place != theirs.place else ours
        else:  # Lines move out of the inbox and into the archive, not the other way.
            stays = min(ours, theirs, key=lambda p: (role(str(p.place[0])).area == "inbox", str(p.place[0])))
        text, rival = combined(base, ours, theirs)
        if rival:
            name, line = as_rival(rival, stays.key[0])
            if name not in self._ids and self._fate(Record(name, "memory", "")) in ("", "restored"):
                text += line
        if text != stays.text:
            if ours.place != theirs.place:
                indent = stays.text[: len(stays.text) - len(stays.text.lstrip())]
                text = indent + LINE_END.sub(self._endings[str(stays.place[0])], text).lstrip()
            stays.text = text
        (theirs if stays is ours else ours).kept = False

    def _mark_rewordings(self, matched: list[list[Piece | None]]) -> None:
        """A line without a stamp changes its id with its text, so two rewordings look like two additions."""
        alone: list[list[Piece]] = [[], [], []]
        for versions in matched:
            if sum(map(bool, versions)) == 1:
                side, piece = next((side, piece) for side, piece in enumerate(versions) if piece)
                if piece.kept and piece.record and is_bare(piece.record) and "\n" not in piece.wording:
                    alone[side].append(piece)
        if not all(alone):
            return
        from rapidfuzz import fuzz, process

        for old in alone[0][:_MOST_COMPARED]:
            if _range(str(old.place[0])) != "memory":
                continue
            near = [
                {p: p.wording for p in side[:_MOST_COMPARED] if p.place == old.place} for side in alone[1:]
            ]
            one, other = (
                process.extractOne(old.wording, side, scorer=fuzz.ratio, score_cutoff=_REWORDED)
                for side in near
            )
            if one and other:
                alone[1].remove(one[2])
                alone[2].remove(other[2])
                other[2].text = as_rival(other[2], one[2].key[0])[1]

    def _text(self, path: str) -> str | None:
        base, ours, theirs = (side[path].top if path in side else [] for side in self._sides)
        pieces = weave(base, ours, theirs, ending := self._endings[path])
        is_deleted = path in self._sides[0] and not all(path in side for side in self._sides[1:])
        if is_deleted and not pieces:
            return None
        tail, is_open = self._style(path, lambda sheet: sheet.tail)
        text = self._style(path, lambda sheet: sheet.bom) + "".join(pieces) + tail
        return text.removesuffix(ending) if is_open else text


def merge_yaml(base: str, ours: str, theirs: str) -> tuple[str, bool]:
    """By key, and ours where both changed one. Also whether something of theirs had to give way."""
    name = "merged.yaml"
    merge = LineMerge([{name: Sheet(name, text.encode())} for text in (base, ours, theirs)], lambda _: "")
    text = merge.texts[name] or ""
    try:
        yaml.load(text.removeprefix("\ufeff"))
    except yaml.BadYaml:
        if check(text).problems:  # The settings' own reader takes slips that YAML does not.
            return ours, True
    return text, bool(merge.displaced)


def _merged_header(base: Piece | None, ours: Piece, theirs: Piece) -> str | None:
    def parts(piece: Piece | None) -> tuple[str, str, str]:
        lines = piece.text.splitlines(keepends=True) if piece else []
        rules = [at for at, line in enumerate(lines) if line.rstrip() in ("---", "...")]
        start, stop = (rules[0] + 1, rules[-1]) if len(rules) > 1 else (0, 0)
        return "".join(lines[:start]), "".join(lines[start:stop]), "".join(lines[stop:])

    opening, inside, closing = parts(ours)
    return opening + merge_yaml(parts(base)[1], inside, parts(theirs)[1])[0] + closing if opening else None
