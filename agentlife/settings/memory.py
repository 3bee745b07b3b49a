"""Settings of search, learning and fading."""

from typing import Annotated

from msgspec import Meta

from agentlife.settings.section import Count, Section, about


class SearchSettings(Section, frozen=True):
    """How memories are found."""

    embeddings: Annotated[
        str, about("The embedding model: a Hugging Face name, a folder, or off for search by words alone.")
    ] = "minishlab/potion-multilingual-128M"


class LearningSettings(Section, frozen=True):
    """What is learned from your words without being asked. `remember` always works."""

    rules: Annotated[bool, about("Learn plain facts and instructions by rule.")] = True
    refine: Annotated[
        bool, about("Let the model reflect on each conversation, and give memories their cues.")
    ] = True
    threshold: Annotated[int, Meta(ge=0, le=100), about("The importance that a fact needs to be kept.")] = 42


class FadingSettings(Section, frozen=True):
    """How memories age, and when the inbox is sorted."""

    enabled: Annotated[bool, about("Let memories lose detail. The full wording stays in archive/.")] = True
    pace: Annotated[float, Meta(ge=0.1, le=10), about("2 fades twice as fast, 0.5 half as fast.")] = 1.0
    log_days: Annotated[Count, about("Days after which a log moves to archive/log/; 0 for never.")] = 90
    inbox_lines: Annotated[Count, about("Learned lines at which the inbox gets sorted; 0 for never.")] = 20
