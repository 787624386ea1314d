"""Joins the parts of a table that runs over pages."""

from sitewell.extraction.documents.pdf.lines import Line, pieces_of
from sitewell.extraction.documents.pdf.regions import Part
from sitewell.extraction.documents.pdf.tables import Cell, Table, column_of

_MOST_HEADER_ROWS = 3
_NEAR = 4  # Points.


def join_continued_tables(pages: list[list[Part]]) -> None:
    table: Table | None = None  # The one that ended the page before.
    for page in pages:
        had_parts = bool(page)
        while table and page and isinstance(page[0], Line) and (row := _as_row(table, page[0])):
            _extend(table, [row])
            del page[0]
        if table and page and isinstance(page[0], Table) and (rows := _continuation(table, page[0])) is not None:
            del page[0]
            _extend(table, rows)
        if page or not had_parts:
            table = page[-1] if page and isinstance(page[-1], Table) else None


def _extend(table: Table, rows: list[list[Cell]]) -> None:
    if rows and _is_rest_of_row(table.rows[-1], rows[0]):
        for cell, rest in {id(pair[0]): pair for pair in zip(table.rows[-1], rows.pop(0), strict=True)}.values():
            cell += rest
    table.rows += rows


def _as_row(table: Table, line: Line) -> list[Cell] | None:
    """A last row that is alone on its page looks like no table, but its cells line up with those above."""
    row: list[Cell] = [[] for _ in table.edges[1:]]
    for piece in map(line.with_words, pieces_of(line.words)):
        column = column_of(piece.left + 1, table.edges)
        above = [each for cells in table.rows[-10:] for each in cells[column]]
        if not any(abs(piece.left - each.left) < 1 or abs(piece.right - each.right) < 1 for each in above):
            return None
        row[column].append(piece)
    return row if sum(map(bool, row)) > 1 or _is_rest_of_row(table.rows[-1], row) else None


def _continuation(table: Table, following: Table) -> list[list[Cell]] | None:
    """The rows that `following` adds, less a repeated header. None if it is another table."""
    if len(table.edges) == len(following.edges):
        repeated = 0
        for above, below in zip(_texts(table), _texts(following), strict=False):
            if above != below:
                break
            repeated += 1
        if repeated:
            return following.rows[repeated:]
    if table.is_ruled != following.is_ruled or _is_bold(following.rows[0]) > _is_bold(table.rows[-1]):
        return None
    if table.is_ruled:
        shift = following.edges[0] - table.edges[0]  # Facing pages have different margins.
        pairs = zip(table.edges, following.edges, strict=False)
        is_alike = len(table.edges) == len(following.edges) and all(
            abs(x + shift - other) < _NEAR for x, other in pairs
        )
        return following.rows if is_alike else None

    # Without rules, a column that is empty on this page cannot be seen, so each cell goes by where it stands.
    rows = []
    for row in following.rows:
        cells = {column_of((cell[0].left + cell[0].right) / 2, table.edges): cell for cell in row if cell}
        if len(cells) < len({id(cell) for cell in row if cell}):
            return None
        rows.append([cells.get(column, []) for column in range(len(table.edges) - 1)])
    return rows


def _texts(table: Table) -> list[list[str]]:
    return [[" ".join([line.text for line in cell]) for cell in row] for row in table.rows[:_MOST_HEADER_ROWS]]


def _is_bold(row: list[Cell]) -> bool:
    return all(line.styles == {"b"} for cell in row for line in cell)


def _is_rest_of_row(above: list[Cell], row: list[Cell]) -> bool:
    """A page may end in the middle of a row, whose short cells are then empty on the next."""
    filled = [(cell, rest) for cell, rest in zip(above, row, strict=True) if rest]
    return (
        bool(above[0])
        and not row[0]
        and all(cell for cell, _ in filled)
        and any(not rest[0].text[0].isupper() and rest[0].text[0].isalpha() for _, rest in filled)
    )
