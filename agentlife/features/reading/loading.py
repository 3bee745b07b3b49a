"""The way into the code that uses the web. That is off by default, and then neither it nor httpx is loaded."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from agentlife.features.feature import FeatureContext

if TYPE_CHECKING:
    from agentlife.features.reading.lookup import WebLookup
    from agentlife.features.reading.web_reader import WebReader


def load_web_reader(context: FeatureContext) -> WebReader:
    from agentlife.features.reading.web_reader import WebReader  # noqa: PLC0415 (loads httpx)

    return WebReader(context.actions, context.models, context.web)


def load_web_lookup(context: FeatureContext, messages: Iterable[str] = ()) -> WebLookup:
    """Return a lookup that may also read the addresses in `messages`, which are not yet in the log."""
    from agentlife.features.reading.lookup import WebLookup  # noqa: PLC0415 (loads httpx)

    return WebLookup(load_web_reader(context), messages)
