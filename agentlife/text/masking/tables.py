"""Finding the cells under a column's name, in a Markdown table, CSV, tab-separated text or an SQL `INSERT`."""

from __future__ import annotations

from agentlife.text.masking.patterns import line_before, pattern

# A line of plain words and separators: name,email,password
_HEADINGS = r"(?m)^[\w \t|,一-鿿\"-]{1,200}\r?\n"
# The rest of an INSERT's columns, up to its first row: `, role) VALUES `
_VALUES = r"(?i)[\w, `\"]{0,400}\)\s*values\s*(?=\()"
_SQL_CELL = (
    r"(,|\(|\),\s*\()"  # Group 1: the comma before a cell, or the start of a row
    r"\s*(?:'((?:\\.|''|[^'\\\n]){0,500}+)'"  # Group 2: the text of a string
    r"|\w+\([^()\n]{0,200}\)"  # now()
    r"|[^,()'\n]{1,100})\s*"  # 42, NULL
)


def column(text: str, offset: int, start: int, end: int) -> list[tuple[int, int]]:
    """Return where each cell is, if `text[start:end]`, which is `offset` into its line, heads a column."""
    if not pattern(r"""[ "`]{0,20}[|,\t)\r\n]""").match(text, end):
        return []
    before = text[start - offset : start]
    if values := pattern(_VALUES).match(text, end):
        return _cells_in_sql(text, values.end(), before.rpartition("(")[2].count(","))
    if headings := pattern(_HEADINGS).match(text, start - offset):
        # Only a table's first row names columns. Prose has spaces after its commas, and code starts with tabs.
        line, above = headings[0].strip(), line_before(text, max(0, start - offset - 1))
        for separator in "|\t,":
            if (
                separator in line
                and above.strip().count(separator) != line.count(separator)
                and not pattern(r", |,$").search(line)
            ):
                return _cells_in_lines(
                    text, headings.end(), separator, line.count(separator), before.lstrip().count(separator)
                )
    return []


def _cells_in_lines(
    text: str, position: int, separator: str, count: int, index: int
) -> list[tuple[int, int]]:
    """Return where the cell at `index` is in each line from here on that has `count` separators."""
    cells = []
    while (row := pattern(r"[ ]*([^\r\n]+)\r?\n?").match(text, position)) and row[1].count(
        separator
    ) == count:
        parts = row[1].split(separator)
        start = row.start(1) + sum(len(part) + 1 for part in parts[:index])
        cell = parts[index]
        if cell.strip(" -:"):
            cells.append((start + len(cell) - len(cell.lstrip()), start + len(cell.rstrip())))
        position = row.end()
    return cells


def _cells_in_sql(text: str, position: int, index: int) -> list[tuple[int, int]]:
    """Return where the string at `index` is in each row of an SQL `VALUES` list."""
    cells, at = [], 0
    while cell := pattern(_SQL_CELL).match(text, position):
        at = at + 1 if cell[1] == "," else 0
        if at == index and cell[2]:
            cells.append(cell.span(2))
        position = cell.end()
    return cells
