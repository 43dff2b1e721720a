"""Rows as dictionaries, the way a web service has them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from peakspread import InputError, PeakSpreading, load


@pytest.fixture
def model(blobs):
    table = blobs().with_columns(coat=pl.Series(["soft", "rough"] * 30))
    return PeakSpreading().fit(table.drop("label"), table["label"])


CAT = {"coat": "soft", "y": 0.5, "x": np.float32(0), "note": "not a feature"}
DOG = {"x": 20, "y": 19.5, "coat": "rough"}


@pytest.mark.parametrize(
    "rows",
    [
        [CAT, DOG],
        (CAT, DOG),
        [CAT | {"coat": np.nan}, DOG | {"y": pd.NA, "note": 7}],
        {"coat": ["soft", "rough"], "y": np.array([0.5, 19.5]), "x": pd.Series([0, 20])},
        {"coat": pl.Series(["soft", None]), "y": (0.5, "19.5"), "x": range(0, 40, 20)},
    ],
)
def test_keys_are_matched_by_name(model, rows):
    assert model.predict(rows).tolist() == ["cat", "dog"]


def test_one_dictionary_is_one_row_also_for_a_saved_model(model, tmp_path):
    model.save(tmp_path / "model.npz")
    expected = model.predict_proba(pl.DataFrame([DOG], {"x": pl.Float64, "y": pl.Float64, "coat": pl.String}))
    np.testing.assert_allclose(load(tmp_path / "model.npz").predict_proba(DOG), expected, atol=1e-6)


def test_records_can_be_fitted(blobs):
    assert PeakSpreading().fit(blobs().to_dicts(), "label").transduction_.tolist() == ["cat", "dog"] * 30


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"x": 1, "coat": "soft"}, "Column 'y', named by the model, is missing"),
        ({"x": [1, 2], "y": [1], "coat": ["soft"]}, "differ in length: x has 2, y has 1"),
        ({"x": [], "y": [], "coat": []}, "no rows"),
        ("my parcel is late", r"one text.*as in `\[text\]`"),
        ("late " * 1000, "one text"),
        ("", "one text"),
    ],
)
def test_what_is_no_row_is_explained(model, rows, message):
    with pytest.raises(InputError, match=message):
        model.predict(rows)


def test_a_list_of_texts_fills_the_one_column_of_the_model():
    table = pl.DataFrame({"coat": ["soft", "rough"] * 10})
    model = PeakSpreading().fit(table, ["cat", "dog"] * 2 + [None] * 16)
    assert model.predict(["rough", "soft"]).tolist() == ["dog", "cat"]
