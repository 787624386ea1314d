# /// script
# requires-python = ">=3.11"
# dependencies = ["catboost>=1.2", "numpy>=2", "scikit-learn>=1.6", "scipy>=1.14", "sitewell"]
#
# [tool.uv.sources]
# sitewell = { path = "..", editable = true }
# ///
"""Trains the model that selects a page's main content: `uv run training/train_selection.py [--folds]`."""

import argparse
import json
import sys
from pathlib import Path
from typing import TypeVar

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))

import wcxb
from fitting import Boosting, fit_forest, fit_vocabulary

from examples import Example, example_of
from sitewell.extraction.selection.context import in_context
from sitewell.extraction.selection.features import Description, describe
from sitewell.extraction.selection.forest import Forest
from sitewell.extraction.selection.model import MODEL_FILE, Model

CREDIT = (
    "Trained on the development pages of WCXB by Murrough Foley (2026), CC BY 4.0"
    " (https://creativecommons.org/licenses/by/4.0/). Its labels were drafted by a model and reviewed by people."
)
_PARTS = 4
_FIRST_PASS = Boosting(trees=48, rate=0.25)
_SECOND_PASS = Boosting(trees=128, rate=0.08)

T = TypeVar("T")


def train(examples: list[Example]) -> Model:
    """Each stage learns from what the one before says of sites it has not seen, as that is what it will meet."""
    parts = [example.part(_PARTS) for example in examples]

    def without(part: int, values: list[T]) -> list[T]:
        return [value for value, own in zip(values, parts, strict=True) if own != part]

    vocabularies = [fit_vocabulary(without(part, examples)) for part in range(_PARTS)]
    descriptions: list[Description] = [
        describe(example.layout, example.hints, vocabularies[part])
        for example, part in zip(examples, parts, strict=True)
    ]
    tables = [description.columns for description in descriptions]
    forests = [fit_forest(without(part, examples), without(part, tables), _FIRST_PASS) for part in range(_PARTS)]
    contexts = [
        in_context(example.layout, description, forests[part].chances(description.columns))
        for example, description, part in zip(examples, descriptions, parts, strict=True)
    ]
    return Model(
        fit_vocabulary(examples),
        fit_forest(examples, tables, _FIRST_PASS),
        fit_forest(examples, contexts, _SECOND_PASS),
    )


def save(model: Model, path: Path) -> None:
    saved = {
        "credit": CREDIT,
        "names": {name.decode(): weight for name, weight in model.vocabulary.names.items()},
        "words": {word.decode(): weight for word, weight in model.vocabulary.words.items()},
        "first": _saved(model.first),
        "second": _saved(model.second),
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(saved, separators=(",", ":")) + "\n")
    print(f"Wrote {path}", flush=True)


def _saved(forest: Forest) -> dict[str, object]:
    return forest._asdict() | {"trees": [(tree.questions, tree.leaves.hex()) for tree in forest.trees]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=wcxb.DATA)
    parser.add_argument("--folds", action="store_true", help="also train the models that cross-validation needs")
    arguments = parser.parse_args()
    examples = list(filter(None, map(example_of, wcxb.pages(arguments.data))))
    save(train(examples), MODEL_FILE)
    for fold in range(wcxb.FOLDS) if arguments.folds else ():
        save(train([example for example in examples if example.fold != fold]), wcxb.FOLD_MODELS / f"{fold}.json")


if __name__ == "__main__":
    main()
