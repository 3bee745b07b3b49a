"""A person's edits made through the web page, which must lose no more than an editor's would."""

from __future__ import annotations

from msgspec.structs import replace

from agentlife.errors import AgentlifeError
from agentlife.memory.new_record import new_record
from agentlife.memory.view import MemoryView
from agentlife.results.home import File
from agentlife.store.markdown.equal_lines import is_unstamped
from agentlife.store.markdown.outline import split_lines
from agentlife.store.markdown.parse import parse
from agentlife.store.markdown.splice import FileLines, apply
from agentlife.store.records import Record
from agentlife.store.store import Store
from agentlife.text.ids import digest, text_id
from agentlife.text.masking.edits import mask_edit


def reword(view: MemoryView, record: Record, text: str, expected: str | None) -> tuple[Record, list[str]]:
    """Give a line a new text, which makes it the person's.

    Return it, and the kinds of new secret that were masked.
    """
    is_line = record.is_memory and not record.archive_part and view.status(record) != "forgotten"
    if not is_line or expected not in (None, view.home.mask(record.text).text):
        raise AgentlifeError("agent.changed_meanwhile")
    masked = mask_edit(view.full(record).text, "\n".join(split_lines(text)), view.home.mask)
    key = text_id(masked.text, record.project)
    new_id = key if is_unstamped(record) else record.id
    store = view.store
    with view.home.locked():
        if new_id != record.id and new_id in store.tombstones.forgotten:
            new_id = new_record(view.store, masked.text).id
        new = replace(record, id=new_id, key=key, text=masked.text, typed=True, stage="vivid")
        _check_shape(store, record, new)
        if not store.change([(record, new)]):
            raise AgentlifeError("agent.changed_meanwhile")
    return next((r for r in store.records(record.path) if r.line == record.line), record), masked.kinds


def _check_shape(store: Store, old: Record, new: Record) -> None:
    """Refuse words that would not stay one memory, such as a code block that is never closed."""
    text = store.read(old.path) or ""
    before, after = (parse(old.path, t.encode()) for t in (text, apply(text, [(old, new)])))
    if after.count != before.count or len(after.problems) > len(before.problems):
        raise AgentlifeError("agent.breaks_shape")


def read_file(store: Store, path: str) -> File:
    """Return a file's text with plain line ends, and the digest that `save_file` takes as `based_on`."""
    text = "\n".join(FileLines(store.read(path) or "").lines)
    return File(text, digest(text.encode()))


def save_file(store: Store, path: str, text: str, based_on: str) -> File:
    """Save a file's new text. If it has changed since `based_on`, that version goes to the archive.

    The file keeps its BOM and line ends. Only secrets that are new to it are masked.
    """
    kept = ""

    def change(old: str) -> str:
        nonlocal kept
        page = FileLines(old)
        present = "\n".join(page.lines)
        if (found := digest(present.encode())) != based_on and old:
            kept = f"archive/conflicts/{path.removesuffix('.md')}.{store.home.now():%Y-%m-%d}-{found[:6]}.md"
            store.create(kept, old)
        masked = mask_edit(present, "\n".join(FileLines(text).lines), store.home.mask).text
        return page.bom + masked.replace("\n", page.usual_ending)

    store.edit(path, change)
    return replace(read_file(store, path), kept=kept)
