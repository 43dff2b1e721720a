import os
import shutil
import subprocess
import sys
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread.embedding import ENGLISH_MODEL, MULTILINGUAL_MODEL, text, text_models
from peakspread.errors import InputError
from peakspread.model_file.released.format_1_columns import FirstWindowReader


def embed_texts(texts, model="any/model", **options):
    return text.embed_texts(texts, model, **options).vectors


class Encoder:
    """Stands in for a model, and notes what it was asked."""

    max_tokens = 50

    def __init__(self):
        self.loads, self.seen, self.interrupt_after = 0, [], None

    def load(self, model, device, progress):
        self.loads += 1
        return self

    def count_tokens(self, text):
        return len(text) // 4

    def encode(self, texts, n_jobs):
        if self.interrupt_after == len(self.seen):
            raise KeyboardInterrupt
        self.seen += texts
        return vectors_of(texts)


def vectors_of(texts):
    return np.array([np.random.default_rng(zlib.crc32(t.encode())).random(4, np.float32) for t in texts])


@pytest.fixture
def encoder(monkeypatch):
    encoder = Encoder()
    monkeypatch.setattr(text, "load_text_model", encoder.load)
    return encoder


def test_each_text_is_embedded_once_and_comes_back_in_order(encoder):
    first = embed_texts(["a longer one", "猫", "猫"])
    second = embed_texts(["new", "猫", "a longer one"])
    np.testing.assert_array_equal(first, vectors_of(["a longer one", "猫", "猫"]), strict=True)
    np.testing.assert_array_equal(second, vectors_of(["new", "猫", "a longer one"]))
    assert sorted(encoder.seen) == ["a longer one", "new", "猫"]


@pytest.mark.parametrize("texts", [[], [None], ["", "a", " \n"]])
def test_a_missing_or_blank_text_is_a_row_of_nans(encoder, texts):
    expected = [[text != "a"] * 4 for text in texts]
    np.testing.assert_array_equal(np.isnan(embed_texts(texts)), np.reshape(expected, (-1, 4)))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.text("ab 猫", min_size=200, max_size=2000))
def test_windows_cover_a_text_and_each_fits(long_text):
    windows = list(text._windows(long_text, Encoder()))
    assert "".join(windows) == long_text
    assert max(map(Encoder().count_tokens, windows)) <= Encoder.max_tokens


def test_a_huge_text_is_read_in_excerpts_up_to_its_end(encoder):
    embed_texts([f"opening {'filler ' * 1_000_000} end"])
    read = "".join(encoder.seen)
    assert (read[:7], read[-3:]) == ("opening", "end")
    assert len(read) < 33_000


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
    monkeypatch.setattr(text, "_TEXTS_A_BATCH", 2)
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
    with pytest.raises(InputError, match=f"{file.name}.*Delete it"):
        embed_texts(["a"])


@pytest.mark.parametrize(
    ("model", "package", "extra"),
    [
        (ENGLISH_MODEL, "onnxruntime", "text"),
        (MULTILINGUAL_MODEL, "onnx", "text"),
        ("any/model", "sentence_transformers", "text-torch"),
    ],
)
def test_a_missing_extra_is_named(monkeypatch, model, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    text_models.load_text_model.cache_clear()
    with pytest.raises(InputError, match=rf"pip install '\.\[{extra}\]'"):
        embed_texts(["a"], model)


def test_importing_is_cheap():
    script = "import sys, peakspread.embedding; print({'numpy', 'PIL', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


MESSAGES = ["My card has not arrived.", "I am still waiting for my card", "Exchange rates"]


def test_the_english_model_puts_like_texts_together(real_text_model):
    vectors = embed_texts(MESSAGES, ENGLISH_MODEL)
    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.3


def test_openings_tell_the_form_and_vectors_the_topic(real_text_model):
    texts = [
        "Who built the bridge?",
        "Who wrote the symphony?",
        "When was the bridge built?",
        "Who " * 600,
        None,
    ]
    vectors, openings = text.embed_texts(texts)
    assert vectors[0] @ vectors[2] > vectors[0] @ vectors[1]
    assert openings[0] @ openings[1] > openings[0] @ openings[2]
    np.testing.assert_allclose(np.linalg.norm(openings, axis=1), [1, 1, 1, 1, np.nan], rtol=1e-5)


def test_a_vector_owes_nothing_to_other_texts_or_to_threads(real_text_model, cache):
    together = embed_texts(MESSAGES, ENGLISH_MODEL, n_jobs=2)
    shutil.rmtree(cache)
    np.testing.assert_array_equal(
        [embed_texts([one], ENGLISH_MODEL, n_jobs=1)[0] for one in MESSAGES], together
    )


def test_the_end_of_a_long_text_counts(real_text_model):
    opening = "Thank you for reading this. " * 50
    texts = [opening + "The volcano erupted with lava. " * 40, opening + "The striker scored a goal. " * 40]
    similarity = embed_texts(texts, ENGLISH_MODEL) @ embed_texts(["volcano", "football"], ENGLISH_MODEL).T
    assert list(similarity.argmax(axis=1)) == [0, 1]


def test_onnx_gives_the_vectors_of_sentence_transformers(real_text_model, tmp_path):
    library = pytest.importorskip("sentence_transformers", reason="needs the text-torch extra")
    name, texts = "sentence-transformers/all-MiniLM-L6-v2", [*MESSAGES, "", "so long " * 200 + "an end " * 50]
    original = library.SentenceTransformer(name, device="cpu")
    expected = original.encode(texts)
    np.testing.assert_allclose(embed_texts(texts, name, reader=FirstWindowReader()), expected, atol=1e-5)
    assert np.sum(embed_texts(MESSAGES, ENGLISH_MODEL) * expected[:3], axis=1).min() > 0.97

    original.save(str(tmp_path / "model"))
    in_folder = embed_texts(texts, str(tmp_path / "model"))
    np.testing.assert_allclose(in_folder, embed_texts(texts, name), atol=1e-5)
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="Cannot load the text model"):
        embed_texts(["a"], str(tmp_path / "empty"))


TRANSLATIONS = [
    "Meine Karte ist nicht angekommen.",
    "我的卡还没到。",
    "บัตรของฉันยังมาไม่ถึง",
    "Kartu saya belum tiba",
]


def test_the_multilingual_model_puts_translations_together(real_multilingual_model):
    vectors, openings = text.embed_texts([*TRANSLATIONS, "Wechselkurse"], MULTILINGUAL_MODEL)
    english = embed_texts([MESSAGES[0], MESSAGES[2]], MULTILINGUAL_MODEL)
    assert (vectors @ english.T).argmax(axis=1).tolist() == [0, 0, 0, 0, 1]
    assert openings.shape == (5, text_models.OPENING_WIDTH)


def test_the_multilingual_model_gives_the_vectors_of_sentence_transformers(real_multilingual_model):
    library = pytest.importorskip("sentence_transformers", reason="needs the text-torch extra")
    original = library.SentenceTransformer(
        text_models.MULTILINGUAL_SOURCE, revision=text_models.MULTILINGUAL_REVISION, device="cpu"
    )
    texts = [*MESSAGES, *TRANSLATIONS, "😍", "so lange " * 100 + "ein Ende " * 50]
    vectors = embed_texts(texts, MULTILINGUAL_MODEL, reader=FirstWindowReader())
    cosines = np.sum(vectors * original.encode(texts, normalize_embeddings=True), axis=1)
    assert cosines[:-1].min() > 0.99
    assert cosines[-1] > 0.95  # rounding errors add up where words repeat
