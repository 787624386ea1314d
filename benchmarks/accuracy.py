"""Accuracy and CPU time on WCXB's development pages, beside trafilatura: `uv run benchmarks/accuracy.py`.

The shipped model was trained on these pages, so the figure to quote is the cross-validated one, in which each page
meets a model that never saw its site. `uv run training/train_selection.py --folds` makes those models.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import wcxb
from environments import peer_command

from sitewell import extract
from sitewell.extraction.selection import model

_BATCH = 50


class Result(NamedTuple):
    type: str
    f1: float
    seconds: float


def scored(pages: list[wcxb.Page], extract_one: Callable[[wcxb.Page], tuple[str, float]]) -> list[Result]:
    """Scoring waits for the end of the batch, so that it does not cool the caches between two pages."""
    answers = list(map(extract_one, pages))
    return [
        Result(page.type, wcxb.f1(text, page.main_content), seconds)
        for page, (text, seconds) in zip(pages, answers, strict=True)
    ]


def sitewell(page: wcxb.Page) -> tuple[str, float]:
    """The whole extraction: Markdown, text, links and metadata."""
    started = time.process_time()
    text = extract(page.html, url=page.url or None).text
    return text, time.process_time() - started


def trafilatura(page: wcxb.Page, peer: subprocess.Popen[str]) -> tuple[str, float]:
    assert peer.stdout is not None
    print(json.dumps({"html": page.html, "url": page.url or None}), file=peer.stdin, flush=True)
    answer = json.loads(peer.stdout.readline())
    return answer["text"], answer["seconds"]


def cross_validated(data: Path) -> list[Result]:
    models = [model.Model.load(wcxb.FOLD_MODELS / f"{fold}.json") for fold in range(wcxb.FOLDS)]
    results = []
    for page in wcxb.pages(data):
        with patch.object(model, "shipped_model", return_value=models[page.fold]):
            results += scored([page], sitewell)
    return results


def side_by_side(data: Path) -> tuple[list[Result], list[Result]]:
    """The two take turns, so that a busy machine slows both alike, and in batches, as a crawl's worker would run."""
    ours: list[Result] = []
    theirs: list[Result] = []
    command = peer_command("trafilatura_extract")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:
        first = next(wcxb.pages(data))
        sitewell(first)  # Neither is charged for its imports.
        trafilatura(first, peer)
        pages = wcxb.pages(data)
        while batch := list(islice(pages, _BATCH)):
            ours += scored(batch, sitewell)
            theirs += scored(batch, lambda page: trafilatura(page, peer))
    return ours, theirs


def print_scores(columns: dict[str, list[Result]]) -> None:
    scores: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name, results in columns.items():
        for result in results:
            scores["all"][name].append(result.f1)
            scores[result.type][name].append(result.f1)
    print("| Mean F1 | Pages |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 2) + "|")
    for kind, row in sorted(scores.items()):
        pages = len(next(iter(row.values())))
        print(f"| {kind} | {pages} |", " | ".join(f"{fmean(values):.3f}" for values in row.values()), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=wcxb.DATA)
    data = parser.parse_args().data
    ours, theirs = side_by_side(data)
    columns = {"Sitewell, in sample": ours, "trafilatura": theirs}
    if wcxb.FOLD_MODELS.exists():
        columns = {"Sitewell, cross-validated": cross_validated(data)} | columns
    else:
        print("For the cross-validated figure, first run: uv run training/train_selection.py --folds\n")
    print_scores(columns)
    our_time, their_time = (1000 * fmean(result.seconds for result in results) for results in (ours, theirs))
    print(
        f"\nCPU a page: Sitewell {our_time:.1f} ms, trafilatura {their_time:.1f} ms; ratio {their_time / our_time:.1f}"
    )


if __name__ == "__main__":
    main()
