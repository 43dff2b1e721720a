"""Run a BERT model in 8 bits on ONNX Runtime, straight from the weights that PyTorch would load."""

from pathlib import Path

import numpy as np
import onnx.numpy_helper
import onnx.parser
from safetensors import safe_open

from peakspread.numerics.arrays import Array

# Processors without VNNI add two products of bytes in 16 bits, which weights of the full range overflow.
_LARGEST_WEIGHT = 63

_GRAPH = """
<ir_version: 9, opset_import: ["": 20, "com.microsoft": 1]>
bert (float[1, tokens, width] embeddings) => (float[1, tokens, width] {result}) {{
    {steps}
}}
"""


class BertWeights:
    """A file in the safetensors format, of which only the parts that are asked for are read."""

    def __init__(self, path: Path) -> None:
        self._file = safe_open(path, "numpy")
        self._words = self._file.get_slice("embeddings.word_embeddings.weight")
        first_segment = self["embeddings.token_type_embeddings.weight"][0]
        self._positions = self["embeddings.position_embeddings.weight"] + first_segment

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(name))

    def embeddings(self, tokens: list[int]) -> Array:
        """The graph's input for one text, of shape (1, n_tokens, width).

        The table of words is most of the file and a job needs few of its rows, so it stays on the disk.
        """
        words = np.concatenate([self._words[token : token + 1] for token in tokens])
        return np.asarray(words + self._positions[: len(tokens)])[np.newaxis]


def bert_graph(weights: BertWeights, n_layers: int, n_heads: int) -> bytes:
    """An ONNX model that turns `embeddings` into the tokens' last states, which have the same shape."""
    graph = _GraphBuilder(weights)
    states = graph.normalize("embeddings", "embeddings.LayerNorm")
    for number in range(n_layers):
        layer = f"encoder.layer.{number}"
        query = graph.linear(states, f"{layer}.attention.self.query")
        key = graph.linear(states, f"{layer}.attention.self.key")
        value = graph.linear(states, f"{layer}.attention.self.value")
        attended = graph.step(f"com.microsoft.MultiHeadAttention<num_heads={n_heads}>", query, key, value)
        change = graph.linear(attended, f"{layer}.attention.output.dense")
        states = graph.normalize(graph.step("Add", states, change), f"{layer}.attention.output.LayerNorm")

        hidden = graph.step("Gelu", graph.linear(states, f"{layer}.intermediate.dense"))
        change = graph.linear(hidden, f"{layer}.output.dense")
        states = graph.normalize(graph.step("Add", states, change), f"{layer}.output.LayerNorm")
    return graph.serialized(states)


class _GraphBuilder:
    """Writes a graph in ONNX's text syntax. Each method adds a step, and returns the name of its result."""

    def __init__(self, weights: BertWeights) -> None:
        self._weights = weights
        self._steps: list[str] = []
        self._constants: list[onnx.TensorProto] = []

    def step(self, operator: str, *inputs: str) -> str:
        result = f"step_{len(self._steps)}"
        self._steps.append(f"{result} = {operator}({', '.join(inputs)})")
        return result

    def normalize(self, states: str, module: str) -> str:
        scale = self._constant(self._weights[f"{module}.weight"])
        bias = self._constant(self._weights[f"{module}.bias"])
        return self.step("LayerNormalization<epsilon=1e-12>", states, scale, bias)

    def linear(self, states: str, module: str) -> str:
        """A product of bytes: the weights have a scale for each output, and the states one for each text."""
        matrix = self._weights[f"{module}.weight"].T
        scales = np.abs(matrix).max(axis=0) / _LARGEST_WEIGHT
        rounded = np.rint(matrix / scales).astype(np.int8)
        zero_points = np.zeros(len(scales), np.int8)
        constants = map(self._constant, [rounded, scales, zero_points, self._weights[f"{module}.bias"]])
        return self.step("com.microsoft.DynamicQuantizeMatMul", states, *constants)

    def serialized(self, result: str) -> bytes:
        model = onnx.parser.parse_model(_GRAPH.format(result=result, steps="\n".join(self._steps)))
        model.graph.initializer.extend(self._constants)
        return bytes(model.SerializeToString())

    def _constant(self, values: Array) -> str:
        name = f"constant_{len(self._constants)}"
        self._constants.append(onnx.numpy_helper.from_array(values, name))
        return name
