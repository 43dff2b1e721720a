"""The two ways to run a sentence encoder: ONNX Runtime for the default, sentence-transformers for any."""

from functools import lru_cache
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

DEFAULT_TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
OPENING_WIDTH = 128

# Saved models hold vectors of these very files. A fixed revision also spares a call to the hub on each run.
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_ONNX_FILES = {
    DEFAULT_TEXT_MODEL: "onnx/model_quantized.onnx",
    "sentence-transformers/all-MiniLM-L6-v2": "onnx/model.onnx",
    "all-MiniLM-L6-v2": "onnx/model.onnx",
}


def opening_width(model: str) -> int:
    """The default model also gives the state of a text's first word, folded into a few numbers.

    The mean of all the words tells a text's topic. The first tells its form: who, how many, please, thanks.
    """
    return OPENING_WIDTH if model == DEFAULT_TEXT_MODEL else 0


class TextModel(Protocol):
    max_tokens: int  # it reads no further

    def count_tokens(self, text: str) -> int: ...

    def encode(self, texts: list[str], n_jobs: int | None) -> "Array":
        """A row for each text: its vector and then any opening, each of unit length."""


@lru_cache(maxsize=1)
def load_text_model(model: str, device: str, progress: bool) -> TextModel:
    # The 8-bit file runs on the CPU whatever the device, so that it gives the same vectors everywhere.
    if model == DEFAULT_TEXT_MODEL or (model in _ONNX_FILES and device == "cpu"):
        return _MiniLM(model)
    return _SentenceTransformer(model, device, progress)


class _MiniLM:
    """all-MiniLM-L6-v2 on ONNX Runtime: the mean of the tokens' states."""

    max_tokens = 256

    def __init__(self, model: str) -> None:
        with needing_extra("text", "Embedding text"):
            import huggingface_hub  # noqa: F401
            import onnxruntime
            from tokenizers import Tokenizer
        weights = _ONNX_FILES[model]
        folder = download("text", DEFAULT_TEXT_MODEL, _REVISION, [weights, "tokenizer.json"])
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        with reading_download("text", model, folder):
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._session = onnxruntime.InferenceSession(
                str(folder / weights), options, providers=["CPUExecutionProvider"]
            )
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._gives_openings = bool(opening_width(model))

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text))

    def encode(self, texts: list[str], n_jobs: int | None) -> "Array":
        """The 8-bit model scales its activations over a whole batch, so each text runs alone.

        Its vector then owes nothing to the other texts, and no time goes to padding.
        """
        import numpy as np

        def encode_one(text: str) -> tuple["Array", "Array"]:
            *ids, end = self._tokenizer.encode(text).ids
            tokens = np.array([[*ids[: self.max_tokens - 1], end]], np.int64)
            feed = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": 0 * tokens}
            states = self._session.run(None, feed)[0][0]
            return states.mean(axis=0), states[1].copy()  # the first word follows the start mark

        encoded = map_alone(encode_one, texts, n_jobs)
        means = np.array([mean for mean, _ in encoded])
        firsts = np.array([first for _, first in encoded])
        openings = (firsts - means).reshape(len(texts), -1, OPENING_WIDTH).sum(axis=1)
        parts = (means, openings) if self._gives_openings else (means,)
        return np.hstack([part / np.linalg.norm(part, axis=1, keepdims=True) for part in parts])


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
