"""What every embedding model offers."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # One vector, or one in each row. Each has length 1, so a dot product is a cosine.


class Embedder(Hashable, Protocol):
    """Any thread may use it. Its methods raise `EmbeddingError`."""

    name: str  # As the user gave it.
    identity: str  # Vectors can be compared only if this is the same.
    dimensions: int

    @property
    def dictionary(self) -> Sequence[str]:
        """Whole words that it knows, the commonest first, if it can tell."""

    def embed_passages(
        self, texts: Sequence[str], *, threads: int | None = None, in_background: bool = False
    ) -> Vectors:
        """`threads` is the most cores to use. In the background, it gives them up to any other work."""

    def embed_query(self, text: str) -> Vectors: ...


def normalized(vectors: Vectors) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)
