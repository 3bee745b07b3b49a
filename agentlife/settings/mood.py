"""Settings of the mood, and of the goals and the diary that go with it."""

from typing import Annotated

from msgspec import Meta

from agentlife.settings.section import Section, about


class MoodSettings(Section, frozen=True):
    """How the agent feels."""

    enabled: Annotated[bool, about("Keep mood, closeness, energy and emotions.")] = True
    floor: Annotated[
        int, Meta(ge=0, le=60), about("How low a long silence takes mood; 60 for not at all.")
    ] = 50
    jitter: Annotated[int, Meta(ge=0, le=10), about("Points by which mood differs from day to day.")] = 0


class GoalSettings(Section, frozen=True):
    """What is on the agent's mind."""

    enabled: Annotated[bool, about("Keep drives, and open matters in goals.md.")] = True


class DiarySettings(Section, frozen=True):
    """What the agent writes once a day is over."""

    enabled: Annotated[bool, about("Write a diary for each day on which something happened.")] = True
    private: Annotated[bool, about("Also write a private entry. It is an unencrypted file.")] = True
    dreams: Annotated[bool, about("Add one short dream each night, labelled as not real.")] = True
