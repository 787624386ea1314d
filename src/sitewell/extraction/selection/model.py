"""The trained model: a vocabulary and two forests. `training/train_selection.py` writes its file."""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from sitewell.extraction.selection.context import in_context
from sitewell.extraction.selection.features import describe
from sitewell.extraction.selection.forest import Forest, Tree
from sitewell.extraction.selection.hints import Hints
from sitewell.extraction.selection.layout import Layout
from sitewell.extraction.selection.vocabulary import Vocabulary

MODEL_FILE = Path(__file__).with_name("model.json")


class Model(NamedTuple):
    vocabulary: Vocabulary
    first: Forest
    second: Forest

    @classmethod
    def load(cls, path: Path) -> Self:
        saved = json.loads(path.read_bytes())
        return cls(Vocabulary(saved["names"], saved["words"]), _forest(saved["first"]), _forest(saved["second"]))

    def chances(self, layout: Layout, hints: Hints) -> list[float]:
        """For each block, how likely it is to be content."""
        description = describe(layout, hints, self.vocabulary)
        return self.second.chances(in_context(layout, description, self.first.chances(description.columns)))


@cache
def shipped_model() -> Model:
    return Model.load(MODEL_FILE)


def _forest(saved: dict[str, Any]) -> Forest:
    trees = [
        Tree([(column, limit) for column, limit in asked], bytes.fromhex(leaves)) for asked, leaves in saved["trees"]
    ]
    return Forest(trees, saved["scale"], saved["bias"], saved["width"])
