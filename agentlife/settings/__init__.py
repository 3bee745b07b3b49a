"""The typed model of `config.yaml`."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import field

from agentlife.settings.life import LifeSettings
from agentlife.settings.memory import FadingSettings, LearningSettings, SearchSettings
from agentlife.settings.model import ModelSettings
from agentlife.settings.mood import DiarySettings, GoalSettings, MoodSettings
from agentlife.settings.section import Count, Section, about
from agentlife.settings.sync import BackupSettings, SyncSettings
from agentlife.text.language import Code, system_language

ISOLATING = ("spaces", "projects", "ignored")
"""The settings that keep folders apart."""


class PersonaSettings(Section, frozen=True):
    """Who the agent is."""

    style: Annotated[
        Literal["plain", "companion", "work"],
        about("What set-up was asked for. DSH does not introduce a companion as a coding agent."),
    ] = "plain"
    mode: Annotated[
        Literal["stack", "exclusive"],
        about("stack merges the layers by section; exclusive uses only the highest."),
    ] = "stack"
    agent_name: Annotated[str, about("What the agent is called.")] = ""
    user_title: Annotated[str, about("What the agent calls you.")] = ""
    budget: Annotated[Count, about("Characters of persona at most.")] = 3200
    trusted: Annotated[list[str], about("Projects whose own AGENT.md may replace sections of yours.")] = []


class PromptSettings(Section, frozen=True):
    """The block that precedes your message."""

    budget: Annotated[Count, about("Characters in one block at most.")] = 1800


class PrivacySettings(Section, frozen=True):
    """What is masked."""

    keep_phone_numbers: Annotated[bool, about("Store phone numbers instead of masking them.")] = False


class Settings(Section, frozen=True):
    """agentlife's settings. Never put a key or token here."""

    language: Annotated[Code, about("Language of messages, the block and the diary.")] = field(
        default_factory=system_language
    )
    projects: Annotated[
        dict[str, str], about("Folders that count as a project without being a git repository, by name.")
    ] = {}
    spaces: Annotated[
        dict[str, list[str]], about("Wholly separate memories by name, each with its projects or folders.")
    ] = {}
    ignored: Annotated[
        list[str],
        about("Projects or folders, such as a group chat's, where nothing is sent, logged or learned."),
    ] = []
    persona: PersonaSettings = PersonaSettings()
    prompt: PromptSettings = PromptSettings()
    privacy: PrivacySettings = PrivacySettings()
    search: SearchSettings = SearchSettings()
    learning: LearningSettings = LearningSettings()
    fading: FadingSettings = FadingSettings()
    model: ModelSettings = ModelSettings()
    mood: MoodSettings = MoodSettings()
    goals: GoalSettings = GoalSettings()
    diary: DiarySettings = DiarySettings()
    life: LifeSettings = LifeSettings()
    sync: SyncSettings = SyncSettings()
    backup: BackupSettings = BackupSettings()
