"""The frontmatter of a Markdown file. A broken header costs only the header."""

from __future__ import annotations

import re
from typing import Annotated, Any

from msgspec import Struct

from agentlife.errors import Problem
from agentlife.settings.section import about
from agentlife.store.markdown import yaml

_KEY = re.compile(r"[\w\"'][\w\"'.-]{0,40} ?[:：]")


class MemoryHeader(Struct):
    """The frontmatter of `core.md`, `inbox.md`, and the files in `topics/` and `projects/`."""

    title: Annotated[str, about("The subject of the file. Default: its title line or its name.")] = ""
    fade: Annotated[bool, about("Let the lines that you typed in this file fade too.")] = False


def read_header(path: str, lines: list[str]) -> tuple[dict[str, Any], int, list[Problem]]:
    """Return the header's values, the number of lines before the body, and what is wrong with the header."""
    opening = next((at for at, line in enumerate(lines) if line.strip()), 0)
    if lines[opening].rstrip() != "---":
        return {}, 0, []
    inside = range(opening + 1, len(lines))
    first = next((lines[at] for at in inside if lines[at].strip()[:1] not in ("", "#")), "")
    if not _KEY.match(first):
        return {}, 0, []  # Prose or a list after a rule.
    closing = next((at for at in inside if lines[at].rstrip() in ("---", "...")), None)
    if closing is None:
        body = next((at for at in inside if not _KEY.match(lines[at])), len(lines))
        return {}, body, [Problem.of("store.open_header", path, opening + 1)]
    try:
        values = yaml.load("\n".join(lines[opening + 1 : closing]))
        if not isinstance(values, dict):
            raise yaml.BadYaml("expected `name: value`")
    except yaml.TooLarge:
        return {}, closing + 1, [Problem.of("store.large_header", path, opening + 2)]
    except yaml.BadYaml as error:
        return {}, closing + 1, [Problem.of("store.bad_header", path, opening + 1 + error.line, cause=error)]
    header = {key.lower(): value for key, value in values.items()}
    if "fade" in header:
        header["fade"] = bool(yaml.as_switch(header["fade"]))
    return header, closing + 1, []


def with_header(values: dict[str, Any], body: str) -> str:
    """Return the text of a new file. Never use it on an existing one, since it would restyle the header."""
    import frontmatter  # noqa: PLC0415 - It loads a YAML library.

    post = frontmatter.Post(body)
    post.metadata.update(values)
    return f"{frontmatter.dumps(post, sort_keys=False, width=10_000)}\n"
