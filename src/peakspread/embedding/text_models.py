"""The ways to run a sentence encoder: ONNX Runtime for the built-in ones, sentence-transformers for any."""

from abc import ABC, abstractmethod
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from peakspread.embedding.runtime import (
    download,
    loading,
    map_alone,
    needing_extra,
    reading_download,
    torch_threads,
)

if TYPE_CHECKING:
    from peakspread.numerics.arrays import Array

ENGLISH_MODEL = "Xenova/all-MiniLM-L6-v2"
# Under its name on the hub it runs in full precision, like any other model, and gives other vectors.
MULTILINGUAL_MODEL = "paraphrase-multilingual-MiniLM-L12-v2:int8"
OPENING_WIDTH = 128

# Saved models hold vectors of these very files. A fixed revision also spares a call to the hub on each run.
ENGLISH_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
MULTILINGUAL_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
MULTILINGUAL_SOURCE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FULL_PRECISION_ENGLISH = ("sentence-transformers/all-MiniLM-L6-v2", "all-MiniLM-L6-v2")


def opening_width(model: str) -> int:
    """The default models also give the state of a text's first word, folded into a few numbers.

    The mean of all the words tells a text's topic. The first tells its form: who, how many, please, thanks.
    """
    return OPENING_WIDTH if model in (ENGLISH_MODEL, MULTILINGUAL_MODEL) else 0


class TextModel(Protocol):
    max_tokens: int  # it reads no further

    def count_tokens(self, text: str) -> int: ...

    def encode(self, texts: list[str], n_jobs: int | None) -> "Array":
        """A row for each text: its vector and then any opening, each of unit length."""


@lru_cache(maxsize=2)  # one table may have a column for each of the default models
def load_text_model(model: str, device: str, progress: bool) -> TextModel:
    # The 8-bit models run on the CPU whatever the device, so that they give the same vectors everywhere.
    if model == ENGLISH_MODEL:
        return _EnglishMiniLM(model, "onnx/model_quantized.onnx")
    if model == MULTILINGUAL_MODEL:
        return _MultilingualMiniLM()
    if model in _FULL_PRECISION_ENGLISH and device == "cpu":
        return _EnglishMiniLM(model, "onnx/model.onnx")
    return _SentenceTransformer(model, device, progress)


class _OnnxModel(ABC):
    """A BERT model on ONNX Runtime. A text's vector is the mean of its tokens' states."""

    max_tokens: int

    def __init__(self, model: str, folder: Path, graph: Path | bytes) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._gives_openings = bool(opening_width(model))

    @abstractmethod
    def _inputs(self, tokens: list[int]) -> dict[str, "Array"]:
        """What the graph takes for one text."""

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    def encode(self, texts: list[str], n_jobs: int | None) -> "Array":
        """An 8-bit model scales its activations over a whole batch, so each text runs alone.

        Its vector then owes nothing to the other texts, and no time goes to padding.
        """
        import numpy as np

        def encode_one(text: str) -> tuple["Array", "Array"]:
            *tokens, end_mark = self._tokenizer.encode(text).ids
            inputs = self._inputs([*tokens[: self.max_tokens - 1], end_mark])
            states = self._session.run(None, inputs)[0][0]
            return states.mean(axis=0), states[1].copy()  # the first word follows the start mark

        encoded = map_alone(encode_one, texts, n_jobs)
        means = np.array([mean for mean, _ in encoded])
        firsts = np.array([first for _, first in encoded])
        openings = (firsts - means).reshape(len(texts), -1, OPENING_WIDTH).sum(axis=1)
        parts = (means, openings) if self._gives_openings else (means,)
        return np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts])


class _EnglishMiniLM(_OnnxModel):
    """all-MiniLM-L6-v2, from one of its published ONNX files."""

    max_tokens = 256

    def __init__(self, model: str, file: str) -> None:
        require_packages("huggingface_hub", "onnxruntime", "tokenizers")
        folder = download("text", ENGLISH_MODEL, ENGLISH_REVISION, [file, "tokenizer.json"])
        with reading_download("text", model, folder):
            super().__init__(model, folder, folder / file)

    def _inputs(self, tokens: list[int]) -> dict[str, "Array"]:
        import numpy as np

        ids = np.array([tokens], np.int64)
        return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}


class _MultilingualMiniLM(_OnnxModel):
    """paraphrase-multilingual-MiniLM-L12-v2. Its graph is built from the weights, in under a second."""

    max_tokens = 128

    def __init__(self) -> None:
        require_packages("huggingface_hub", "onnx", "onnxruntime", "safetensors", "tokenizers")
        from peakspread.embedding.bert import BertWeights, bert_graph

        files = ["model.safetensors", "tokenizer.json"]
        folder = download("text", MULTILINGUAL_SOURCE, MULTILINGUAL_REVISION, files)
        with reading_download("text", MULTILINGUAL_MODEL, folder):
            self._weights = BertWeights(folder / "model.safetensors")
            graph = bert_graph(self._weights, n_layers=12, n_heads=12)
            super().__init__(MULTILINGUAL_MODEL, folder, graph)

    def _inputs(self, tokens: list[int]) -> dict[str, "Array"]:
        return {"embeddings": self._weights.embeddings(tokens)}


def require_packages(*packages: str) -> None:
    """Name the extra that has them before anything is downloaded."""
    with needing_extra("text", "Embedding text"):
        for package in packages:
            import_module(package)


class _SentenceTransformer:
    def __init__(self, model: str, device: str, progress: bool) -> None:
        with needing_extra("text-torch", f"The text model {model!r} on device {device!r}"):
            from sentence_transformers import SentenceTransformer
            from transformers.utils.logging import disable_progress_bar
        if not progress:
            disable_progress_bar()
        with loading("text", model, device):
            self._model = SentenceTransformer(model, device=device)
        # A model of static word vectors has no limit.
        self.max_tokens = self._model.max_seq_length or 2**31

    def count_tokens(self, text: str) -> int:
        return len(self._model.tokenizer.encode(text, verbose=False))

    def encode(self, texts: list[str], n_jobs: int | None) -> "Array":
        from peakspread.numerics.threads import thread_count

        with torch_threads(thread_count(n_jobs)):
            vectors: Array = self._model.encode(texts, normalize_embeddings=True, show_progress_bar=False)
        return vectors
