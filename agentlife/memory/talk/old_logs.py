"""Moving old logs into the archive."""

from __future__ import annotations

from datetime import timedelta

from agentlife.memory.archive import joined
from agentlife.store.layout import role
from agentlife.store.store import Store

_MOST_DAYS = 36500


def old_logs(store: Store) -> list[str]:
    """Return the paths of the logs that are due for the archive."""
    days = min(store.home.settings.fading.log_days, _MOST_DAYS)
    limit = (store.home.now().date() - timedelta(days)).isoformat() if days else ""
    return [
        path
        for path, page in store.pages.items()
        if path[:4].lower() == "log/" and "" < role(path).day < limit and page.records
    ]


def archive_log(store: Store, path: str) -> list[str]:
    """Append a log to what the archive holds of that day, byte for byte. Return its path if it is gone."""
    texts: list[str] = []

    def look(text: str) -> str:
        """Change nothing. `Store.edit` gives the text with its BOM, unlike `Store.read`."""
        texts.append(text)
        return text

    with store.home.locked():
        store.edit(path, look)
        store.edit(f"archive/{path}", lambda archived: joined(archived, texts[0]))
        store.edit(path, look)
        if texts[0] != texts[-1]:  # Someone wrote to it meanwhile.
            return []
        store.delete(path)
    return [path]
