"""The fields of a line's stamp, by name and type. Only this module knows the short keys that they have on disk."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Generic, TypedDict, TypeVar

Value = TypeVar("Value")

KEYS_WITH_WORDS = ("was", "under", "raw", "is")
"""The keys whose values may hold the user's words. All others hold ids, dates and numbers."""
COMMAND, LESSON, HANDOFF = "command", "lesson", "handoff"
FOUND = (COMMAND, LESSON, HANDOFF, "finding")
"""The forms of a line that holds what the agent found in its work, and not what the user said."""


class _Field(Generic[Value]):
    """A read-only property for one key of the stamp."""

    def __init__(self, key: str, read: Callable[[str], Value]) -> None:
        self.key, self._read = key, read

    def __get__(self, record: StampFields, _owner: object = None) -> Value:
        return self._read(record.fields.get(self.key, "") if record.fields else "")


def _text(key: str) -> _Field[str]:
    return _Field(key, str)


def _flag(key: str) -> _Field[bool]:
    return _Field(key, bool)


def _ids(key: str) -> _Field[list[str]]:
    return _Field(key, lambda written: written.split(",") if written else [])


def _number(key: str, default: int = 0) -> _Field[int]:
    return _Field(key, lambda written: int(written) if written.removeprefix("-").isdecimal() else default)


class StampFields:
    """The properties through which a `Record` reads its stamp. A missing field is empty, false or its default."""

    __slots__ = ()
    fields: dict[str, str] | None

    # Where it came from

    sources = _ids("from")
    """The ids of what it was made from. Forgetting follows these."""
    reply_to = _text("re")
    """The id of the user's turn that it answers."""
    taught = _ids("gave")
    """On a user's turn: the memories that it gave rise to or restated."""
    machine = _text("on")
    """The machine that logged it as it happened. Imported talk has none."""
    imported_id = _text("src")
    """The id that an imported turn came with."""
    author = _text("by")
    """What wrote it: `rule`, `model`, `tool`, `cli`, `agent`, `import`, `hand`; in the trash `talk` or `file`."""
    quote = _text("q")
    """Where the words that it rests on stand, as `turn.start.end`."""
    form = _text("as")
    """A special form of its kind: a diary's `snapshot`, a forgotten `episode` of talk, or one of `FOUND`."""

    # What a memory says, and how it fades

    claims = _text("is")
    """The facts that it states, as `claims.stamp_field` writes them."""
    overrules = _ids("beats")
    """The text ids of lines that it outranks, and that stay in their files."""
    due = _text("due")
    """The ISO day on which a plan or a goal is over."""
    earliest = _text("earliest")
    """The first day of a plan that names a stretch of days."""
    importance = _number("i", default=50)
    """From 0 to 100."""
    feeling = _number("feel")
    """From -100 to 100."""
    mentions = _number("n", default=1)
    """How often the user has said it."""
    last_seen = _text("seen")
    """The day on which the user last said it."""
    faded_on = _text("faded")
    revived_on = _text("revived")
    sorted_by = _text("sorted")
    """The machine that moved it out of the inbox."""
    rival = _text("rival")
    """The id of the other rewording that a merge kept."""

    # In the archive

    archived_from = _text("was")
    """The file that it stood in."""
    archived_under = _text("under")
    """The headings that it stood under."""
    forgotten_at = _text("gone")
    raw_lines = _text("raw")
    """Its exact lines, if they were unusual."""
    cut_place = _text("cut")
    """Its place and line endings in that file."""
    until = _text("until")
    """When a corrected memory stopped holding, or up to when a diary paragraph tells its day."""
    replaced_by = _text("now")
    """The id of the memory that corrected it."""
    ending_quote = _text("eq")
    """Like `quote`, for the words by which it was retired with nothing in its place."""

    # On the mark of a stretch that the model has read

    read_turns = _ids("read")
    skipped_turns = _ids("skip")
    """Those that say nothing true of the user, and are never volunteered."""

    # On a goal

    closed_on = _text("closed")
    lapsed_on = _text("lapsed")
    open_since = _text("since")
    """On an imported goal: the day on which the other program opened it."""
    goal_reason = _text("why")
    """`unsolved` marks a problem."""

    # On a tombstone

    hides = _ids("of")
    """First its subject, then the id of that one's text, its sources and what was made from them."""
    sequence = _number("n")
    """For each id, the entry with the highest number holds."""
    chosen_by = _text("by")
    """How its ids were chosen. The entries of release 0.2.0 do not say."""
    with_subject = _text("with")
    """The subject with which these passages went."""
    along_subject = _text("along")
    """The subject with which this other memory went."""
    stating_sentences = _ids("says")
    """The sentences that state the fact, as `id.number`."""
    conversations = _ids("in")
    """Hashes of the conversations that had the fact."""
    left_file = _text("left")
    """A hash of the file that the line was deleted from."""
    upgraded_entry = _text("for")
    """The entry of release 0.2.0 whose hidden passages this one lists."""
    words_were_common = _flag("common")
    """From release 0.2.0: many other memories had its words."""
    restored_alone = _flag("alone")
    """The passage is shown although what it rests on is forgotten."""
    purged = _flag("purged")
    """Every machine erases these ids."""

    # On one of the agent's actions

    unprompted = _flag("own")
    """The agent did it of its own accord."""
    round_failed = _flag("all")
    """On a failure: a whole round of reading found nothing."""
    subject = _text("about")
    """What it searched for or read about."""
    within_interest = _text("within")
    """The interest that the subject belongs to."""
    next_interest = _text("next")
    """An interest that it picked up on the way."""
    interest = _number("interest")
    """How interesting the page was, from 0 to 100."""
    characters_read = _number("size")
    book = _text("book")
    """On a failure: the book that could not be opened."""
    matter_key = _text("matter")
    """On an unprompted message: what it raised, so that this is raised once."""
    matter_reason = _text("reason")
    """On an unprompted message: the kind of thing that it raised."""
    reminder_key = _text("key")
    """The text id of the typed reminder that was noted."""
    written_at = _text("written")
    """When that reminder was written."""

    @property
    def rests_on(self) -> list[str]:
        """The ids of its sources, and of the turn that it answers."""
        return [*self.sources, self.reply_to] if self.reply_to else self.sources

    @property
    def source(self) -> str:
        """The id of its source, for a record that has only one."""
        return ",".join(self.sources)

    @property
    def has_importance(self) -> bool:
        return bool(self.fields and self.fields.get("i"))


