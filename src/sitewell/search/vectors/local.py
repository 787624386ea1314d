"""A model that ONNX Runtime runs in this process."""

import json
import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from sitewell import precedence
from sitewell.errors import EmbeddingError
from sitewell.search.vectors.embedder import Vectors, normalized

# The first that a model has is used. A graph that is not quantised is the slowest, and comes last but for safetensors.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
TOKENIZER, CONFIG = "tokenizer.json", "config.json"
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"

_MOST_TOKENS = 256
_MOST_THREADS = 8
_BACKGROUND_NICENESS = 10
_E5 = re.compile(r"\be5\b", re.I)  # These models need prompts, and their files do not say so.
_SAMPLES, _SAMPLE_BYTES = 64, 2**14


class LocalEmbedder:
    def __init__(self, name: str, folder: Path) -> None:
        weights = next((folder / each for each in WEIGHTS if (folder / each).is_file()), None)
        if weights is None or not (folder / TOKENIZER).is_file():
            raise EmbeddingError(f"the embedding model {name} needs {TOKENIZER}, and model.onnx or model.safetensors")
        self.name = name
        try:
            self._tokenizer = _tokenizer(folder / TOKENIZER)
            self._session, self._inputs = _session(weights)
            self._takes_first_token = bool(_settings(folder / POOLING).get("pooling_mode_cls_token"))
            self._query_prompt, self._passage_prompt = _prompts(name, folder)
            self.dimensions = len(self.embed_query("a"))
            self.identity = f"local {_fingerprint(weights)}"
        except Exception as error:  # noqa: BLE001 (the libraries' errors have no other class in common)
            raise EmbeddingError(f"the embedding model {name} cannot be loaded: {error}".partition("\n")[0]) from None

    @cached_property
    def dictionary(self) -> Sequence[str]:
        tokens = self._tokenizer.get_vocab()
        # SentencePiece marks the start of a word, and WordPiece the rest of one.
        mark = "▁" if "▁" in tokens else ""
        words = (token.removeprefix(mark) for token in sorted(tokens, key=tokens.__getitem__) if token.startswith(mark))
        return [word for word in words if word.isalpha() and word.islower()]

    def embed_passages(
        self, texts: Sequence[str], *, threads: int | None = None, in_background: bool = False
    ) -> Vectors:
        def embedded(text: str) -> Vectors:
            if in_background:
                precedence.checkpoint()
            return self._embed(self._passage_prompt + text)

        threads = threads or min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads, initializer=_lower_priority if in_background else None) as pool:
            vectors = list(pool.map(embedded, texts))
        return np.array(vectors, dtype=np.float32).reshape(len(texts), self.dimensions)

    def embed_query(self, text: str) -> Vectors:
        return self._embed(self._query_prompt + text)

    def _embed(self, text: str) -> Vectors:
        """One at a time, so nothing is padded. In a quantised batch, a vector would also depend on its neighbours."""
        ids = self._tokenizer.encode(text.encode(errors="replace").decode()).ids
        output = self._session.run(None, self._inputs(ids))[0][0]
        if output.ndim == 2:  # A vector for each token.
            output = output[0] if self._takes_first_token else output.mean(axis=0)
        return normalized(output)


def _tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
    return tokenizer.compile()


def _session(weights: Path) -> tuple[Any, Callable[[list[int]], dict[str, Any]]]:
    """With the function that makes its inputs from a text's tokens."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read as the library loads.
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # A text for each core is faster than all cores on one text.
    options.log_severity_level = 4
    if weights.suffix == ".safetensors":
        from sitewell.search.vectors.bert import Bert

        bert = Bert(weights, _settings(weights.parent / CONFIG))
        return onnxruntime.InferenceSession(bert.graph(), options, ["CPUExecutionProvider"]), bert.inputs
    session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
    names = [each.name for each in session.get_inputs()]

    def inputs(ids: list[int]) -> dict[str, Any]:
        row = np.array([ids], dtype=np.int64)
        given = {"input_ids": row, "attention_mask": np.ones_like(row), "token_type_ids": np.zeros_like(row)}
        return {name: given[name] for name in names}

    return session, inputs


def _prompts(name: str, folder: Path) -> tuple[str, str]:
    """What the model was trained to see before a query, and before a passage."""
    if prompts := _settings(folder / PROMPTS).get("prompts"):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    return ("query: ", "passage: ") if _E5.search(Path(name).name) else ("", "")


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _fingerprint(weights: Path) -> str:
    """The same for a copy in another folder. Samples are enough, as training changes every weight."""
    size, digest = weights.stat().st_size, sha256()
    with weights.open("rb") as file:
        for number in range(_SAMPLES):
            file.seek(size * number // _SAMPLES)
            digest.update(file.read(_SAMPLE_BYTES))
    return digest.hexdigest()[:16]


def _lower_priority() -> None:
    if sys.platform == "linux":  # Elsewhere it would hold for the whole process.
        os.nice(_BACKGROUND_NICENESS)
