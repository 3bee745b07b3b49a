"""`agent.conversation(session)`: the bookkeeping of one conversation."""

from __future__ import annotations

from agentlife.engine.engine import Engine, Folder
from agentlife.handles.handle import Handle
from agentlife.memory.off_record.privacy import COMMAND
from agentlife.results.home import Privacy
from agentlife.text.error_lines import start_and_end
from agentlife.text.strings import well_formed


class ConversationHandle(Handle):
    def __init__(self, engine: Engine, session: str) -> None:
        super().__init__(engine)
        self._session = session

    def confirm(self) -> None:
        """Count the block of the latest `prompt(..., confirm=False)` as sent."""
        with self._home.thread_lock:
            space, keys = self._engine.prompter.confirm(self._session)
            if keys:
                self._engine.space(space).on_sent(keys)

    def after_failure(self, output: str, *, cwd: Folder = None) -> str:
        """Return a block for the model's next step if a tool call's error has come up before, and else "".

        Each line is given to a conversation once.
        """
        with self._engine.within(cwd) as (space, place):
            masked = self._home.mask(well_formed(start_and_end(output))).text
            budget = 0 if place.is_ignored else self._home.settings.prompt.budget
            return self._engine.prompter.after_failure(space.view, masked, self._session, place, budget)

    def compacted(self) -> None:
        """Note that the conversation has lost its earlier blocks, so that the next one carries the essentials again."""
        with self._home.thread_lock:
            self._engine.prompter.compacted(self._session)

    def last_block(self, *, cwd: Folder = None) -> str:
        """Return the latest turn's block, less what has been forgotten since."""
        with self._engine.within(cwd) as (space, _):
            return self._engine.prompter.last_block(self._session, space.view)

    def id_behind(self, short_id: str) -> str:
        """Return the whole id of a line that a block showed as `[short_id]`, or "" if none did."""
        return self._engine.prompter.held(self._session, short_id)

    @property
    def privacy(self) -> Privacy:
        """What is off the record."""
        return self._engine.off_record.read(self._session)

    def expect_reply(self, message: str) -> bool:
        """Take in a message that is about to be answered, and return whether that turn is off the record."""
        return self._engine.off_record.before_reply(self._session, message, self._home.language)

    def set_turn_private(self, is_private: bool) -> None:
        """Keep the turn under way off the record, or no longer."""
        self._engine.off_record.set_latest(self._session, is_private)

    def go_private(self) -> None:
        """Keep the rest of the conversation off the record."""
        self._engine.off_record.after_reply(self._session, COMMAND, self._home.language)
