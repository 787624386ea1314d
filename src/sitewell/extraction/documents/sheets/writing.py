"""A workbook as Markdown and plain text: a heading and a table for each sheet."""

import re
from bisect import bisect_left, bisect_right

from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents.markup import names_columns
from sitewell.extraction.documents.sheets.workbook import Sheet, Workbook, cell_name
from sitewell.extraction.html.links import Resolver, web_links
from sitewell.extraction.markdown.escaping import escape, escape_label, escape_paragraph
from sitewell.extraction.settings import Settings
from sitewell.page import Content, Heading

_MOST_TITLE_ROWS = 6
_IRREGULAR_SPACE = re.compile(r"[^\S ]|  |[\0-\x1f\ud800-\udfff]")
_NOT_TEXT = re.compile(r"[\0-\x08\x0e-\x1f\ud800-\udfff]")


def content_of(workbook: Workbook, url: str | None, settings: Settings) -> Content:
    resolver = Resolver(url)
    blocks: list[tuple[str, str]] = []  # Each as Markdown and as text.
    outline = []
    for sheet in workbook.sheets:
        if not sheet.rows:
            continue
        if name := _one_line(sheet.name):
            outline.append(Heading(2, name, None))
            blocks.append(("## " + escape(name).replace(" #", " \\#"), name))
        targets = {place: resolver.target(href) for place, href in sheet.links.items() if settings.include_links}
        blocks += _blocks(sheet, targets)
    return Content(
        title=outline[0].text if outline else "",
        markdown="\n\n".join([markdown for markdown, _ in blocks]),
        text="\n\n".join([text for _, text in blocks]),
        links=web_links((href for sheet in workbook.sheets for href in sheet.links.values()), resolver),
        outline=tuple(outline),
    )


def _blocks(sheet: Sheet, targets: dict[tuple[int, int], str | None]) -> list[tuple[str, str]]:
    rows = sorted(sheet.rows)
    # People put a title and a date above their header row, each alone in its row.
    first = _header_row(sheet, rows)
    titles = [" ".join(sheet.rows[row].values()) for row in rows[:first]]
    comments = [f"Comment on {cell_name(row, column)}: {text}" for row, column, text in sheet.comments]
    return [*map(_paragraph, titles), _table(sheet, rows[first:], targets), *map(_paragraph, comments)]


def _header_row(sheet: Sheet, rows: list[int]) -> int:
    widths = [len(sheet.rows[row]) for row in rows[:_MOST_TITLE_ROWS]]
    for at in range(1, len(widths)):  # Lines such as "Author: | Ada" may come first, and then an empty row.
        is_wider = widths[at] > max(2, *widths[:at]) and max(widths[:at]) <= 2
        if is_wider and rows[at] > rows[at - 1] + 1 and names_columns(sheet.rows[rows[at]].values()):
            return at
    first = next((at for at, row in enumerate(rows[:_MOST_TITLE_ROWS]) if len(sheet.rows[row]) > 1), 0)
    if first:  # A header whose corner is empty may hold one name alone, over the figures.
        above, cells = sheet.rows[rows[first - 1]], sheet.rows[rows[first]]
        if min(above) > min(cells) and not names_columns(cells.values()):
            return first - 1
    return first


def _paragraph(text: str) -> tuple[str, str]:
    return escape_paragraph(_one_line(text)), _one_line(text)


def _table(sheet: Sheet, rows: list[int], targets: dict[tuple[int, int], str | None]) -> tuple[str, str]:
    columns = sorted({column for row in rows for column in sheet.rows[row]})
    sheet.workbook.count(len(rows) * len(columns) - sum(len(sheet.rows[row]) for row in rows), 0)
    _fill_merged(sheet, rows, columns)
    has_groups = any(merged.top == rows[0] and merged.left < merged.right for merged in sheet.merged)
    if has_groups and len(rows) > 2 and names_columns(sheet.rows[rows[1]].values()):
        groups, names = sheet.rows[rows[0]], sheet.rows[rows[1]]
        for column, group in groups.items():
            names[column] = " ".join(dict.fromkeys((group, names.get(column, group))))
        rows = rows[1:]

    markdown, text = [], []
    for row in rows:
        filled = sheet.rows.pop(row)
        cells = [_tidy(filled[column]) if column in filled else "" for column in columns]
        written = [escape(cell) for cell in cells]
        for at, column in enumerate(columns) if targets else ():
            if cells[at] and (target := targets.get((row, column))):
                written[at] = f"[{escape_label(cells[at])}]({target})"
        markdown.append("| " + " | ".join([cell.replace("|", "\\|") for cell in written]).replace("\n", "<br>") + " |")
        text.append("\t".join(cells).replace("\n", " "))
        if len(text) % 1_000 == 0:
            report_progress()
    markdown.insert(1, "|" + " --- |" * len(columns))
    return "\n".join(markdown), "\n".join(text)


def _fill_merged(sheet: Sheet, rows: list[int], columns: list[int]) -> None:
    """A merged cell is repeated in each row and column that it covers, so that a row reads alone."""
    for top, left, bottom, right in sheet.merged:
        if text := sheet.rows.get(top, {}).get(left):
            across = columns[bisect_left(columns, left) : bisect_right(columns, right)]
            for row in rows[bisect_left(rows, top) : bisect_right(rows, bottom)]:
                sheet.workbook.count(0, len(text) * len(across))
                sheet.rows[row] |= dict.fromkeys(across, text)


def _tidy(cell: str) -> str:
    if not _IRREGULAR_SPACE.search(cell):
        return cell
    return "\n".join(filter(None, map(_one_line, cell.splitlines())))


def _one_line(text: str) -> str:
    return " ".join(_NOT_TEXT.sub("", text).split())
