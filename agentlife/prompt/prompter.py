"""The system section and the blocks of each conversation."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from agentlife.memory.log import recent_messages
from agentlife.memory.talk.sent import ConversationFiles, SentState, SystemSection, ever_sent
from agentlife.memory.view import MemoryView
from agentlife.prompt.composer import Composer
from agentlife.prompt.draft import Draft
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.prompt.persona import build_persona
from agentlife.prompt.work import fix_lines
from agentlife.results.prompt import Persona, Prompt
from agentlife.store.home import Home
from agentlife.store.records import Place
from agentlife.text.error_lines import telling_lines
from agentlife.text.ids import checksum

_EARLIER_MESSAGES = 2


class _Unconfirmed(NamedTuple):
    space: str
    messages: tuple[str, ...]
    block: str
    keys: list[str]
    changed: SentState | None


class Prompter:
    """A conversation without a name is a preview: a first turn, of which nothing is kept."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.conversations = ConversationFiles(home.local)
        self._unconfirmed: dict[str, _Unconfirmed] = {}
        self._earlier: dict[str, tuple[str, ...]] = {}
        """The start of each conversation's last few messages, the latest first."""

    def system_section(self, session: str, place: Place, persona: Persona | None = None) -> SystemSection:
        file = self.conversations.system_section(session, place.space)
        system = file.read() if session else SystemSection()
        if system.persona is None:
            persona = persona or build_persona(self.home, place)
            sections = {section.key: checksum(section.text) for section in persona.sections}
            system = SystemSection(persona.text, self.home.language.say("prompt.guide"), sections)
            if session:
                with suppress(OSError):  # On a full disk a prompt must still work.
                    file.write(system)
        return system

    def turn(self, message: str, session: str, place: Place) -> tuple[TurnContext, SentState]:
        """Return what the features need to know of this turn, and what its conversation has been sent."""
        before = self.conversations.sent_state(session).read() if session else SentState()
        is_new_day = "" < before.day < self.home.now().date().isoformat()
        sent = {key: held.shown for key, held in before.held.items()}
        return TurnContext(session, place, not before.day, is_new_day, sent, message), before

    def prompt(
        self,
        view: MemoryView,
        turn: TurnContext,
        before: SentState,
        offered: list[PromptLine],
        budget: int,
        *,
        explain: bool,
    ) -> Prompt:
        """Build the block for a turn. It counts as sent only after `confirm`."""
        session, persona = turn.session, build_persona(self.home, turn.place)
        system = self.system_section(session, turn.place, persona)
        draft = Draft(view, before, session, budget)
        earlier = self._earlier_messages(view, turn)
        block = Composer(draft, turn).compose(offered, earlier, persona, system, explain=explain)
        choices = list(draft.choices.values())
        if session:
            keys = [choice.id for choice in choices if choice.included]
            changed = None if draft.after == before else draft.after
            self._unconfirmed[session] = _Unconfirmed(
                turn.place.space, (turn.message[:500], *earlier), block, keys, changed
            )
        return Prompt(system.persona or "", block, choices)

    def _earlier_messages(self, view: MemoryView, turn: TurnContext) -> tuple[str, ...]:
        """Return the user's last few messages, the latest first."""
        if not turn.session or turn.session in self._earlier:
            return self._earlier.get(turn.session, ())
        # A hook is a new process each time, so only the log knows.
        logged = recent_messages(view.store, turn.place.project, turn.session)[-_EARLIER_MESSAGES:]
        return tuple(said.text for said in reversed(view.current(logged)))

    def after_failure(self, view: MemoryView, output: str, session: str, place: Place, budget: int) -> str:
        """Return a block with the fix for a tool call's error, and count it as sent. It is "" if none is known."""
        file = self.conversations.sent_state(session)
        draft = Draft(view, file.read(), session, budget)
        for line in fix_lines(view, telling_lines(output), place.project, session):
            draft.add(line)
        block = draft.close()
        if draft.after == draft.before:
            return ""
        with suppress(OSError):
            file.write(draft.after)
        return block

    def confirm(self, session: str) -> tuple[str, list[str]]:
        """Count the latest block as sent. Return its space, and the keys of its lines."""
        if session not in self._unconfirmed:
            return "", []
        space, messages, block, keys, conversation = self._unconfirmed.pop(session)
        self._earlier[session] = messages[:_EARLIER_MESSAGES]
        with suppress(OSError):
            if conversation:
                self.conversations.sent_state(session).write(conversation)
            if block:
                self.conversations.last_block(session).write(block.split("\n"))
            else:
                self.conversations.last_block(session).path.unlink(missing_ok=True)
        return space, keys

    def compacted(self, session: str) -> None:
        self._unconfirmed.pop(session, None)
        once_held = set(ever_sent(self.home, session))
        self.conversations.sent_state(session).write(
            SentState(compacted=self.home.now().timestamp(), once_held=once_held)
        )

    def held(self, session: str, handle: str) -> str:
        """Return the id behind a short id that this conversation was shown, or ""."""
        lines = self.conversations.sent_state(session).read().held
        return next((key for key, held in lines.items() if held.handle and held.handle == handle), "")

    def last_block(self, session: str, view: MemoryView) -> str:
        """Return the latest turn's block, less what has been forgotten since."""
        conversation = self.conversations.sent_state(session).read()
        gone = tuple(
            f"[{held.handle}] "
            for key, held in conversation.held.items()
            if held.handle and (not (record := view.get(key)) or view.status(record) == "forgotten")
        )
        return "\n".join(
            line for line in self.conversations.last_block(session).read() if not line.startswith(gone)
        )
