"""Texts and short strings, read by their n-grams and by a stand-in for the model."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from peakspread import PeakSpreading, load, suggest
from peakspread.errors import InputError
from tests.texts import CLASSES, WORDS_OF_CLASS, classes_of, first_labels, messages, short_strings

pytestmark = [pytest.mark.usefixtures("fake_model"), pytest.mark.filterwarnings("error::RuntimeWarning")]

N = 240
TRUTH = classes_of(N)
Y = first_labels(N)


@pytest.fixture(params=[messages, short_strings])
def make(request, monkeypatch):
    """Makes texts that get a model, or strings that get none even if they stand alone."""
    if request.param is short_strings:
        monkeypatch.setattr("peakspread.columns.choice._lone_strings", lambda *_: {})
    return request.param


def frame(texts, **others):
    return pl.DataFrame({"text": pl.Series(texts, dtype=pl.String), **others})


def assert_are_probabilities(table):
    assert_allclose(table.sum(axis=1), 1)
    assert table.min() >= 0


def test_new_texts_do_as_well_as_fitted_ones_and_junk_gets_low_confidence(make, fake_model):
    model = PeakSpreading().fit(frame(make(N)), Y)
    assert bool(fake_model.seen) == (make is messages)
    labels, confidence, _ = model.predict_with_confidence(frame(make(N, seed=1)))
    assert np.mean(model.transduction_ == TRUTH) > 0.95
    assert np.mean(labels == TRUTH) > 0.95
    assert np.median(confidence) > 0.8
    assert model.predict_proba(frame(["asdf qwer", "zzzz", "猫", "", None])).max() < 0.5


def test_a_result_depends_neither_on_the_batch_nor_on_a_save(make, tmp_path):
    def table(n_rows, seed):
        return frame(make(n_rows, seed), shop=short_strings(n_rows, seed + 5))

    model = PeakSpreading().fit(table(N, 0), Y)
    model.save(tmp_path / "model")
    new = pl.concat([table(20, 1), pl.DataFrame({"text": [None, "asdf"], "shop": ["Late Parcel", None]})])
    together = model.predict_proba(new)
    assert_array_equal(load(tmp_path / "model").predict_proba(new), together)
    assert_array_equal(np.vstack([model.predict_proba(row) for row in new.iter_slices(1)]), together)


@pytest.mark.parametrize("order", [1, -1])
def test_an_idle_text_column_does_no_harm(make, order):
    remarks = np.random.default_rng(0).permutation(messages(N, seed=2, n_fillers=8))
    table = frame(make(N), remark=remarks)
    model = PeakSpreading().fit(table[:, ::order], first_labels(N, 30))
    assert np.mean(model.transduction_ == TRUTH) > 0.95


def test_rows_without_a_text_are_labeled_by_their_other_cells(make):
    texts = [None if row % 5 == 0 else text for row, text in enumerate(make(N))]
    sizes = np.arange(N) % 3 + np.random.default_rng(0).normal(0, 0.1, N)
    model = PeakSpreading().fit(frame(texts, size=sizes), first_labels(N, 30))
    assert np.mean(model.transduction_[::5] == TRUTH[::5]) > 0.9


ODD_TEXTS = {
    "identical": ["Late Parcel"] * 30,
    "one row": ["Late Parcel"],
    "two rows": ["Late Parcel", "Wrong Price"],
    "nothing shared": [chr(0x4E00 + 2 * row) + chr(0x4E01 + 2 * row) for row in range(30)],
    "mostly empty": ["Late Parcel", "Wrong Price", *[None, "", " "] * 9],
    "one filled": ["Late Parcel", None, None, None],
    "very long": [" ".join([text] * 2000) for text in messages(6)],
    "only signs": ["!", "?!", "...", "\0", "😍", "\u200b"],
}


@pytest.mark.parametrize("case", ODD_TEXTS)
@pytest.mark.parametrize("has_model", [True, False])
@pytest.mark.parametrize("n_labeled", [1, 2])
def test_odd_texts_get_probabilities(case, has_model, n_labeled, tmp_path, monkeypatch):
    if not has_model:
        monkeypatch.setattr("peakspread.columns.reading.choose_text_model", lambda *_, **__: "")
    table = frame(ODD_TEXTS[case])
    y = first_labels(len(table), n_labeled)
    model = PeakSpreading(text="text").fit(table, y)
    assert model.transduction_[:n_labeled].tolist() == y[:n_labeled]
    assert np.isfinite(model.confidence_).all()
    model.suggest(2)
    model.save(tmp_path / "model")
    new = pl.concat([table, frame(["something else", None])])
    assert_are_probabilities(model.predict_proba(new))
    assert_array_equal(load(tmp_path / "model").predict_proba(new), model.predict_proba(new))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.none() | st.text("ab猫 !", max_size=9), max_size=50), st.integers(1, 9))
def test_any_strings_get_probabilities(texts, n_labeled):
    table = frame(["Corner Shop", "Night Taxi", *texts])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("peakspread.columns.reading.choose_text_model", lambda *_, **__: "")
        model = PeakSpreading(text="text").fit(table, first_labels(len(table), n_labeled))
    assert_are_probabilities(model.predict_proba(table))


@pytest.mark.parametrize("repeats", [1, 90])
def test_half_of_an_emoji_does_not_stop_the_run(make, repeats):
    texts = make(N)
    texts[20] += " \ud83d"
    table = pd.DataFrame({"text": pd.Series(texts * repeats, dtype=object)})
    model = PeakSpreading().fit(table, first_labels(len(table)))
    assert model.transduction_[20] == model.predict([{"text": texts[20]}])[0] == TRUTH[20]


@pytest.mark.parametrize("others", [{}, {"shop": short_strings(N, seed=3)}])
def test_descriptions_alone_label_the_texts(others):
    described = {name: " ".join(words[:3]) for name, words in WORDS_OF_CLASS.items()}
    model = PeakSpreading(classes=described).fit(pl.DataFrame({**others, "text": messages(N)}), None)
    assert np.mean(model.transduction_ == TRUTH) > 0.9


def test_names_alone_cannot_label_strings_that_have_no_model():
    table = frame(short_strings(N), size=np.random.default_rng(0).normal(size=N))
    with pytest.raises(InputError, match="only for texts that have a model") as refusal:
        PeakSpreading(classes=CLASSES.tolist()).fit(table, None)
    assert refusal.value.options == ("text-column",)
    with pytest.raises(InputError, match="only for texts, and must be words"):
        PeakSpreading(classes=CLASSES.tolist()).fit(table.select("size"), None)


def test_rows_with_an_empty_text_are_suggested_last(make):
    empty = list(range(19, N, 20))
    texts = [None if row in empty else text for row, text in enumerate(make(N))]
    table = frame(texts, id=np.arange(N))
    for rows in (suggest(table, N), PeakSpreading().fit(table, Y).suggest(N)):
        assert len(set(rows)) == len(rows)
        last = [row for row in empty if row in rows]
        assert len(last) >= len(empty) - 1
        assert rows[-len(last) :].tolist() == last


@pytest.mark.parametrize("n_labeled", [0, 6])
def test_class_vectors_go_with_the_embedding_and_not_with_a_column_of_strings(n_labeled):
    centers = np.eye(3, 16)
    vectors = centers[np.arange(N) % 3] + np.random.default_rng(0).normal(0, 0.2, (N, 16))
    table = frame(np.random.default_rng(0).permutation(short_strings(N)), vector=vectors)
    model = PeakSpreading(classes=dict(zip(CLASSES.tolist(), centers, strict=True)))
    assert np.mean(model.fit(table, first_labels(N, n_labeled)).transduction_ == TRUTH) > 0.9


def test_a_small_table_with_many_empty_rows_gets_no_student():
    model = PeakSpreading().fit(frame(messages(N) + [None] * 2 * N), first_labels(3 * N))
    assert model._predictor.classifier.student is None


def test_the_papers_method_reads_texts(make, cli):
    frame(make(N, n_fillers=1), label=first_labels(N, 60)).write_csv("in.csv")
    result = cli.table("label", "in.csv", "--method", "paper", "--save-model", "model.npz")
    assert np.mean(result["predicted_label"].to_numpy() == TRUTH) > 0.7
    predicted = cli.table("predict", "model.npz", "in.csv")
    assert predicted["predicted_label"][60:].equals(result["predicted_label"][60:])


def test_a_column_of_names_does_not_drown_a_few_measurements():
    rng = np.random.default_rng(0)
    truth = np.arange(400) % 2
    words = ["".join(rng.choice([*"aeioubdgkmnrst"], 6)).title() for _ in range(40)]
    table = pl.DataFrame(
        {
            "length": 4 * truth + rng.normal(size=400),
            "width": 100 * rng.normal(size=400),
            "name": [" ".join(rng.choice(words, 2)) for _ in truth],
        }
    )
    shares = []
    for first in range(0, 60, 12):
        model = PeakSpreading().fit(table, np.where(np.arange(400) // 12 == first // 12, truth, -1))
        shares.append(np.mean(model.transduction_ == truth))
    assert model.columns_["name"] == "text"
    assert np.mean(shares) > 0.9


def test_texts_that_the_model_cannot_tell_apart_are_told_by_their_ngrams(fake_model, monkeypatch):
    def embed_without_emoji(texts, *arguments, **options):
        return fake_model.embed_texts([text[:-1] for text in texts], *arguments, **options)

    monkeypatch.setattr("peakspread.columns.kinds.text.embed_texts", embed_without_emoji)
    texts = [message + " " + emoji for message in messages(N // 3, n_telling=0) for emoji in "🌧🌞🌪"]
    model = PeakSpreading().fit(frame(texts), first_labels(N, 30))
    assert np.mean(model.transduction_ == TRUTH) > 0.95
