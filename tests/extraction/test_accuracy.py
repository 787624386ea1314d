"""Accuracy on a fixed sample of WCXB. The model was trained on these pages, so this guards and does not measure."""

from collections import defaultdict
from itertools import islice
from statistics import fmean

import wcxb
from commands import data_set

import sitewell

EVERY = 8
# A little under what the sample scores. Raise them when the model improves.
FLOORS = {"all": 0.888, "article": 0.947, "documentation": 0.94}


def test_accuracy_has_not_dropped() -> None:
    scores: dict[str, list[float]] = defaultdict(list)
    for page in islice(wcxb.pages(data_set(wcxb.DATA)), 0, None, EVERY):
        score = wcxb.f1(sitewell.extract(page.html, url=page.url or None).text, page.main_content)
        scores["all"].append(score)
        scores[page.type].append(score)
    means = {kind: round(fmean(scores[kind]), 3) for kind in FLOORS}
    assert all(means[kind] >= floor for kind, floor in FLOORS.items()), means
