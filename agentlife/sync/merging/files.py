"""Merging two sets of a home's files. It never fails: text that loses a conflict goes to `archive/conflicts/`."""

from __future__ import annotations

from collections import defaultdict

from agentlife.store.tree import Files, in_space


def merge_files(base: Files, ours: Files, theirs: Files) -> dict[str, bytes]:
    """Return the merged files, by path from the home.

    A path missing from a side is a file that it does not have. Files that are alike on all sides may be left out,
    except for the tombstones.
    """
    # Imported here, since the merge is slow to load and a hook call merges nothing.
    from agentlife.sync.merging.space import merge_space  # noqa: PLC0415

    spaces: dict[str, list[dict[str, bytes]]] = defaultdict(lambda: [{}, {}, {}])
    for side, files in enumerate((base, ours, theirs)):
        for path, data in files.items():
            space, inner = in_space(path)
            spaces[space][side][inner] = data
    return {
        space + path: data for space, sides in spaces.items() for path, data in merge_space(*sides).items()
    }
