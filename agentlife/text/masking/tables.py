"""Finding the cells under a column's name, in a Markdown table, CSV, tab-separated text or an SQL `INSERT`."""

from __future__ import annotations

from agentlife.text.masking.patterns import line_before, pattern

_HEADINGS = r"(?m)^[\w \t|,一-鿿\"-]{1,200}\r?\n"
_VALUES = r"(?i)[\w, `\"]{0,400}\)\s*values\s*(?=\()"
_SQL_CELL = r"\s*(?:'((?:\\.|''|[^'\\\n]){0,500}+)'|\w+\([^()\n]{0,200}\)|[^,()'\n]{1,100})\s*"


def column(text: str, offset: int, start: int, end: int) -> list[tuple[int, int]]:
    """Return where each cell is, if `text[start:end]`, which is `offset` into its line, heads a column."""
    if not pattern(r"""[ "`]{0,20}[|,\t)\r\n]""").match(text, end):
        return []
    before = text[start - offset : start]
    if values := pattern(_VALUES).match(text, end):
        return _in_rows(text, values.end(), before.rpartition("(")[2].count(","))
    if headings := pattern(_HEADINGS).match(text, start - offset):
        # Only a table's first row names columns. Prose has spaces after its commas, and code starts with tabs.
        line, above = headings[0].strip(), line_before(text, max(0, start - offset - 1))
        for sign in "|\t,":
            if (
                sign in line
                and above.strip().count(sign) != line.count(sign)
                and not pattern(r", |,$").search(line)
            ):
                return _in_lines(text, headings.end(), sign, line.count(sign), before.lstrip().count(sign))
    return []


def _in_lines(text: str, position: int, sign: str, signs: int, index: int) -> list[tuple[int, int]]:
    cells = []
    while (row := pattern(r"[ ]*([^\r\n]+)\r?\n?").match(text, position)) and row[1].count(sign) == signs:
        parts = row[1].split(sign)
        start = row.start(1) + sum(len(part) + 1 for part in parts[:index])
        if parts[index].strip(" -:"):
            cells.append(
                (start + len(parts[index]) - len(parts[index].lstrip()), start + len(parts[index].rstrip()))
            )
        position = row.end()
    return cells


def _in_rows(text: str, position: int, index: int) -> list[tuple[int, int]]:
    cells, at = [], 0
    while cell := pattern(rf"(,|\(|\),\s*\(){_SQL_CELL}").match(text, position):
        at = at + 1 if cell[1] == "," else 0
        if at == index and cell[2]:
            cells.append(cell.span(2))
        position = cell.end()
    return cells
