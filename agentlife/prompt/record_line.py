"""How one record reads in a block."""

from __future__ import annotations

from agentlife.prompt.line import Part, PromptLine
from agentlife.store.markdown.equal_lines import heading_of
from agentlife.store.records import Record
from agentlife.text.language import Language


def record_line(record: Record, part: Part, reason: str, language: Language, text: str = "") -> PromptLine:
    """Return a record as a line of the block. `text` is an excerpt to show in place of the whole."""
    text = text or record.text
    if record.kind == "turn":
        who = language.get("prompt.speakers").get(record.speaker, record.speaker)
        text = f"{record.day} {who}: {text}"
    elif not record.is_memory:
        text = language.say(f"prompt.kinds.{record.kind}", day=record.day, text=text)
    elif (record.typed or record.author != "model") and (context := heading_of(record)):
        text = f"{context}: {text}"
    if record.done is not None:
        text = f"[{'x' if record.done else ' '}] {text}"
    if record.stage in ("hazy", "impression"):
        text = language.say(f"prompt.hedges.{record.stage}", text=text)
    return PromptLine(record.id, part, text, reason)
