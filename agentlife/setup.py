"""The first run: what is asked, and what the answers change."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct

from agentlife.agent import Agent
from agentlife.prompt.persona import AGENT, build_persona
from agentlife.store.config.load import CONFIG
from agentlife.store.layout import CORE
from agentlife.store.records import Place
from agentlife.text.language import Code

Style = Literal["companion", "work", "plain"]


class Answers(Struct, kw_only=True):
    """Each field is asked with the message `setup.ask.<field>`."""

    language: Code
    style: Style = "plain"
    agent_name: str = ""
    user_title: str = ""
    reading: bool = False
    notify: bool = False
    reminders: bool = False


def is_first_run(agent: Agent) -> bool:
    return not (agent.home.root / CONFIG).exists()


def answers_in_force(agent: Agent) -> Answers:
    settings = agent.home.settings
    persona, life = settings.persona, settings.life
    return Answers(
        language=settings.language, style=persona.style, agent_name=persona.agent_name,
        user_title=persona.user_title, reading=life.reading.enabled, notify=life.notify.enabled,
        reminders=life.reminders.enabled,
    )  # fmt: skip


def _settings(answers: Answers) -> dict[str, object]:
    inner = ("mood.enabled", "diary.enabled", "diary.dreams")
    return {
        "persona.style": answers.style,
        "persona.agent_name": answers.agent_name.strip(),
        "persona.user_title": answers.user_title.strip(),
        **dict.fromkeys(inner, answers.style != "work"),
        "life.reading.enabled": answers.reading,
        "life.notify.enabled": answers.notify,
        "life.reminders.enabled": answers.reminders,
    }


def apply(agent: Agent, answers: Answers) -> None:
    """Make the home and save the answers that differ from what is in force. Nothing of the user's is replaced."""
    with agent.home.turnstile:
        agent.home.create()
        store, before = agent.named_space("").store, answers_in_force(agent)

        def starter(name: str) -> str:
            return agent.home.language.say(f"setup.files.{name}", answers.language)

        if store.create(CONFIG, starter("config")) or answers.language != before.language:
            agent.set("language", answers.language)
        for name, value in _settings(answers).items():
            if value != _settings(before)[name]:
                agent.set(name, value)
        store.create(CORE, starter("core"))
        store.create(AGENT, starter("persona"))
        written = [s for s in build_persona(agent.home, Place("", "")).sections if s.layer != "settings"]
        if answers.style == "companion" != before.style and not written:
            store.edit(AGENT, lambda text: f"{text}\n{starter('companion')}")
