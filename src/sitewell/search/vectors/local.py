"""An ONNX model that runs in this process."""

import json
import os
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from sitewell.errors import EmbeddingError
from sitewell.search.vectors.embedder import Vectors, normalized

# The first that a model has is used. Quantised weights are the fastest.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER, POOLING, PROMPTS = "tokenizer.json", "1_Pooling/config.json", "config_sentence_transformers.json"

_MOST_TOKENS = 256


class LocalEmbedder:
    def __init__(self, name: str, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read as the library loads.
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        weights = next((folder / each for each in WEIGHTS if (folder / each).is_file()), None)
        if weights is None or not (folder / TOKENIZER).is_file():
            raise EmbeddingError(f"the embedding model {name} needs {TOKENIZER} and model.onnx or onnx/model.onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A text for each core is faster than all cores on one text.
        options.log_severity_level = 4
        try:
            tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=_MOST_TOKENS)
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            self._takes_first_token = bool(_settings(folder / POOLING).get("pooling_mode_cls_token"))
            prompts = _settings(folder / PROMPTS).get("prompts") or {}
            self._query_prompt = prompts.get("query", "")
            self._passage_prompt = prompts.get("document") or prompts.get("passage", "")
            self.dimensions = len(self.embed_query("a"))
        except Exception as error:  # noqa: BLE001 (the two libraries' errors have no other class in common)
            raise EmbeddingError(f"the embedding model {name} cannot be loaded: {error}".partition("\n")[0]) from None
        self.name = name
        self.identity = f"onnx {_checksum(weights):08x}"

    def embed_passages(self, texts: Sequence[str], *, threads: int | None = None) -> Vectors:
        with ThreadPoolExecutor(threads or os.cpu_count()) as pool:
            vectors = list(pool.map(self._embed, (self._passage_prompt + text for text in texts)))
        return np.array(vectors, dtype=np.float32).reshape(len(texts), self.dimensions)

    def embed_query(self, text: str) -> Vectors:
        return self._embed(self._query_prompt + text)

    def _embed(self, text: str) -> Vectors:
        """One at a time, so nothing is padded. In a quantised batch, a vector would also depend on its neighbours."""
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: given[name] for name in self._inputs})[0][0]
        if output.ndim == 2:  # A vector for each token.
            output = output[0] if self._takes_first_token else output.mean(axis=0)
        return normalized(output)


def _settings(path: Path) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum
