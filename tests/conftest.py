import io
import json
import sys
from typing import NamedTuple
from uuid import uuid4

import numpy as np
import polars as pl
import pytest

from peakspread.cli.main import main
from peakspread.embedding import DEFAULT_IMAGE_MODEL, ENGLISH_MODEL
from peakspread.embedding.text_models import MULTILINGUAL_SOURCE
from peakspread.sources import table
from peakspread.sources.files import delimited
from tests.texts import FakeModel


class Outcome(NamedTuple):
    status: int
    out: bytes
    err: str


class Command:
    """Runs `peakspread` in this process, in an empty folder."""

    def __init__(self, folder, capture, monkeypatch):
        self.folder, self._capture, self._monkeypatch = folder, capture, monkeypatch

    def run(self, *arguments, stdin=b""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        status = main([str(argument) for argument in arguments])
        out, err = self._capture.readouterr()
        return Outcome(status, out, err.decode())

    def summary(self, *arguments):
        """The JSON summary of a run that succeeds."""
        status, out, err = self.run(*arguments, "--json")
        assert status == 0, err
        return json.loads(out if "-o" in arguments else err.splitlines()[-1])

    def table(self, *arguments):
        """The printed table of a run that succeeds, as text cells."""
        status, out, err = self.run(*arguments)
        assert status == 0, err
        return pl.read_csv(out, infer_schema=False)

    def refusal(self, *arguments):
        """The message of a run that fails and leaves nothing behind."""
        before = set(self.folder.rglob("*"))
        status, out, err = self.run(*arguments)
        assert (status, out) == (1, b"")
        assert set(self.folder.rglob("*")) == before
        return err


@pytest.fixture
def cli(tmp_path, capsysbinary, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    return Command(tmp_path, capsysbinary, monkeypatch)


@pytest.fixture
def blobs():
    """Make two far-apart classes, "cat" on even rows and "dog" on odd ones, labeled on the first rows."""

    def make(n_rows=60, n_labeled=6):
        X = np.random.default_rng(0).normal(size=(n_rows, 2)) + 20 * (np.arange(n_rows) % 2)[:, None]
        labels = [("cat", "dog")[row % 2] if row < n_labeled else None for row in range(n_rows)]
        return pl.DataFrame(X.round(2), ["x", "y"]).with_columns(label=pl.Series(labels, dtype=pl.String))

    return make


@pytest.fixture
def small_batches(monkeypatch):
    """Make a small table behave as a huge one: many batches, and read from its file at each pass."""
    monkeypatch.setattr(table, "BATCH_VALUES", 2_000)
    monkeypatch.setattr(table, "KEPT_BYTES", 0)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 8_000)


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    """An empty cache of vectors, in place of the user's."""
    folder = tmp_path_factory.getbasetemp() / f"cache-{uuid4()}"
    monkeypatch.setenv("PEAKSPREAD_CACHE", str(folder))
    return folder


def _skip_without(package, model):
    pytest.importorskip(package)
    try:
        pytest.importorskip("huggingface_hub").hf_hub_download(model, "config.json")
    except OSError as error:
        pytest.skip(f"cannot download {model}: {error}")


@pytest.fixture(scope="session")
def real_text_model():
    _skip_without("onnxruntime", ENGLISH_MODEL)


@pytest.fixture(scope="session")
def real_multilingual_model(real_text_model):
    _skip_without("onnx", MULTILINGUAL_SOURCE)


@pytest.fixture(scope="session")
def real_image_model():
    _skip_without("transformers", DEFAULT_IMAGE_MODEL)


@pytest.fixture
def fake_model(monkeypatch):
    """A stand-in for every text model, in this process."""
    model = FakeModel()
    monkeypatch.setattr("peakspread.columns.kinds.text.embed_texts", model.embed_texts)
    monkeypatch.setattr("peakspread.embedding.class_vectors", model.class_vectors)
    return model
