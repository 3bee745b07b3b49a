"""Settings of learning."""

from typing import Annotated

from msgspec import Meta

from agentlife.settings.section import Section, about


class LearningSettings(Section, frozen=True):
    """What is learned from your words without being asked. `remember` always works."""

    rules: Annotated[bool, about("Learn plain facts and instructions by rule.")] = True
    refine: Annotated[bool, about("Let the model find the facts that the rules miss.")] = True
    threshold: Annotated[int, Meta(ge=0, le=100), about("The importance that a fact needs to be kept.")] = 42
