"""Parsing in a process of its own. A small file can keep a parser busy for hours, and no thread can be stopped."""

from __future__ import annotations

import subprocess
import sys
from typing import Literal

import msgspec
from msgspec import Struct

from agentlife.errors import AgentlifeError

DocumentFormat = Literal["html", "pdf", "epub"]
TIME_LIMIT = 20.0
PAGE_LIMIT = 20_000
"""The characters that are kept of a web page or a PDF."""


class ParsedDocument(Struct):
    """What the child process answers."""

    title: str = ""
    text: str = ""


def parse_in_child(kind: DocumentFormat, data: bytes) -> ParsedDocument:
    """Return a document's title and text. HTML is given in UTF-8. A damaged file has no text."""
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", "agentlife.features.formats", kind, str(TIME_LIMIT)],
            input=data,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=TIME_LIMIT,
            check=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        # Python may have printed something while it started.
        return msgspec.json.decode(child.stdout.rpartition(b"\n")[2], type=ParsedDocument)
    except subprocess.TimeoutExpired as error:
        raise AgentlifeError("reading.slow", seconds=f"{TIME_LIMIT:g}") from error
    except (subprocess.CalledProcessError, OSError) as error:
        raise AgentlifeError("reading.parser_failed") from error
