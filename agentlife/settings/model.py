"""Settings of the language model."""

from typing import Annotated, Literal

from msgspec import Meta, field

from agentlife.settings.section import ADDRESS, VARIABLE, Count, Section, about

Job = Literal[
    "learn", "cues", "forget", "summary", "fade", "tidy", "mood", "diary", "dream", "reading", "persona"
]
"""`summary` and `mood` are done by `learn`. A `config.yaml` may still name them."""


class ModelSettings(Section, frozen=True):
    """The language model for background work. It is DSH's own unless `url` is set."""

    enabled: Annotated[bool, about("Use a model at all. Without one, rules do the work.")] = True
    url: Annotated[
        str,
        Meta(pattern=f"^({ADDRESS})?$"),
        about("An OpenAI-compatible endpoint, such as http://localhost:11434/v1."),
    ] = ""
    name: Annotated[str, about("The model's name. Empty for the one that DSH uses.")] = ""
    key_env: Annotated[
        str, Meta(pattern=f"^{VARIABLE}$"), about("The environment variable that holds the endpoint's key.")
    ] = "AGENTLIFE_API_KEY"
    jobs: Annotated[dict[Job, str], about("Another model for a job, by the job's name.")] = field(
        default_factory=dict
    )
    calls_per_day: Annotated[Count, about("Calls a day at most, for all jobs together.")] = 200
    timeout: Annotated[float, Meta(gt=0, le=3600), about("Seconds that one call may take.")] = 60.0
