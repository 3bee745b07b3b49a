"""One record as one line: its escapes, its markers and its stamp."""

from __future__ import annotations

import re
from urllib.parse import unquote

from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.records import STAGES, Kind, Record
from agentlife.text.ids import checksum

STAMP = re.compile(r"<!--\s*([mt]):([\w-]+)(\s[^<>]*?)?-->")
PIN = re.compile(r"[ \t]?(?<![A-Za-z0-9/&#])#pin(?![A-Za-z0-9_-])", re.IGNORECASE)
STAGE = re.compile(rf"\(({'|'.join(STAGES)})\) +")

_ENTITY = r"&(?:lt|amp|#\d{1,5});"
_UNSAFE = re.compile(
    rf"(?={_ENTITY})&|<(?=[A-Za-z/!?])|[\x00-\x08\x0a-\x1f\x7f\x85\u2028\u2029\ufeff]|#(?=(?i:pin))|\A\s|\s\Z"
    # What would read as structure at the start of an item.
    rf"|\A(?=[-*+#>|_=•·]|```|~~~|[\[［【]\s*.?\s*[\]］】]|\d+[.)](?:\s|\Z)|{STAGE.pattern}|\((?:{'|'.join(STAGES)})\)\Z)."
)
_ESCAPES = {"&": "&amp;", "<": "&lt;", "\n": "<br>"}
_ESCAPED = re.compile(rf"{_ENTITY}|<br>")
_CHARACTERS = {escape: character for character, escape in _ESCAPES.items()}
_UNSAFE_IN_FIELD = re.compile(r"[\s%<>`\x00-\x1f]")


def escape(text: str) -> str:
    """Return any text as part of one line, in which it can open no comment, tag or marker."""
    return _UNSAFE.sub(lambda found: _ESCAPES.get(found[0]) or f"&#{ord(found[0])};", text)


def _unescaped(found: re.Match[str]) -> str:
    if found[0] in _CHARACTERS:
        return _CHARACTERS[found[0]]
    code = int(found[0][2:-1])
    return found[0] if 0xD800 <= code <= 0xDFFF else chr(code)


def unescape(text: str) -> str:
    return _ESCAPED.sub(_unescaped, text) if "&" in text or "<" in text else text


def _quote(value: str) -> str:
    """Percent-encode what would end a stamp's field or the stamp itself."""
    return _UNSAFE_IN_FIELD.sub(lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), value)


def read_fields(stamp: str) -> tuple[str, dict[str, str]]:
    """Return the time, as written, and the fields from what follows the id in a stamp."""
    time = ""
    fields = {}
    for word in stamp.split():
        if not time and word[0].isdigit():
            time = word
        else:
            name, _, value = word.partition(":")
            fields[name] = unquote(value) if "%" in value else value
    return time, fields


def is_bare(record: Record) -> bool:
    """Return whether a record is a typed line with nothing that would need a stamp."""
    return record.typed and is_unstamped(record) and not (record.fields or record.time)


def render(record: Record, usual_kind: Kind = "memory", usual_project: str = "") -> str:
    """Return a record's line after its bullet. What its file already implies is left out."""
    is_logged = record.kind in ("turn", "action")
    words = [] if record.done is None else ["[x]" if record.done else "[ ]"]
    if is_logged:
        words += [record.time[11:16] or "00:00", escape(record.label).replace(":", "&#58;") + ":"]
    if record.stage != "vivid":
        words.append(f"({record.stage})")
    words.append(escape(record.text))
    if record.pinned:
        words.append("#pin")
    if is_bare(record) and record.kind == usual_kind and record.project == usual_project:
        return " ".join(words)
    fields = {
        "kind": "" if record.kind == ("turn" if is_logged else usual_kind) else record.kind,
        "s": record.session,
        "p": "" if record.project == usual_project else record.project,
    }
    named = {name: value for name, value in fields.items() if value} | (record.fields or {})
    if not (is_logged or record.typed):
        named["c"] = checksum(record.text)
    stamp = [f"{'t' if is_logged else 'm'}:{record.id}", record.time or record.day]
    stamp += [f"{name}:{_quote(value)}" if value else name for name, value in named.items()]
    return f"{' '.join(words)} <!-- {' '.join(filter(None, stamp))} -->"
