"""The first run: what is asked, and what the answers change."""

from __future__ import annotations

from agentlife.engine.engine import Engine
from agentlife.prompt.persona import build_persona
from agentlife.results.home import SetupAnswers
from agentlife.results.prompt import AGENT
from agentlife.settings import Settings
from agentlife.store.layout import CONFIG, CORE
from agentlife.store.records import Place


def answers_in_force(settings: Settings) -> SetupAnswers:
    persona, life = settings.persona, settings.life
    return SetupAnswers(
        language=settings.language,
        style=persona.style,
        agent_name=persona.agent_name,
        user_title=persona.user_title,
        reading=life.reading.enabled,
        notify=life.notify.enabled,
        reminders=life.reminders.enabled,
    )


def _settings(answers: SetupAnswers) -> dict[str, object]:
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


def apply(engine: Engine, answers: SetupAnswers) -> None:
    """Make the home and save the answers that differ from what is in force. Nothing of the user's is replaced."""
    with engine.home.thread_lock:
        engine.home.create()
        store, before = engine.space().store, answers_in_force(engine.home.settings)

        def starter(name: str) -> str:
            return engine.home.language.say(f"setup.files.{name}", answers.language)

        if store.create(CONFIG, starter("config")) or answers.language != before.language:
            engine.set("language", answers.language)
        for name, value in _settings(answers).items():
            if value != _settings(before)[name]:
                engine.set(name, value)
        store.create(CORE, starter("core"))
        store.create(AGENT, starter("persona"))
        written = [s for s in build_persona(engine.home, Place("", "")).sections if s.layer != "settings"]
        if answers.style == "companion" != before.style and not written:
            store.edit(AGENT, lambda text: f"{text}\n{starter('companion')}")