class Stamp(TypedDict, total=False):
    """Values to write into a stamp. `StampFields` says what each means."""

    sources: Iterable[str]
    reply_to: str
    taught: Iterable[str]
    machine: str
    imported_id: str
    author: str
    quote: str
    form: str
    claims: str
    overrules: Iterable[str]
    due: str
    earliest: str
    importance: int
    feeling: int
    mentions: int
    last_seen: str
    faded_on: str
    revived_on: str
    sorted_by: str
    rival: str
    archived_from: str
    archived_under: str
    forgotten_at: str
    raw_lines: str
    cut_place: str
    until: str
    replaced_by: str
    ending_quote: str
    read_turns: Iterable[str]
    skipped_turns: Iterable[str]
    closed_on: str
    lapsed_on: str
    open_since: str
    goal_reason: str
    hides: Iterable[str]
    sequence: int
    chosen_by: str
    with_subject: str
    along_subject: str
    stating_sentences: Iterable[str]
    conversations: Iterable[str]
    left_file: str
    upgraded_entry: str
    restored_alone: bool
    purged: bool
    unprompted: bool
    round_failed: bool
    subject: str
    within_interest: str
    next_interest: str
    interest: int
    characters_read: int
    book: str
    matter_key: str
    matter_reason: str
    reminder_key: str
    written_at: str


def with_values(fields: dict[str, str] | None, values: Stamp) -> dict[str, str] | None:
    """Return a stamp's fields with these values written in. An empty or false value takes its field out."""
    written = {vars(StampFields)[name].key: _as_text(value) for name, value in values.items()}
    # An unknown field may have no value, and stays.
    return {
        key: text for key, text in ((fields or {}) | written).items() if text or key not in written
    } or None


def _as_text(value: object) -> str:
    if isinstance(value, bool):
        return "1" if value else ""
    return ",".join(value) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)
