"""Making a new record, with an id that nothing else has."""

from __future__ import annotations

from typing import Unpack

from agentlife.store.records import Kind, Record
from agentlife.store.stamp import Stamp
from agentlife.store.store import Store
from agentlife.text.ids import derived_id, text_id


def new_record(
    store: Store,
    text: str,
    kind: Kind = "memory",
    *,
    project: str = "",
    source: Record | None = None,
    **fields: Unpack[Stamp],
) -> Record:
    """Make a record for `Store.add`, dated like its source turn or else now. The text must be masked."""
    at = (source.at if source else None) or store.home.now()
    time = at.isoformat(timespec="seconds" if at.second else "minutes")
    record_id = derived_id(kind, project, source.id if source else time, text)
    while record_id in store.tombstones.forgotten or store.find(record_id):
        record_id = derived_id(record_id)
    record = Record(
        record_id, kind, text, key=text_id(text, project), day=time[:10], time=time, project=project
    )
    if source:
        record = record.stamped(sources=[source.id], imported_id=source.imported_id)
    return record.stamped(**fields)
