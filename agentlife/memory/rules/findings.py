"""What the rules find."""

from __future__ import annotations

from typing import Literal

from msgspec import Struct


class Claim(Struct, frozen=True):
    """The part of a memory that a later one can contradict."""

    key: str
    """`city`, or a family and a detail: `job.employer`, `uses.package-manager`."""
    value: str
    holds: bool = True
    """False takes the value back; with no value, it takes back the whole family."""

    @classmethod
    def parse(cls, field: str) -> Claim | None:
        """Return the claim that `str` wrote as `key=value` or `key!=value`, or None for any other text."""
        key, equals, value = field.partition("=")
        return cls(key.removesuffix("!"), value, not key.endswith("!")) if key and equals else None

    @property
    def family(self) -> str:
        return self.key.partition(".")[0]

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.holds else '!='}{self.value}"


class Finding(Struct, frozen=True):
    """A line that is worth storing, with what it claims."""

    text: str
    claims: tuple[Claim, ...] = ()
    kind: Literal["memory", "instruction"] = "memory"
    about_work: bool = False
    due: str = ""
    """The ISO day on which a plan is over."""
    ends: tuple[Claim, ...] = ()
    """Retractions of what it replaces beyond the usual, as when the user mends a slip."""
    importance: int = 0
    """From 1 to 100. With zero, it is estimated when the memory is stored."""
    feeling: int = 0
    """How strongly the user feels about it, up to 100."""

    @property
    def family(self) -> str:
        return self.claims[0].family if self.claims else ""

    @property
    def holds(self) -> bool:
        """Whether it states anything, rather than only taking back."""
        return any(claim.holds for claim in self.claims)
