"""Reads a home's Markdown as a person would, for tests that check what is on disk."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_STAMP = re.compile(r" <!-- [mt]:(\w+) (.*) -->$")
_MARKS = re.compile(r"^- (?:\[.\] )?(?:\((?:clear|hazy|impression|archived)\) )?| #pin$")
_SPEAKER = re.compile(r"\d\d:\d\d (\S+): ")
_MEMORY_FILE = re.compile(r"core\.md|inbox\.md|topics/|projects/|archive/(?:faded|corrected|trash)/")


class Line(NamedTuple):
    path: str
    id: str
    """Empty for a line without a stamp."""
    text: str
    speaker: str
    time: str
    stamp: dict[str, str]

    @property
    def day(self):
        return self.time[:10]

    @property
    def is_memory(self):
        return bool(_MEMORY_FILE.match(self.path))


def lines_in(root, *patterns):
    """Return the list items and stamped paragraphs of the files that match, by default of all."""
    paths = [path for pattern in patterns or ["**/*.md"] for path in sorted(root.glob(pattern))]
    return [
        _line(path.relative_to(root).as_posix(), written)
        for path in paths
        for written in path.read_text("utf-8").split("\n")
        if written.startswith("- ") or _STAMP.search(written)
    ]


def _line(path, written):
    name, words = "", []
    if stamped := _STAMP.search(written):
        name, words, written = stamped[1], stamped[2].split(), written[: stamped.start()]
    time = words.pop(0) if words and words[0][0].isdigit() else ""
    stamp = {key: unquote(value) for key, _, value in (word.partition(":") for word in words)}
    text, speaker = _MARKS.sub("", written).replace("<br>", "\n"), ""
    if said := _SPEAKER.match(text):
        text, speaker = text[said.end() :], said[1]
    return Line(path, name, text, speaker, time, stamp)
