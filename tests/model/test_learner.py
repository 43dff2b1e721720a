"""The learner's door, on rows with columns of every kind."""

import json
import pickle
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine

from peakspread.errors import InputError
from peakspread.features import Features
from peakspread.model_file.classifier import pack_classifier, unpack_classifier
from peakspread.model_file.released.format_1_numbers import OldColumn, migrate_classifier
from peakspread.structure import space
from peakspread.structure.building import build_structure
from tests import learning
from tests.learning import label, probabilities, suggest

TRUTH = np.arange(600) % 3


def mixed_columns():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(600, 1)) * 1000
    levels = np.column_stack([TRUTH + 1, rng.integers(3, size=600)]).astype(np.int32)
    vectors = (rng.normal(size=(3, 60))[TRUTH] + rng.normal(size=(600, 60))) * rng.lognormal(0, 2, (600, 1))
    return noise, levels, vectors


NOISE, LEVELS, VECTORS = mixed_columns()
MIXED = Features.of(NOISE, LEVELS, (4, 3), (VECTORS,))


def fitted(pool, classes=TRUTH, n_classes=3, **options):
    return learning.fitted(pool, classes, 30, n_classes, **options)


@pytest.mark.parametrize(
    ("pool", "telling"),
    [
        (Features.of(NOISE, LEVELS, (4, 3)), [1]),
        (Features.of(NOISE, embeddings=(VECTORS,)), [1]),
        (MIXED, [1, 3]),
    ],
)
def test_a_number_in_large_units_drowns_neither_a_category_nor_an_embedding(pool, telling):
    fit = fitted(pool)
    assert np.mean(fit.labeling.codes == TRUTH) > 0.95
    assert not fit.scaled
    assert fit.importances[telling].sum() > 0.9
    assert fit.importances.sum() == pytest.approx(1)
    assert (label(fit.classifier, pool).codes == fit.labeling.codes).all()


def test_a_lone_embedding_is_compared_by_cosine():
    lone = fitted(Features.of(np.empty((600, 0)), embeddings=(VECTORS,)))
    assert (lone.structure.points == fitted(Features.of(VECTORS), metric="cosine").structure.points).all()


def test_many_levels_are_looked_up_and_never_spelled_out(monkeypatch):
    pool = Features.of(
        np.empty((4000, 0)), np.random.default_rng(0).integers(-1, 500, (4000, 20), np.int32), (500,) * 20
    )
    tracemalloc.start()
    fitted_space = space.fit_space(pool, "auto", "auto")
    points = fitted_space.embed(pool)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 10_000 * 4 / 2
    monkeypatch.setattr(space, "FEW_LEVELS", 10_000)
    assert np.allclose(points[:50], fitted_space.embed(pool[:50]), atol=1e-4)


def test_only_a_row_with_nothing_known_is_blank():
    vectors = np.full((4, 60), np.nan)
    vectors[3] = VECTORS[0]
    numbers, levels = (
        np.array([[np.nan], [1], [np.nan], [np.nan]]),
        np.int32([[0, 0], [0, 0], [0, 1], [0, 0]]),
    )
    rows = Features.of(numbers, levels, (4, 3), (vectors,))
    assert rows.blank_rows().tolist() == [0]
    assert label(fitted(MIXED).classifier, rows).isolated[0]


def test_rows_can_be_taken_in_any_order_and_joined():
    order = np.array([0, 2, 1, 3])
    joined = Features.concatenate([MIXED[order], MIXED[4:]])
    assert (joined.dense() == MIXED.dense()[[*order, *range(4, 600)]]).all()


def test_a_class_without_examples_has_no_probability():
    fit = fitted(MIXED, 2 * TRUTH, n_classes=6)
    assert not probabilities(fit.classifier, MIXED)[:, 1::2].any()
    assert np.mean(fit.labeling.codes == 2 * TRUTH) > 0.95


def test_excluded_rows_are_never_suggested():
    structure = build_structure(MIXED)
    first = suggest(structure, None, 10, np.empty(0, int))
    assert sorted([*first, *suggest(structure, None, 600, first)]) == list(range(600))


@pytest.mark.parametrize("pairwise", [False, True])
def test_nearest_rows_match_all_distances(pairwise):
    X = np.random.default_rng(0).normal(size=(600, 3))
    pool = Features.of(cdist(X, X) if pairwise else X)
    classifier = fitted(pool, metric="precomputed" if pairwise else "auto").classifier
    assert (classifier.nearest(pool[40:], pool[:40], 2) == cdist(X[40:], X[:40]).argsort()[:, :2]).all()


def test_a_fit_survives_pickling_and_its_classifier_packing():
    fit = pickle.loads(pickle.dumps(fitted(MIXED)))
    described, arrays = pack_classifier(fit.classifier)
    unpacked = unpack_classifier(json.loads(json.dumps(described)), arrays)
    assert (probabilities(unpacked, MIXED) == probabilities(fit.classifier, MIXED)).all()
    for name, array in arrays.items():
        if not len(array) or name.endswith("roots") or "indicators" in name:  # fewer still fit
            continue
        with pytest.raises(ValueError, match=r"fit together|expects|mismatch"):
            label(unpack_classifier(described, arrays | {name: array[1:]}), MIXED)


def test_rows_of_another_width_are_refused():
    with pytest.raises(InputError, match="expects 60"):
        label(fitted(Features.of(VECTORS)).classifier, Features.of(VECTORS[:, 1:]))


def test_a_format_1_model_takes_its_columns_by_kind():
    arrays = dict(np.load(Path(__file__).parents[1] / "estimators/saved/format-1-scaled.npz"))
    header, X = json.loads(arrays["header"].tobytes()), load_wine().data
    codes = np.arange(len(X), dtype=np.int32)[:, None] % 4 - 1
    X[:, 4:6] = codes == [2, 1]
    layout = [OldColumn("embedding", 4), OldColumn("category", 3, [2, 1]), *[OldColumn("number")] * 7]
    by_kind = probabilities(
        migrate_classifier(header, arrays, layout), Features.of(X[:, 6:], codes, (3,), (X[:, :4],))
    )
    assert (by_kind == probabilities(migrate_classifier(header, arrays), Features.of(X))).all()
