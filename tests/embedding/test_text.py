import os
import subprocess
import sys
import zlib
from importlib.util import find_spec

import numpy as np
import pytest

from peakspread.embedding import text
from peakspread.embedding.text import embed_texts


class Encoder:
    """Stands in for a model, and notes what it was asked."""

    def __init__(self):
        self.loads, self.seen, self.interrupt_after = 0, [], None

    def load(self, model, device, progress):
        self.loads += 1
        return self

    def encode(self, texts, **options):
        if self.interrupt_after == len(self.seen):
            raise KeyboardInterrupt
        self.seen += texts
        return vectors_of(texts)


def vectors_of(texts):
    return np.array([np.random.default_rng(zlib.crc32(t.encode())).random(4, np.float32) for t in texts])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PEAKSPREAD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def encoder(monkeypatch):
    encoder = Encoder()
    monkeypatch.setattr(text, "_load_encoder", encoder.load)
    return encoder


def test_each_text_is_embedded_once_and_comes_back_in_order(encoder):
    first = embed_texts(["a longer one", None, "猫", "", "猫"])
    second = embed_texts(["new", "猫", "a longer one"])
    np.testing.assert_array_equal(first, vectors_of(["a longer one", "", "猫", "", "猫"]), strict=True)
    np.testing.assert_array_equal(second, vectors_of(["new", "猫", "a longer one"]))
    assert sorted(encoder.seen) == ["", "a longer one", "new", "猫"]
    assert embed_texts([]).shape == (0, 4)


def test_only_a_new_text_or_model_loads_the_model(encoder):
    embed_texts(["a", "b"])
    embed_texts(["b"])
    assert encoder.loads == 1
    embed_texts(["b"], "another/model")
    assert encoder.loads == 2


def test_a_model_trained_again_in_its_folder_is_a_new_model(encoder, tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "model" / "weights").touch()
    for modified, loads in [(1, 1), (1, 1), (2, 2)]:
        os.utime(tmp_path / "model" / "weights", (modified, modified))
        embed_texts(["a"], str(tmp_path / "model"))
        assert encoder.loads == loads


def test_an_interrupted_run_resumes(encoder, monkeypatch):
    monkeypatch.setattr(text, "_TEXTS_A_COMMIT", 2)
    encoder.interrupt_after = 4
    with pytest.raises(KeyboardInterrupt):
        embed_texts(list("abcdef"))
    encoder.interrupt_after = None
    np.testing.assert_array_equal(embed_texts(list("abcdef")), vectors_of("abcdef"))
    assert encoder.seen == list("abcdef")


@pytest.mark.skipif(os.name != "posix", reason="reads POSIX permissions")
def test_the_cache_is_private_and_holds_no_text(encoder, cache):
    embed_texts(["my secret"])
    (file,) = cache.rglob("*.sqlite")
    assert file.stat().st_mode & 0o077 == file.parent.stat().st_mode & 0o077 == 0
    assert b"my secret" not in file.read_bytes()


def test_a_damaged_cache_is_named(encoder, cache):
    embed_texts(["a"])
    (file,) = cache.rglob("*.sqlite")
    file.write_bytes(b"damaged" * 100)
    with pytest.raises(ValueError, match=f"{file.name}.*Delete it"):
        embed_texts(["a"])


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ValueError, match=r"pip install '\.\[text\]'"):
        embed_texts(["a"], "any/model")


def test_importing_is_cheap():
    script = "import sys, peakspread.embedding.text; print({'numpy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.skipif(find_spec("sentence_transformers") is None, reason="needs the text extra")
def test_the_real_model_puts_like_texts_together(tmp_path):
    vectors = embed_texts(
        ["My card has not arrived.", "I am still waiting for my card", "Exchange rates", None]
    )
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3
    with pytest.raises(ValueError, match="Cannot load the text model"):
        embed_texts(["a"], str(tmp_path))
