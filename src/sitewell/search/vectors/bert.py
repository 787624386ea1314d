"""Builds a quantised ONNX graph from a BERT's safetensors, for the many models that are published with no ONNX file."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from sitewell.search.vectors.embedder import Vectors

_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_FIRST_POSITION = {"bert": 0, "roberta": 2, "xlm-roberta": 2}
_FUSED = "com.microsoft"  # ONNX Runtime's own operators.
_GREATEST_WEIGHT = 63  # With all eight bits, sums overflow on processors that lack VNNI.


class Bert:
    def __init__(self, weights: Path, config: Mapping[str, Any]) -> None:
        is_absolute = config.get("position_embedding_type", "absolute") == "absolute"
        if config.get("model_type") not in _FIRST_POSITION or config.get("hidden_act") != "gelu" or not is_absolute:
            raise ValueError("it is not a BERT, so it needs ONNX weights")
        self._config, self._tensors = config, _mapped(weights)
        positions = self._tensor("embeddings.position_embeddings.weight")[_FIRST_POSITION[config["model_type"]] :]
        self._positions = positions + self._tensor("embeddings.token_type_embeddings.weight")[0]
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def inputs(self, ids: list[int]) -> dict[str, Any]:
        """The table of words is most of a model. It stays on the disk, and only these rows of it are read."""
        words = _as_floats(self._tensors["embeddings.word_embeddings.weight"][ids])
        return {"embedded": (words + self._positions[: len(ids)])[np.newaxis]}

    def graph(self) -> bytes:
        state = self._normalized("embedded", "embeddings")
        for number in range(self._config["num_hidden_layers"]):
            state = self._layer(state, f"encoder.layer.{number}")
        shape = (1, "tokens", self._config["hidden_size"])
        ends = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name in ("embedded", state))
        graph = helper.make_graph(self._nodes, "bert", next(ends), next(ends), self._constants)
        self._nodes, self._constants = [], []
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return bytes(helper.make_model(graph, ir_version=9, opset_imports=operators).SerializeToString())

    def _layer(self, state: str, name: str) -> str:
        projections = [self._linear(state, f"{name}.attention.self.{each}") for each in ("query", "key", "value")]
        heads = self._config["num_attention_heads"]
        attended = self._node("MultiHeadAttention", projections, domain=_FUSED, num_heads=heads)
        state = self._added(state, attended, f"{name}.attention.output")
        widened = self._node("Gelu", [self._linear(state, f"{name}.intermediate.dense")], domain=_FUSED)
        return self._added(state, widened, f"{name}.output")

    def _added(self, state: str, change: str, name: str) -> str:
        return self._normalized(self._node("Add", [state, self._linear(change, f"{name}.dense")]), name)

    def _normalized(self, state: str, name: str) -> str:
        given = [self._constant(self._tensor(f"{name}.LayerNorm.{each}")) for each in ("weight", "bias")]
        return self._node("LayerNormalization", [state, *given], epsilon=self._config["layer_norm_eps"])

    def _linear(self, state: str, name: str) -> str:
        weights = self._tensor(f"{name}.weight").T
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-12) / _GREATEST_WEIGHT
        whole, bias = np.round(weights / scales).astype(np.int8), self._tensor(f"{name}.bias")
        given = [state, self._constant(whole), self._constant(scales), "", self._constant(bias)]
        return self._node("DynamicQuantizeMatMul", given, domain=_FUSED)

    def _node(self, operator: str, given: list[str], **attributes: Any) -> str:
        name = f"node{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, given, [name], **attributes))
        return name

    def _constant(self, values: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(values, name))
        return name

    def _tensor(self, name: str) -> Vectors:
        return _as_floats(self._tensors[name])


def _mapped(path: Path) -> dict[str, NDArray[Any]]:
    """The safetensors library would copy each tensor into memory."""
    file = np.memmap(path, np.uint8, "r")
    start = 8 + int.from_bytes(bytes(file[:8]), "little")
    tensors = {}
    for name, entry in json.loads(bytes(file[8:start])).items():
        if kind := _TYPES.get(entry.get("dtype")):
            first, end = (start + offset for offset in entry["data_offsets"])
            short_name = name.removeprefix("bert.").removeprefix("roberta.")
            tensors[short_name] = np.asarray(file[first:end]).view(kind).reshape(entry["shape"])
    return tensors


def _as_floats(values: NDArray[Any]) -> Vectors:
    if values.dtype.kind == "u":  # A bfloat16 is the upper half of a float.
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32)
