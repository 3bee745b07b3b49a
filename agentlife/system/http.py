"""What every client of an outside service needs to know about HTTP."""

from __future__ import annotations

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz

from agentlife.system.host import LONGEST_RETRY_AFTER

OWN_HOSTS = ("localhost", "127.0.0.1", "::1")
"""A proxy named in the environment cannot reach these."""


def retry_after(headers: Mapping[str, str]) -> float:
    """Return the seconds that a reply's Retry-After asks for, up to a day. 0 if it asks for none."""
    asked = headers.get("retry-after", "")
    try:
        # A date is compared with the server's own, since the two clocks may differ.
        if until := parsedate_tz(asked):
            sent = parsedate_tz(headers.get("date", ""))
            seconds = mktime_tz(until) - (mktime_tz(sent) if sent else time.time())
        else:
            seconds = float(asked)
    except (ValueError, OverflowError):
        return 0
    return min(seconds, LONGEST_RETRY_AFTER) if seconds > 0 else 0
