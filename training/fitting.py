"""Fits the vocabulary and the forests, and puts them in the form that Sitewell runs."""

import json
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from catboost import CatBoostClassifier
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from examples import Example
from sitewell.extraction.selection.forest import DEPTH, MOST_TREES, Forest, Tree
from sitewell.extraction.selection.layout import Block
from sitewell.extraction.selection.vocabulary import Vocabulary, name_words, opening_words

FEWEST_DOMAINS = 15  # A word that fewer sites use could stand for a site.
_POINTS_A_LOGIT = 20
_ROWS = 90_000


class Boosting(NamedTuple):
    trees: int
    rate: float


def fit_vocabulary(examples: list[Example]) -> Vocabulary:
    return Vocabulary(_weights(examples, _names_around), _weights(examples, lambda block: opening_words(block.text)))


def fit_forest(examples: list[Example], tables: list[list[bytes]], boosting: Boosting) -> Forest:
    assert boosting.trees <= MOST_TREES
    rows, labels, weights = _sample(examples)
    table = np.concatenate([np.frombuffer(b"".join(each), np.uint8).reshape(len(each), -1).T for each in tables])
    booster = CatBoostClassifier(
        iterations=boosting.trees,
        depth=DEPTH,
        learning_rate=boosting.rate,
        loss_function="CrossEntropy",
        l2_leaf_reg=60,
        rsm=0.3,
        border_count=32,
        leaf_estimation_iterations=1,
        thread_count=1,
        random_seed=0,
        verbose=False,
        allow_writing_files=False,
    ).fit(table[rows], labels, sample_weight=weights)
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(f"{folder}/trees.json", format="json")
        return _in_bytes(json.loads(Path(folder, "trees.json").read_bytes())["oblivious_trees"], table.shape[1])


def _sample(examples: list[Example]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, with their labels and weights. Light rows are thinned out, and those left stand for the rest."""
    weights = np.concatenate([example.weights for example in examples])
    floor = weights.sum() / _ROWS / 2
    rows = np.flatnonzero(np.random.default_rng(0).random(len(weights)) * floor < weights)
    weights = np.maximum(weights[rows], floor)
    return rows, np.concatenate([example.labels for example in examples])[rows], weights / weights.mean()


def _names_around(block: Block) -> list[bytes]:
    words, box = list(name_words(block.names)), block.parent
    while box.number:
        words += name_words(box.names)
        box = box.parent
    return words


def _weights(examples: list[Example], words_of: Callable[[Block], Iterable[bytes]]) -> dict[str, int]:
    """Logistic regression. Size and link density are fitted too, so that the words learn what those cannot tell."""
    rows, labels, weights = _sample(examples)
    everything = [(example.domain, block) for example in examples for block in example.layout.blocks]
    chosen = [everything[row] for row in rows]
    bags = [words_of(block) for _, block in chosen]
    uses = {(domain, word) for (domain, _), bag in zip(chosen, bags, strict=True) for word in bag}
    domains = Counter(word for _, word in uses)
    known = sorted(word for word, count in domains.items() if count >= FEWEST_DOMAINS and word.isascii())
    places = {word: place for place, word in enumerate(known)}
    found = [[places[word] for word in bag if word in places] for bag in bags]
    starts = np.cumsum([0, *map(len, found)])
    counts = sparse.csr_matrix(
        (np.ones(starts[-1]), [n for each in found for n in each], starts), (len(bags), len(known))
    )
    shape = [(np.log(block.size) - 4, 5 * block.linked / block.size) for _, block in chosen]
    regression = LogisticRegression(C=0.004, max_iter=300)
    regression.fit(sparse.hstack([counts, shape]).tocsr(), labels > 0.5, sample_weight=weights)
    points = np.round(regression.coef_[0] * _POINTS_A_LOGIT)
    return {word.decode(): int(point) for word, point in zip(known, points, strict=False) if point}


def _in_bytes(trees: list[dict[str, Any]], width: int) -> Forest:
    scale = max(max(tree["leaf_values"]) - min(tree["leaf_values"]) for tree in trees) / 255
    converted = []
    for tree in trees:
        questions = [(split["float_feature_index"], int(split["border"])) for split in tree["splits"]]
        values = [round((value - min(tree["leaf_values"])) / scale) for value in tree["leaf_values"]]
        converted.append(Tree(questions, bytes(values[number >> 8 - len(questions)] for number in range(256))))
    return Forest(converted, scale, sum(min(tree["leaf_values"]) for tree in trees), width)
