"""The system section and the blocks of each conversation."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from agentlife.memory.talk.sent import Conversation, Conversations, Frozen
from agentlife.prompt.block import Choice
from agentlife.prompt.persona import Persona, build_persona
from agentlife.store.home import Home
from agentlife.store.records import Place
from agentlife.text.ids import checksum

if TYPE_CHECKING:
    from agentlife.memory.room import Moment, Offer
    from agentlife.memory.view import Library


class Prompt(Struct, frozen=True):
    persona: str
    block: str
    choices: list[Choice] = []


class _Unconfirmed(NamedTuple):
    message: str
    block: str
    keys: list[str]
    changed: Conversation | None


class Prompter:
    """A conversation without a name is a preview: a first turn, of which nothing is kept."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.conversations = Conversations(home.local)
        self._unconfirmed: dict[str, _Unconfirmed] = {}
        self._previous: dict[str, str] = {}

    def system(self, session: str, place: Place, persona: Persona | None = None) -> Frozen:
        notebook = self.conversations.frozen(session, place.space)
        frozen = notebook.read() if session else Frozen()
        if frozen.persona is None:
            persona = persona or build_persona(self.home, place)
            sections = {section.key: checksum(section.text) for section in persona.sections}
            frozen = Frozen(persona.text, self.home.language.say("prompt.guide"), sections)
            if session:
                with suppress(OSError):  # On a full disk a prompt must still work.
                    notebook.write(frozen)
        return frozen

    def prompt(
        self, library: Library, rooms: Callable[[Moment], list[Offer]], message: str, session: str, place: Place,
        budget: int, *, explain: bool,
    ) -> Prompt:  # fmt: skip
        from agentlife.prompt.composer import Composer
        from agentlife.prompt.draft import Draft

        persona = build_persona(self.home, place)
        frozen = self.system(session, place, persona)
        before = self.conversations.record(session).read() if session else Conversation()
        draft = Draft(library, before, session, budget)
        block = Composer(draft, session, place).compose(
            message, self._previous.get(session, ""), persona, frozen, rooms, explain=explain
        )
        choices = list(draft.choices.values())
        if session:
            keys = [choice.id for choice in choices if choice.included]
            changed = None if draft.after == before else draft.after
            self._unconfirmed[session] = _Unconfirmed(message[:500], block, keys, changed)
        return Prompt(frozen.persona or "", block, choices)

    def confirm(self, session: str) -> list[str]:
        """Count the latest block as sent, and give the keys of its lines."""
        if session not in self._unconfirmed:
            return []
        self._previous[session], block, keys, conversation = self._unconfirmed.pop(session)
        with suppress(OSError):
            if conversation:
                self.conversations.record(session).write(conversation)
            if block:
                self.conversations.last_block(session).write(block.split("\n"))
            else:
                self.conversations.last_block(session).path.unlink(missing_ok=True)
        return keys

    def compacted(self, session: str) -> None:
        self._unconfirmed.pop(session, None)
        once_held = set(self.ever_held(session))
        self.conversations.record(session).write(
            Conversation(compacted=self.home.now().timestamp(), once_held=once_held)
        )

    def ever_held(self, session: str) -> frozenset[str]:
        """The ids of all the records that this conversation was sent."""
        return self.conversations.record(session).read().ever_held

    def held(self, session: str, handle: str) -> str:
        """The id behind a handle that this conversation was shown, if any."""
        lines = self.conversations.record(session).read().held
        return next((key for key, held in lines.items() if held.handle and held.handle == handle), "")

    def last_block(self, session: str, library: Library) -> str:
        """The latest turn's block, less what has been forgotten since."""
        conversation = self.conversations.record(session).read()
        gone = tuple(
            f"[{held.handle}] "
            for key, held in conversation.held.items()
            if held.handle and (not (record := library.get(key)) or library.standing(record) == "forgotten")
        )
        return "\n".join(
            line for line in self.conversations.last_block(session).read() if not line.startswith(gone)
        )
