"""The diary as a feature: written each night, added to in a conversation, and quoted in a first block."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from agentlife.errors import AgentlifeError
from agentlife.features.diary.diary import Diary
from agentlife.features.diary.files import DiaryFiles
from agentlife.features.diary.in_conversation import ConversationDiary
from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.features.mood.feelings import Feelings
from agentlife.memory.forget.new_talk import NewTalkCheck
from agentlife.prompt.line import PromptLine, TurnContext
from agentlife.store.records import LoggedExchange


class FeelOrWriteArguments(Struct):
    """Note how you feel, or add to your diary."""

    note: str
    diary: Literal["public", "private"] | None = None


class DiaryFeature(Feature):
    """Writes each day's entries once it is over. Its `feel` tool replaces the mood's own."""

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._files = DiaryFiles(context.view)
        self._in_conversation = ConversationDiary(self._files)
        self._diary = Diary(context.view, context.models)

    @property
    def is_enabled(self) -> bool:
        return self.home.settings.diary.enabled

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        return self._in_conversation.prompt_lines(turn.place.project) if turn.opening else []

    def on_exchange(self, exchange: LoggedExchange) -> None:
        if exchange.user:
            self._in_conversation.link_to_message(exchange.user)

    def tick(self) -> list[str]:
        return self._diary.tick()

    def status(self) -> dict[str, object]:
        return {"last_diary": next(iter(self._files.days("public")), None)}

    def tools(self) -> list[Tool[Any]]:
        return (
            [Tool("feel", FeelOrWriteArguments, self._feel, is_personal=True)]
            if self.home.settings.mood.enabled
            else []
        )

    def _feel(self, asked: FeelOrWriteArguments, caller: Caller) -> str:
        NewTalkCheck(self.view).refuse_repeat(asked.note, caller.session)
        if not asked.diary:
            Feelings(self.view).note(asked.note, caller.place.project)
        elif asked.diary == "private" and not self.home.settings.diary.private:
            raise AgentlifeError("mood.is_off", setting="diary.private")
        else:
            self._in_conversation.write(asked.diary, asked.note, caller)
        return self.home.language.say("mood.noted")
