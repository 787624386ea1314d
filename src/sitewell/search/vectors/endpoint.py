"""A model behind an OpenAI-compatible endpoint."""

import json
from collections.abc import Sequence
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np
from yarl import URL

from sitewell.errors import EmbeddingError
from sitewell.search.vectors.embedder import Vectors, normalized
from sitewell.store.database import parts

_TEXTS_AT_ONCE = 32  # The least that common servers allow.
_PASSAGE_SECONDS, _QUERY_SECONDS = 120, 5
_TOO_LONG = (400, 413, 422)  # How servers refuse a text that has more tokens than their model takes.
_SHORT_ENOUGH = 500


class EndpointEmbedder:
    dictionary: Sequence[str] = ()

    def __init__(self, url: str, model: str, key: str) -> None:
        self._url, self._model, self._key = _embeddings_url(url), model, key
        self._place = f"the embedding endpoint at {self._url.origin()}"  # The rest may hold a secret.
        self.name = model or str(self._url.origin())
        self.dimensions = 0
        self.dimensions = self._ask(["a"], _PASSAGE_SECONDS).shape[1]  # The server may have to load its model.
        self.identity = f"endpoint {self.name} {self.dimensions}"

    def embed_passages(
        self, texts: Sequence[str], *, threads: int | None = None, in_background: bool = False
    ) -> Vectors:
        batches = [self._ask(batch, _PASSAGE_SECONDS) for batch in parts(texts, _TEXTS_AT_ONCE)]
        return np.concatenate(batches) if batches else np.empty((0, self.dimensions), dtype=np.float32)

    def embed_query(self, text: str) -> Vectors:
        vector: Vectors = self._ask([text], _QUERY_SECONDS)[0]
        return vector

    def _ask(self, texts: list[str], seconds: float) -> Vectors:
        body = {"input": texts, "encoding_format": "float"} | ({"model": self._model} if self._model else {})
        request = Request(str(self._url), json.dumps(body).encode(), {"Content-Type": "application/json"})
        if self._key:
            request.add_unredirected_header("Authorization", f"Bearer {self._key}")
        try:
            with urlopen(request, timeout=seconds) as reply:
                items = sorted(json.load(reply)["data"], key=lambda item: item.get("index", 0))
            vectors = np.array([item["embedding"] for item in items], dtype=np.float32)
        except HTTPError as error:
            if error.code in _TOO_LONG and (longest := max(map(len, texts))) > _SHORT_ENOUGH:
                return self._ask([text[: longest // 2] for text in texts], seconds)
            hint = "; check SITEWELL_EMBEDDING_KEY" if error.code in (401, 403) else ""
            raise EmbeddingError(f"{self._place} answered {error.code}{hint}") from None
        except (OSError, HTTPException) as error:
            raise EmbeddingError(f"{self._place} cannot be reached: {getattr(error, 'reason', error)}") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise EmbeddingError(f"{self._place} did not answer with embeddings") from None
        is_whole = vectors.ndim == 2 and vectors.shape == (len(texts), self.dimensions or vectors.shape[1])
        if not (is_whole and vectors.size and np.isfinite(vectors).all()):
            raise EmbeddingError(f"{self._place} did not give one vector of the usual length for each text")
        return normalized(vectors)


def _embeddings_url(given: str) -> URL:
    """From the whole address, the base that OpenAI's clients take, or the host alone."""
    try:
        url = URL(given)
    except ValueError:
        url = URL()
    if url.scheme not in ("http", "https") or not url.host or url.user or url.password:
        raise EmbeddingError("SITEWELL_EMBEDDING_URL must look like http://host:port/v1")
    path = url.path.rstrip("/") or "/v1"
    return url.with_path(path.removesuffix("/embeddings") + "/embeddings", keep_query=True)
