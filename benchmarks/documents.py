"""How much of a document's text, order and tables comes out, and how quickly. docs/documents.md has the method."""

import argparse
import json
import re
import subprocess
import time
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

import pypdfium2
import turbohtml
from document_files import FOLDER, Sample, samples
from environments import peer_command
from manuals import unpacked
from measuring import SITEWELL, measured

from sitewell.extraction.documents.pdf import ocr
from sitewell.extraction.reading import read
from sitewell.extraction.settings import RawPage, Settings
from sitewell.media import Kind

PEERS = {
    "MarkItDown": ("markitdown_convert", (".pdf", ".docx", ".xlsx", ".pptx", ".epub")),
    "pdfplumber": ("pdfplumber_extract", (".pdf",)),
}
_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W_\u2e80-\u9fff]+")  # Each Chinese or Japanese character counts as one.
_MARKUP = re.compile(r"</?su[bp]>|\]\([^)\s]*\)|[*`\\\xad\u200b]")
_BLOCK_END = re.compile(r"<(?=/?(?:p|td|th|li|dt|dd|h\d|pre|div|br)\b)")


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", _MARKUP.sub("", text.replace("<br>", " "))).lower())


def runs_of(words: list[str]) -> Counter:
    return Counter(zip(words, words[1:], words[2:], words[3:], strict=False))


def cells_of(rows: list[list[str]]) -> Counter:
    """Each cell's letters, with its column and the letters that open its row."""
    rows = [["".join(words_of(cell)) for cell in row] for row in rows if len(row) > 1]
    return Counter((row[0], column, cell) for row in rows for column, cell in enumerate(row) if cell)


def truth_of(sample: Sample) -> tuple[list[str], Counter]:
    words, rows = [], []
    for html in sample.sources:
        page = turbohtml.parse(_BLOCK_END.sub(" <", html))
        page.remove("head, .navheader, .navfooter, .toc, .list-of-tables, .contents, .header, .nav-panel, .menu")
        words += words_of(page.select("body")[0].text)
        for table in page.select("table:not(:has([colspan], [rowspan], img, table)):not(.simplelist, [class^=index])"):
            rows += [[cell.text for cell in row.select("td, th")] for row in table.select("tr")]
    return words, cells_of(rows)


def rows_in(markdown: str) -> list[list[str]]:
    lines = (line.strip() for line in markdown.split("\n"))
    return [re.split(r"(?<!\\)\|", line[1:-1]) for line in lines if line.startswith("|")]


def scores(truth: tuple[list[str], Counter], answer: dict) -> dict[str, float]:
    (words, cells), found = truth, words_of(answer["markdown"])
    runs = runs_of(words)
    return {
        "words": (Counter(words) & Counter(found)).total() / len(words),
        "extra": (Counter(found) - Counter(words)).total() / len(words),
        "order": (runs & runs_of(found)).total() / runs.total(),
        "right": (cells & cells_of(answer.get("rows") or rows_in(answer["markdown"]))).total(),
        "cells": cells.total(),
        "seconds": answer["seconds"],
    }


def by_sitewell(path: Path) -> dict:
    started = time.process_time()
    markdown = read(RawPage(path.read_bytes(), Kind.DOCUMENT), Settings()).content.markdown
    return {"markdown": markdown, "seconds": time.process_time() - started}


def answers_of(tool: str, paths: list[Path]) -> dict[Path, dict]:
    """For the files whose format it reads."""
    if tool == "Sitewell":
        return {path: by_sitewell(path) for path in paths}
    script, suffixes = PEERS[tool]
    paths = [path for path in paths if path.suffix in suffixes]
    lines = "".join(f"{path}\n" for path in paths)
    done = subprocess.run(peer_command(script), input=lines, capture_output=True, text=True, check=True)
    return dict(zip(paths, map(json.loads, done.stdout.splitlines()), strict=True))


def saved_answers_of(peer: str, paths: list[Path]) -> dict[Path, dict]:
    """The peers take minutes, so they read each file once."""
    script, suffixes = PEERS[peer]
    saved = {path: FOLDER / f"{path.name}.{script}.json" for path in paths if path.suffix in suffixes}
    if missing := [path for path in saved if not saved[path].exists()]:
        for path, answer in answers_of(peer, missing).items():
            saved[path].write_text(json.dumps(answer))
    return {path: json.loads(file.read_text()) for path, file in saved.items()}


def row(group: str, tool: str, results: list[dict], time_ratio: float) -> str:
    shares = " | ".join(f"{mean(each[name] for each in results):.1%}" for name in ("words", "extra", "order"))
    right, cells = (sum(each[name] for each in results) for name in ("right", "cells"))
    return (
        f"| {group} | {tool} | {shares} | {f'{right / cells:.1%} of {cells:,}' if cells else ''} | {time_ratio:.1f} |"
    )


def timings(chosen: list[Sample]) -> dict[str, Counter]:
    """CPU seconds by tool and group, for each group's two smallest files. These never come from an earlier run."""
    groups = {sample.group: [each.path for each in chosen if each.group == sample.group] for sample in chosen}
    timed = {
        path: group
        for group, paths in groups.items()
        for path in sorted(paths, key=lambda each: each.stat().st_size)[:2]
    }
    warm_up = [
        min((path for path in timed if path.suffix == suffix), key=lambda each: each.stat().st_size)
        for suffix in {path.suffix for path in timed}
    ]
    seconds = defaultdict(Counter)
    for tool in ("Sitewell", *PEERS):
        for path, answer in answers_of(tool, [*warm_up, *timed]).items():  # The second answer replaces the first.
            seconds[tool][timed[path]] += answer["seconds"]
    return seconds


def long_pdf() -> str:
    path = FOLDER / "long.pdf"
    source, first_pages = (
        pypdfium2.PdfDocument(unpacked("r-doc-pdf") / "usr/share/R/doc/manual/refman.pdf"),
        pypdfium2.PdfDocument.new(),
    )
    first_pages.import_pages(source, list(range(1_000)))
    first_pages.save(path)
    cost = measured([*SITEWELL, "extract", str(path)], watch_memory=True)
    return f"1,000 pages of R's reference manual: {max(cost.megabytes):.0f} MB at most, {cost.cpu_seconds:.0f} CPU s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="only measure the memory that a long PDF takes")
    if parser.parse_args().long:
        print(long_pdf())
        return
    ocr.has_ocr = lambda: False  # The peers do none.
    chosen = list(samples())
    paths = [sample.path for sample in chosen]
    answers = {"Sitewell": answers_of("Sitewell", paths)} | {peer: saved_answers_of(peer, paths) for peer in PEERS}
    seconds = timings(chosen)

    groups = defaultdict(lambda: defaultdict(list))
    for sample in chosen:
        truth = truth_of(sample)
        for tool in (tool for tool in answers if sample.path in answers[tool]):
            groups[sample.group][tool].append(scores(truth, answers[tool][sample.path]))
    print("| Files | Tool | Words kept | Words added | Order | Cells right | CPU time |\n|---|---|--:|--:|--:|--:|--:|")
    for group, tools in groups.items():
        for tool, results in tools.items():
            label = f"{len(results)} {group}" if tool == "Sitewell" else ""
            print(row(label, tool, results, seconds[tool][group] / seconds["Sitewell"][group]))


if __name__ == "__main__":
    main()
