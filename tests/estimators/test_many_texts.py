"""A table with too many texts to embed: a small pool is fitted, and a student answers for most rows."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from peakspread import PeakSpreading, load
from peakspread.errors import InputError
from peakspread.machine import Machine
from tests.texts import classes_of, messages

POOL = 400
N = 1300
TRUTH = classes_of(N)
LABELED = np.arange(5, N, 43)
Y = [name if row in LABELED else None for row, name in enumerate(TRUTH.tolist())]
TABLE = pl.DataFrame({"text": messages(N)})
DOUBTFUL = ["asdf qwer", None, "hello please help thanks"]
NEW = pl.DataFrame({"text": messages(90, seed=1) + DOUBTFUL})


@pytest.fixture(autouse=True)
def small_pool(fake_model, monkeypatch):
    monkeypatch.setattr("peakspread.job.sample.TEXT_POOL_SIZE", POOL)
    monkeypatch.setattr("peakspread.model.distillation.TEXT_POOL_SIZE", POOL)


@pytest.fixture
def model():
    model = PeakSpreading().fit(TABLE, Y)
    assert model._predictor.classifier.student.reads_only_ngrams
    return model


def test_few_texts_are_embedded_and_all_are_labeled(model, fake_model):
    assert np.mean(model.transduction_ == TRUTH) > 0.97
    assert POOL < len(fake_model.seen) < POOL + N // 8
    assert model.label_distributions_.shape == (N, 3)
    assert model.cells_.shape == (N,)


def test_labels_of_one_class_need_no_more_embedding_than_labels_of_several(fake_model, tmp_path):
    only = TRUTH[LABELED[0]]
    model = PeakSpreading().fit(TABLE, [name if name == only else None for name in Y])
    assert set(model.transduction_) == {only}
    assert len(fake_model.seen) < POOL + N // 8

    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert_array_equal(loaded.predict_proba(NEW), np.ones((len(NEW), 1)))
    assert_array_equal(loaded.predict_with_confidence(NEW), model.predict_with_confidence(NEW))


def test_labels_outside_the_pool_are_learned_from(model):
    outside = np.setdiff1d(np.arange(N), model._job.pool)[:30]
    y = [TRUTH[row].upper() if row in outside else None for row in range(N)]
    fresh = PeakSpreading().fit(TABLE, y)
    assert np.mean(fresh.transduction_ == np.char.upper(TRUTH)) > 0.97
    assert_array_equal(model.relabel(y).confidence_, fresh.confidence_)
    assert_array_equal(fresh.explain(outside).nearest_rows[:, 0], outside)


@pytest.mark.parametrize("others", [{}, {"remark": messages(N, seed=2, n_telling=0)}])
def test_the_shortcut_gives_the_classifiers_results_and_embeds_only_doubtful_rows(others, fake_model):
    model = PeakSpreading().fit(TABLE.hstack(pl.DataFrame(others)), Y)
    new = NEW.with_columns(**{name: pl.col("text").str.head(12) for name in others})
    encoder = model._predictor.encoder
    classifier = model._predictor.classifier
    rows = classifier.place(encoder.encode(new, np.arange(len(new)), Machine()))
    is_left = ~classifier.student.guess(rows).is_answered
    assert is_left[-len(DOUBTFUL) :].all()
    assert is_left.mean() < 0.5

    fake_model.seen.clear()
    labels, confidence, isolated = model.predict_with_confidence(new)
    assert len(fake_model.seen) == is_left.sum() * new.width
    assert set(fake_model.seen) >= set(new["text"].filter(is_left))
    expected = classifier.label(rows)
    assert_array_equal(labels, model._predictor.classes[expected.codes])
    assert_array_equal(confidence, expected.confidence)
    assert_array_equal(isolated, expected.isolated)
    by_name = np.argsort(model._predictor.classes)
    assert_array_equal(model.predict_proba(new), classifier.probabilities(rows)[:, by_name])


def test_a_result_depends_neither_on_the_batch_nor_on_a_save(model, tmp_path):
    model.save(tmp_path / "model")
    together = model.predict_proba(NEW)
    assert_array_equal(load(tmp_path / "model").predict_proba(NEW), together)
    assert_array_equal(np.vstack([model.predict_proba(row) for row in NEW.iter_slices(1)]), together)
    assert together[-3:-1].max() < 0.5


def test_a_bad_number_is_refused_even_in_a_row_that_the_student_answers():
    table = TABLE.with_columns(size=np.random.default_rng(0).normal(size=N).round(2))
    model = PeakSpreading().fit(table, Y)
    assert model._predictor.classifier.student.reads_only_ngrams
    with pytest.raises(InputError, match="size"):
        model.predict(table[:1].with_columns(text=pl.lit("invoice refund payment price"), size=np.inf))


def damaged_versions(array):
    yield array[:-1]
    yield array[None]
    if array.dtype.kind == "f":
        yield np.full_like(array, np.nan)
    else:
        yield array + 2**21
        yield array - 2**21
        yield array.astype(np.float32)


def test_a_file_with_any_damaged_array_of_the_text_models_is_refused(model, tmp_path):
    path = tmp_path / "model.npz"
    model.save(path)
    arrays = dict(np.load(path))
    names = [name for name in arrays if name.startswith(("members/0/", "shortcut/"))]
    assert {"members/0/row_starts", "shortcut/buckets"} < set(names)
    for name in names:
        np.savez(path, **{other: array for other, array in arrays.items() if other != name})
        with pytest.raises(InputError, match="damaged"):
            load(path)
        for damaged in damaged_versions(arrays[name]):
            np.savez(path, **arrays | {name: damaged})
            with pytest.raises(InputError, match=r"damaged|do not fit"):
                load(path).predict(NEW)


def test_dask_gives_the_results_of_the_same_rows_in_memory(model):
    dask = pytest.importorskip("dask")
    dd = pytest.importorskip("dask.dataframe")
    with dask.config.set(scheduler="synchronous"):
        lazy = PeakSpreading().fit(dd.from_pandas(TABLE.to_pandas(), npartitions=3), Y)
        labels, confidence = dask.compute(lazy.transduction_, lazy.confidence_)
        table = dd.from_pandas(TABLE.to_pandas(), npartitions=3)
        in_one_partition = lazy.predict(table.map_partitions(lambda part: part[part.index < 9])).compute()
    assert_array_equal(in_one_partition, model.predict(TABLE[:9]))
    assert_array_equal(labels, model.transduction_)
    assert_array_equal(confidence, model.confidence_)


def test_the_command_streams_to_the_same_results(model, cli, small_batches):
    TABLE.with_columns(label=pl.Series(Y)).write_csv("in.csv")
    result = cli.table("label", "in.csv", "--report", "report.html")
    assert_array_equal(result["predicted_label"], model.transduction_)
    assert_allclose(result["confidence"].cast(float), model.confidence_, atol=1e-3)


def test_the_papers_method_keeps_every_row_in_its_pool(cli):
    TABLE.with_columns(label=pl.Series(Y)).write_csv("in.csv")
    cli.table("label", "in.csv", "--method", "paper", "--save-model", "model.npz")
    assert len(load("model.npz")._predictor.classifier.index.points) > 0.99 * N  # equal points count once
