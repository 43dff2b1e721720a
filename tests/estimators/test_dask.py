"""Dask tables give the results of the same rows in memory."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs

import peakspread
from peakspread import PeakSpreading
from peakspread.job import thinning
from peakspread.stages import sampling

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")
dd = pytest.importorskip("dask.dataframe")

X, TRUTH = make_blobs(3000, n_features=6, centers=4, cluster_std=3, random_state=0)
Y = np.where(np.arange(len(X)) % 71 == 70, TRUTH, -1)
Y[70] = (Y[70] + 1) % 4  # a wrong label, which must stay
NAMES = np.array(["pear", "fig", "apple", "lime", None], object)
SIZES = (0, 1200, 1, 0, 1799, 0)
BLOCKS = da.from_array(X, chunks=(SIZES, 6))
FRAME = pd.DataFrame(X, columns=list("abcdef"))


@pytest.fixture(autouse=True)
def small_pool(monkeypatch):
    """Most rows are outside the pool, as in a large table."""
    monkeypatch.setattr(sampling, "POOL_SIZE", 700)
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_same_fit(lazy, alone):
    names = ("transduction_", "confidence_", "isolated_", "label_distributions_", "cells_")
    results = [getattr(lazy, name) for name in names]
    assert all(isinstance(result, da.Array) for result in results)
    for name, result, computed in zip(names, results, dask.compute(*results), strict=True):
        expected = getattr(alone, name)
        assert (
            (computed.shape, computed.dtype)
            == (result.shape, result.dtype)
            == (expected.shape, expected.dtype)
        )
        if computed.dtype.kind == "f":
            assert_allclose(computed, expected, atol=1e-5)
        else:
            assert_array_equal(computed, expected)
    assert_array_equal(lazy.center_indices_, alone.center_indices_)
    assert_array_equal(lazy.suggest(5), alone.suggest(5))
    assert_array_equal(lazy.suspects().rows, alone.suspects().rows)


@pytest.mark.parametrize(
    ("table", "y"),
    [
        (BLOCKS, Y),
        (BLOCKS, da.from_array(Y, chunks=((1000, 0, 2000),))),
        (da.from_array(X, chunks=(1000, 4)), da.from_array(Y[:, None], chunks=1300)),
        (BLOCKS[da.ones(len(X), dtype=bool, chunks=(SIZES,))], da.from_array(Y)[da.ones(len(X), dtype=bool)]),
        (da.from_array(X, chunks=1000).map_blocks(sparse.csr_array), Y),
    ],
    ids=["empty partitions", "y split otherwise", "chunked columns", "unknown sizes", "sparse"],
)
@pytest.mark.filterwarnings("ignore:A column-vector y")
def test_arrays_fit_as_in_memory(table, y):
    lazy = PeakSpreading().fit(table, y)
    assert_same_fit(lazy, PeakSpreading().fit(sparse.csr_array(X) if sparse.issparse(table._meta) else X, Y))
    assert lazy.transduction_.chunks == (table.copy().compute_chunk_sizes().chunks[0],)
    assert 70 in lazy.suspects().rows


@pytest.mark.parametrize("dtype", ["string", "category", "Int64"])
def test_frames_fit_as_in_memory(dtype, tmp_path):
    labels = pd.Series(np.where(Y < 0, None, Y) if dtype == "Int64" else NAMES[Y]).astype(dtype)
    frame = FRAME.assign(
        a=FRAME["a"].astype("Float64").mask(FRAME.index % 9 == 0),
        f=FRAME["f"] > 0,
        c=NAMES[TRUTH],
        label=labels,
    )
    dd.from_pandas(frame, npartitions=6).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    table, frame = table[table["b"] > -9], frame[frame["b"] > -9]
    lazy = PeakSpreading().fit(table[list("abcdef")], table["label"])
    alone = PeakSpreading().fit(frame[list("abcdef")], frame["label"])
    assert_same_fit(lazy, alone)
    assert lazy.feature_names_in_.tolist() == list("abcdef")
    assert_array_equal(table.assign(result=lazy.transduction_).compute()["result"], alone.transduction_)
    with pytest.raises(ValueError, match="same order"):
        lazy.predict(table[list("bacdef")])


def test_results_can_be_assigned_to_a_frame_of_many_small_files(tmp_path):
    """Dask may read several files in one task when only some columns are needed."""
    wide = FRAME.assign(label=Y, **{f"other{i}": X[:, 0] + i for i in range(20)})
    dd.from_pandas(wide, npartitions=8).to_parquet(tmp_path)
    table = dd.read_parquet(tmp_path)
    model = PeakSpreading().fit(table[["a", "b"]], table["label"])
    assert model.transduction_.npartitions == 8
    expected = PeakSpreading().fit(X[:, :2], Y).transduction_
    assert_array_equal(table.assign(result=model.transduction_).compute()["result"], expected)
    predicted = table.assign(result=model.predict(table[["a", "b"]]))["result"]
    assert_array_equal(predicted.compute()[Y < 0], expected[Y < 0])


def counted(reads):
    def read(block, block_id=None):
        reads.append(block_id[0])
        return block

    return da.from_array(X, chunks=(500, 6)).map_blocks(read, meta=X[:0], name=f"counted-{id(reads)}")


def test_a_loaded_model_predicts_lazily(tmp_path):
    PeakSpreading().fit(X, NAMES[Y]).save(tmp_path / "model")
    model, reads = peakspread.load(tmp_path / "model"), []
    table = counted(reads)
    labeling, shares = model.predict_with_confidence(table), model.predict_proba(table)
    assert not reads
    for computed, expected in zip(dask.compute(*labeling), model.predict_with_confidence(X), strict=True):
        assert_array_equal(computed, expected)
    assert sorted(reads) == list(range(6))
    assert_allclose(shares.compute(), model.predict_proba(X))
    assert_array_equal(model.predict(BLOCKS[BLOCKS[:, 0] > 0]).compute(), model.predict(X[X[:, 0] > 0]))


def test_relabel_reads_only_the_partitions_with_new_labels():
    reads, more = [], Y.copy()
    model = PeakSpreading().fit(counted(reads), Y)
    before = model.transduction_
    more[1000:1020] = 7
    reads.clear()
    model.relabel(more)
    assert reads == [2]
    assert_same_fit(model, PeakSpreading().fit(X, more))
    assert_array_equal(before.compute(), PeakSpreading().fit(X, Y).transduction_)
    assert_same_fit(model.relabel(da.from_array(Y)), PeakSpreading().fit(X, Y))
    assert_array_equal(
        model.fit(X[:900], Y[:900]).center_indices_, PeakSpreading().fit(X[:900], Y[:900]).center_indices_
    )


def test_a_refused_relabel_changes_nothing():
    model = PeakSpreading(class_prior=[1, 1, 1, 1]).fit(BLOCKS, Y)
    with pytest.raises(ValueError, match="class_prior"):
        model.relabel(np.where(np.arange(len(X)) < 50, 7, Y))
    assert_same_fit(model, PeakSpreading(class_prior=[1, 1, 1, 1]).fit(X, Y))


def test_many_labels_are_thinned_for_fitting_but_all_kept(monkeypatch):
    monkeypatch.setattr(thinning, "FITTED_LABELS", 300)
    y = np.append(TRUTH[:-1], 9)
    y[::10] = -1
    first, second = (PeakSpreading().fit(BLOCKS, da.from_array(y, chunks=size)) for size in (3000, 700))
    assert len(first._job.example_rows) < 600
    assert first.classes_.tolist() == [0, 1, 2, 3, 9]
    assert_array_equal(first._job.example_rows, second._job.example_rows)
    assert_array_equal(first.transduction_.compute()[y >= 0], y[y >= 0])
    assert (first.label_distributions_.compute()[y >= 0].max(axis=1) == 1).all()
    assert (y[first.suggest(50)] == -1).all()


def test_score_and_suggest_match_those_in_memory():
    model, truth = PeakSpreading().fit(BLOCKS, NAMES[Y]), NAMES[np.where(X[:, 0] > 0, TRUTH, -1)]
    truth[:5], weights = "unseen", np.arange(len(X))
    lazy_truth, lazy_weights = (
        dd.from_pandas(pd.Series(values), npartitions=4) for values in (truth, weights)
    )
    assert model.score(BLOCKS, lazy_truth) == pytest.approx(model.score(X, truth))
    for given in (weights, lazy_weights):
        assert model.score(BLOCKS, truth, given) == pytest.approx(model.score(X, truth, weights))
    assert_array_equal(peakspread.suggest(BLOCKS, 8), peakspread.suggest(X, 8))
    assert_array_equal(
        pickle.loads(pickle.dumps(model)).transduction_.compute(), model.transduction_.compute()
    )


@pytest.mark.parametrize(
    ("table", "y", "message"),
    [
        (BLOCKS, Y[1:], "3000 rows but y has 2999"),
        (BLOCKS, da.from_array(Y[1:]), "3000 rows but y has 2999"),
        (BLOCKS, da.full(len(X), -1), "No row is labeled"),
        (BLOCKS, BLOCKS[:, 0], "continuous"),
        (BLOCKS, BLOCKS, "one column"),
        (BLOCKS[:, 0], Y, "rows and columns"),
        (BLOCKS[BLOCKS[:, 0] > 99], Y, "no rows"),
        (da.where(X[1205, 2] == BLOCKS, np.inf, BLOCKS), Y, "partition 4.*row 4, column 2"),
        (BLOCKS.map_blocks(lambda block: block[1:]), Y, "rows, not the .* it had or declared"),
    ],
)
def test_bad_tables_are_refused(table, y, message):
    with pytest.raises(ValueError, match=message):
        PeakSpreading().fit(table, y)


def test_what_needs_the_whole_table_is_refused():
    with pytest.raises(ValueError, match="in memory"):
        PeakSpreading(metric="precomputed").fit(BLOCKS, Y)
    with pytest.raises(ValueError, match="in memory"):
        PeakSpreading().fit(BLOCKS, Y, pool=np.arange(100))


def test_the_optional_packages_are_not_imported():
    code = "import sys; from peakspread import PeakSpreading; assert not {'dask', 'torch'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
