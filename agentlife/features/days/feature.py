"""The agent's own days as a feature: its pastimes, its body, its notes and speaking first."""

from __future__ import annotations

import datetime
from typing import Any

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.features.days.body import body_of
from agentlife.features.days.initiative import Initiative
from agentlife.features.days.life_line import days_as_text
from agentlife.features.days.notes import Notes, note_titles
from agentlife.features.days.open_detail import open_detail
from agentlife.features.days.own_files import OwnFiles
from agentlife.features.days.pastimes import pass_time
from agentlife.features.feature import Caller, Feature, FeatureContext, Tool
from agentlife.features.reading.loading import load_web_lookup
from agentlife.features.reminders.loading import fire_reminders
from agentlife.features.shared.holidays import Holidays
from agentlife.prompt.line import PromptLine, TurnContext


class StatusArguments(Struct):
    """Your day now."""

    tick: bool = False


class StatusWithProbeArguments(Struct):
    """Your day now. tick: do what is due. probe: test the web."""

    tick: bool = False
    probe: bool = False


class DaysArguments(Struct):
    """What you did."""

    days: int = 1
    date: datetime.date | None = None


class OpenDetailArguments(Struct):
    """New chat on an event."""

    id: str = ""


class ListFilesArguments(Struct):
    """Your diary, notes, books."""


class ReadFileArguments(Struct):
    """Read one."""

    path: str = ""
    offset: int = 0


class NoteWriteArguments(Struct):
    """Add to a note."""

    title: str = ""
    text: str = ""
    rename: str = ""
    delete: bool = False


class NotifyArguments(Struct):
    """Send the user a short notification. Rarely."""

    text: str


class StopInitiativeArguments(Struct):
    """Stop messaging the user unprompted, if they ask you to."""


class DaysFeature(Feature):
    """It is always on. Each of its parts has a setting of its own under `life`."""

    def __init__(self, context: FeatureContext) -> None:
        super().__init__(context)
        self._initiative = Initiative(context)
        self._holidays = Holidays(self.home)

    def prompt_lines(self, turn: TurnContext) -> list[PromptLine]:
        settings = self.home.settings.life
        if turn.session:
            self.context.rhythm.last_prompt_at = self.home.now()
        lines = self._initiative.prompt_lines() if self._initiative.is_enabled else []
        if turn.needs_catch_up and settings.holidays:
            lines += self._holidays.prompt_lines()
        if turn.opening and settings.hands.enabled:
            lines += note_titles(self.view, turn.place.project)
        if body := body_of(self.view.store):
            now = body.now()
            # Being up is no news, unless the conversation was told otherwise.
            if now.state != "up" or "body" in turn.sent:
                lines.append(PromptLine("body", "now", now.text, "life.why.body"))
        return lines

    def tick(self, *, forced: bool = False) -> list[str]:
        """Speak first and take up a pastime if it is time to, and say what was done.

        `forced` is for the agent's own request in a conversation. It need not be quiet, and nothing is announced.
        """
        self.context.rhythm.note_running()
        settings = self.home.settings.life
        done = []
        if self._initiative.is_enabled:
            if not forced:
                self._initiative.tick()
            done += self.context.outbox.send_pending()
        if settings.holidays:
            self._holidays.tick()
        if body := body_of(self.view.store):
            body.save()
        actions = pass_time(self.context, forced=forced)
        done += [action.text for action in actions]
        if actions and settings.notify.enabled and not forced:
            done += self._initiative.announce(actions)
        return done

    def status(self) -> dict[str, object]:
        body = body_of(self.view.store)
        return {"phase": self.context.rhythm.phase(), **({"body": body.now().text} if body else {})}

    def problems(self) -> list[Problem]:
        return self._holidays.problems() if self.home.settings.life.holidays else []

    def tools(self) -> list[Tool[Any]]:
        if self._initiative.is_enabled:
            # DSH asks for tools as it starts, maybe long before its first tick.
            self.context.outbox.register_for_waking()
        settings = self.home.settings.life
        status_arguments = StatusWithProbeArguments if settings.reading.enabled else StatusArguments
        tools: list[Tool[Any]] = [
            Tool("life_status", status_arguments, self._life_status, is_personal=True),
            Tool("life_days", DaysArguments, self._life_days, "reads", is_personal=True),
        ]
        if settings.hands.enabled:
            if self.home.host.open_conversation:
                tools.append(
                    Tool("life_open_detail", OpenDetailArguments, self._open_detail, is_personal=True)
                )
            tools += [
                Tool("room_list", ListFilesArguments, self._list_files, "reads", is_personal=True),
                Tool("room_read", ReadFileArguments, self._read_file, "reads", is_personal=True),
                Tool("note_write", NoteWriteArguments, self._note_write, "deletes", is_personal=True),
            ]
        if settings.notify.enabled:
            tools.append(Tool("notify", NotifyArguments, self._notify, "goes_online"))
        if settings.initiative.enabled:
            tools.append(Tool("stop_initiative", StopInitiativeArguments, self._stop_initiative))
        return tools

    def _life_status(self, asked: StatusArguments | StatusWithProbeArguments, _: Caller) -> str:
        say = self.home.language.say
        done = self._tick_on_request() if asked.tick else []
        phase = say(f"life.phase.{self.context.rhythm.phase()}")
        lines = [say("life.now", time=f"{self.home.now():%Y-%m-%d %H:%M}", phase=phase)]
        if body := body_of(self.view.store):
            lines.append(body.now().text)
        if self._initiative.is_enabled:
            lines.append(self._initiative.status())
        if asked.tick:
            lines += done or [say("life.nothing_due")]
        elif actions := self.view.current(self.context.actions.recent()):
            latest = actions[-1]
            lines.append(say("life.latest", time=latest.time[11:16], text=self.home.mask(latest.text).text))
        if isinstance(asked, StatusWithProbeArguments) and asked.probe:
            lines.append(load_web_lookup(self.context).probe())
        return "\n".join(lines)

    def _tick_on_request(self) -> list[str]:
        """Fire the reminders that are due and take up a pastime, unless another process is running the clock."""
        with self.home.tick_lock() as is_ours:
            if not is_ours:
                return []
            fired = fire_reminders(self.context) if self.home.settings.life.reminders.enabled else []
            return fired + self.tick(forced=True)

    def _life_days(self, asked: DaysArguments, _: Caller) -> str:
        return days_as_text(self.context.rhythm, asked.days, asked.date)

    def _open_detail(self, asked: OpenDetailArguments, caller: Caller) -> str:
        return open_detail(self.context.actions, asked.id, caller.place.project)

    def _list_files(self, _: ListFilesArguments, caller: Caller) -> str:
        return OwnFiles(self.context).list_newest(caller.place.project)

    def _read_file(self, asked: ReadFileArguments, caller: Caller) -> str:
        return OwnFiles(self.context).read(asked.path, asked.offset, caller.place.project)

    def _note_write(self, asked: NoteWriteArguments, caller: Caller) -> str:
        return Notes(self.context.actions).change(
            asked.title, caller.place.project, text=asked.text, rename=asked.rename, delete=asked.delete
        )

    def _notify(self, asked: NotifyArguments, caller: Caller) -> str:
        return self._initiative.notify(asked.text, caller.place.project)

    def _stop_initiative(self, _: StopInitiativeArguments, caller: Caller) -> str:
        return self._initiative.switch_off()
