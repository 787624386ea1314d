"""Embeds the chunks that the word index holds. Any number of processes may do so at once, and be killed."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from weakref import WeakValueDictionary

import numpy as np

from sitewell.page import Content
from sitewell.search.chunking.chunks import Chunk
from sitewell.search.passages import Passage, passage_key, text_to_embed
from sitewell.search.vectors.embedder import Embedder, Vectors
from sitewell.search.words.index import catch_up_to_search, current_progress
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.search.index import SearchIndex
from sitewell.store.search.nearest import STORED
from sitewell.store.search.records import Model

_STEP_CHUNKS = 32
_INDEXING_SECONDS = 2

# The threads of a process take turns, or they would embed the same chunks.
_stepping: WeakValueDictionary[tuple[object, int], threading.Semaphore] = WeakValueDictionary()


def embed(
    base: KnowledgeBase,
    embedder: Embedder,
    seconds: float | None = None,
    *,
    threads: int | None = None,
    in_background: bool = False,
    first: Sequence[int] = (),
    on_step: Callable[[int], object] = lambda done: None,
) -> bool:
    """True when every indexed chunk has its vector. Stops after about `seconds`. `first` are keys of passages."""
    index, started = SearchIndex(base), time.monotonic()
    stepping = _stepping.setdefault((base.database, base.id), threading.Semaphore())
    while model := _model_of(index, embedder):
        with stepping:
            due = index.vectors.unembedded(model, _STEP_CHUNKS, first) if first else {}
            due = due or index.vectors.unembedded(model, _STEP_CHUNKS)
            if not due:
                break
            passages = [text_to_embed(each.title, each.chunk) for each in map(Passage.unpacked, due.values())]
            vectors = embedder.embed_passages(passages, threads=threads, in_background=in_background)
            _store(index, model, _packed(due, vectors))
        on_step(len(due))
        if seconds is not None and time.monotonic() - started >= seconds:
            return not count_unembedded(base, embedder)
        base.database.give_way()
    return True


def count_unembedded(base: KnowledgeBase, embedder: Embedder) -> int:
    """Of the chunks that the word index holds."""
    index = SearchIndex(base)
    if (progress := current_progress(index)) is None:
        return 0
    model = index.vectors.model(embedder.identity)
    return index.vectors.count_unembedded(model) if model else progress.chunks


def vectors_of(base: KnowledgeBase, embedder: Embedder, content: Content, chunks: Iterable[Chunk]) -> Vectors:
    """A row for each of these chunks of `content`, as `chunks_of` gave them. Call it outside any transaction.

    Those that have no stored vector are embedded, and are stored if the index holds them.
    """
    index = SearchIndex(base)
    passages = [text_to_embed(content.title, chunk) for chunk in chunks]
    keys = list(map(passage_key, passages))
    model = None
    if not index.vectors.obstacle():
        catch_up_to_search(base, _INDEXING_SECONDS)
        model = _model_of(index, embedder)
    stored = index.vectors.load(model, keys) if model else {}
    if missing := {key: passage for key, passage in zip(keys, passages, strict=True) if key not in stored}:
        stored |= (new := _packed(missing, embedder.embed_passages(list(missing.values()))))
        if model:
            _store(index, model, new)
    return unpacked([stored[key] for key in keys], embedder.dimensions)


def unpacked(stored: Sequence[bytes], dimensions: int) -> Vectors:
    return np.frombuffer(b"".join(stored), STORED).astype(np.float32).reshape(len(stored), dimensions)


def _packed(keys: Iterable[int], vectors: Vectors) -> dict[int, bytes]:
    return {key: vector.tobytes() for key, vector in zip(keys, vectors.astype(STORED), strict=True)}


def _model_of(index: SearchIndex, embedder: Embedder) -> Model | None:
    """None while there is no index."""
    if current_progress(index) and (model := index.vectors.model(embedder.identity)):
        return model
    with index.transaction():
        if current_progress(index) is None:
            return None
        return index.vectors.model(embedder.identity) or index.vectors.add_model(embedder.identity, embedder.dimensions)


def _store(index: SearchIndex, model: Model, vectors: Mapping[int, bytes]) -> None:
    with index.transaction():
        if current_progress(index):
            index.vectors.add(model, vectors)
