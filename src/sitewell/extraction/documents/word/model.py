"""anydoc's model of a document, as HTML."""

import re
from html import escape

import anydoc

from sitewell.errors import PageError
from sitewell.extraction.allowance import report_progress
from sitewell.extraction.documents import markup

# What the model has no place for is carried in its text, in characters that Unicode keeps for a program's own use.
MARKS = {"code": ("\ufdd2", "\ufdd3"), "sup": ("\ufdd4", "\ufdd5"), "sub": ("\ufdd6", "\ufdd7")}
TAB = "\ufdd8"

_MARKED = {tag: re.compile(f"{start}([^{start}{end}]*){end}") for tag, (start, end) in MARKS.items()}
_ANY_MARK = re.compile("[\ufdd0-\ufdef]")
_FIRST_NUMERAL = {"lower_alpha": "a", "upper_alpha": "A", "lower_roman": "i", "upper_roman": "I"}


def parsed(body: bytes, format_: "anydoc.Format") -> anydoc.Document:
    label = f"the {format_.upper()} file"
    try:
        return anydoc.to_document(body, format_)
    except anydoc.EncryptedError:
        raise PageError(f"{label} is encrypted: it needs a password") from None
    except anydoc.ResourceLimitError as error:
        raise PageError(f"{label} is too large: {error}") from None
    except anydoc.ConvertError as error:
        raise PageError(f"{label} is broken: {error}") from None


def html_of(document: anydoc.Document) -> str:
    writer = _Writer()
    html = [writer.blocks(document.blocks)]
    notes = {note.id: note for note in document.notes}
    for note_id, number in list(writer.note_numbers.items()):
        if note_id in notes:
            html.append(markup.labelled(f"[{number}]", writer.blocks(notes[note_id].blocks)))
    return markup.with_listings_joined(_ANY_MARK.sub("", "".join(html)))


def _label_of(items: anydoc.List, index: int) -> str:
    return markup.numeral(items.start + index, _FIRST_NUMERAL.get(items.marker, "1")) + "."


def labels_by_text(document: anydoc.Document) -> dict[str, list[str]]:
    """The numbers of headings and list items in order, by their text less its spaces."""
    labels: dict[str, list[str]] = {}

    def text_of(block: anydoc.Block) -> str:
        return "".join([each.text or "" for inline in block.content or () for each in inline.content or (inline,)])

    def add(blocks: list[anydoc.Block]) -> None:
        for block in blocks:
            if block.kind == "heading":  # Its number is its first word, if the rest is what another reader sees.
                label, _, text = text_of(block).partition(" ")
                labels.setdefault("".join(text.split()), []).append(label)
            for index, item in enumerate(block.list.items if block.list else ()):
                if block.list and block.list.marker != "bullet" and item.blocks and item.blocks[0].content:
                    label = item.marker_label or _label_of(block.list, index)
                    labels.setdefault("".join(text_of(item.blocks[0]).split()), []).append(label)
                add(item.blocks)

    add(document.blocks)
    labels.pop("", None)
    return labels


class _Writer:
    def __init__(self) -> None:
        self.note_numbers: dict[str, int] = {}

    def blocks(self, blocks: list[anydoc.Block], *, is_nested: bool = False) -> str:
        report_progress()
        return "".join([self._block(block, is_nested) for block in blocks])

    def _block(self, block: anydoc.Block, is_nested: bool) -> str:
        match block.kind:
            case "paragraph":
                return markup.paragraph(self._inlines(block.content), may_be_code=not is_nested)
            case "heading":
                level = min(block.level or 1, 6)
                return f"<h{level}>{self._inlines(block.content)}</h{level}>"
            case "list" if items := block.list:
                return self._list(items)
            case "table" if table := block.table:
                return self._table(table)
            case "block_quote":
                return f"<blockquote>{self.blocks(block.blocks or [])}</blockquote>"
            case "code_block":
                code = escape(block.text or "").replace(TAB, "\t")
                return f"<pre>{code}</pre>"
            case "math":
                return _formula(block.text, "block")
        return ""

    def _list(self, items: anydoc.List) -> str:
        entries = [(item.marker_label, self.blocks(item.blocks, is_nested=True)) for item in items.items]
        if all([block.kind for block in item.blocks] == ["list"] for item in items.items):
            return "".join([html for _, html in entries])  # It only leads to a deeper level.
        if items.marker == "bullet":
            return "<ul>" + "".join([f"<li>{html}</li>" for _, html in entries]) + "</ul>"
        if items.marker == "decimal" and all(not label and html.startswith("<p>") for label, html in entries):
            return f'<ol start="{items.start}">' + "".join([f"<li>{html}</li>" for _, html in entries]) + "</ol>"
        # Markdown counts only in plain numbers, so any other label is written out.
        written = []
        for index, (item, (label, html)) in enumerate(zip(items.items, entries, strict=True)):
            is_only_nesting = [block.kind for block in item.blocks[:1]] == ["list"]
            written.append(html if is_only_nesting else markup.labelled(escape(label or _label_of(items, index)), html))
        return "".join(written)

    def _table(self, table: anydoc.Table) -> str:
        rows = [[cell for slot in row if (cell := slot.cell)] for row in table.grid]
        if table.kind == "layout" or sum(map(len, rows)) == 1:
            return "".join([self.blocks(cell.blocks) for row in rows for cell in row])
        cells = [
            [markup.Cell(self.blocks(cell.blocks, is_nested=True), cell.col_span, cell.row_span) for cell in row]
            for row in rows
        ]
        return markup.table(cells, table.header_rows)

    def _inlines(self, inlines: list[anydoc.Inline] | None) -> str:
        html = "".join([self._inline(inline) for inline in inlines or ()])
        if _ANY_MARK.search(html):
            for tag, marked in _MARKED.items():
                html = marked.sub(rf"<{tag}>\1</{tag}>", html).replace(f"</{tag}><{tag}>", "")
        return html.replace(TAB, "\t")

    def _inline(self, inline: anydoc.Inline) -> str:
        match inline.kind:
            case "text":
                html = escape(inline.text or "", quote=False)
                if style := inline.style:
                    for tag, is_on in (
                        ("code", style.code),
                        ("b", style.bold),
                        ("i", style.italic),
                        ("s", style.strike),
                    ):
                        html = f"<{tag}>{html}</{tag}>" if is_on else html
                return html
            case "link":
                html, target = self._inlines(inline.content), inline.target
                return f'<a href="{escape(target.value)}">{html}</a>' if target and target.kind != "anchor" else html
            case "note_ref":
                return f"[{self.note_numbers.setdefault(inline.note_id or '', len(self.note_numbers) + 1)}]"
            case "line_break":
                return "<br>"
            case "math":
                return _formula(inline.text, "inline")
            case "checkbox":
                return "☒ " if inline.checked else "☐ "
        return ""


def _formula(tex: str | None, display: str) -> str:
    return f'<math display="{display}" alttext="{escape(tex or "")}"></math>'
