"""Python takes tables as users have them, and agrees with the command."""

import datetime as dt
import pickle
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.model_selection import GridSearchCV

import peakspread
from peakspread import InputError, LabeledFolds, PeakSpreading

N = 300
CODES = np.arange(N) % 3
TRUTH = np.array(["cat", "dog", "fox"], object)[CODES]
Y = np.where(np.arange(N) < 18, TRUTH, None)


def animals():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "id": [f"secret-{row}" for row in range(N)],
            "color": np.where(rng.random(N) < 0.1, None, np.array(["red", "green", "blue"])[CODES]),
            "weight": np.where(rng.random(N) < 0.1, np.nan, (3 * CODES + rng.normal(size=N)).round(2)),
            "tame": (CODES < 2) ^ (rng.random(N) < 0.1),
            "born": pd.to_datetime("2020-01-01")
            + pd.to_timedelta(300 * CODES + rng.integers(400, size=N), "D"),
            "vector": list((np.eye(3, 4)[CODES] + rng.normal(size=(N, 4)) / 3).round(3)),
        }
    )


FRAME = animals()


@pytest.fixture(scope="module")
def model():
    return PeakSpreading().fit(FRAME, Y)


def test_each_column_keeps_its_kind(model):
    assert model.columns_ == {
        "id": "left out: identifier",
        "color": "category",
        "weight": "number",
        "tame": "category",
        "born": "date",
        "vector": "embedding",
    }
    assert np.mean(model.transduction_ == TRUTH) > 0.97
    assert_array_equal(model.predict(FRAME)[18:], model.transduction_[18:])
    assert set(model.column_importances_) == set(FRAME) - {"id"}
    assert sum(model.column_importances_.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    "form",
    [
        pl.from_pandas,
        lambda frame: pl.from_pandas(frame).lazy(),
        lambda frame: frame.astype({"color": "category", "weight": "Float64", "tame": "boolean"}),
        lambda frame: frame.astype({"color": "string", "weight": object}).set_axis(frame["id"][::-1]),
        lambda frame: frame.assign(born=frame["born"].dt.date),
        lambda frame: frame.assign(born=frame["born"].dt.to_period("D")),
    ],
    ids=["Polars", "lazy", "extension types", "objects and an index", "dates", "periods"],
)
def test_any_frame_gives_the_same_result(model, form):
    assert_array_equal(PeakSpreading().fit(form(FRAME), Y).confidence_, model.confidence_)
    assert_array_equal(peakspread.suggest(form(FRAME), 5), peakspread.suggest(FRAME, 5))


def test_a_category_of_numbers_is_no_quantity_and_mixed_objects_are_read():
    frame = pd.DataFrame(
        {"ward": pd.Categorical(7 * CODES), "mixed": [(1, "two", dt.date(2020, 1, 1))[c] for c in CODES]}
    )
    assert PeakSpreading().fit(frame, Y).columns_ == {"ward": "category", "mixed": "category"}


def test_the_command_gives_the_same_labels_and_each_takes_the_others_model(cli, model):
    FRAME.assign(label=Y).to_parquet("in.parquet")
    cli.run("label", "in.parquet", "-o", "out.parquet", "--save-model", "command.npz")
    result = pl.read_parquet("out.parquet")
    assert result["predicted_label"].to_list() == model.transduction_.tolist()
    np.testing.assert_allclose(result["confidence"], model.confidence_, atol=1e-4)
    model.save("python.npz")
    expected = model.predict(FRAME).tolist()
    for path in ("command.npz", "python.npz"):
        assert peakspread.load(path).predict(FRAME.iloc[:, ::-1]).tolist() == expected
        assert cli.table("predict", path, "in.parquet")["predicted_label"].to_list() == expected
        assert b"secret" not in Path(path).read_bytes()
    assert peakspread.load("python.npz").column_importances_ == model.column_importances_


def test_a_path_and_the_name_of_the_label_column(model, tmp_path):
    table = FRAME.assign(species=Y)
    table.to_parquet(tmp_path / "in.parquet")
    for X in (table, tmp_path / "in.parquet"):
        fitted = PeakSpreading().fit(X, "species")
        assert_array_equal(fitted.confidence_, model.confidence_)
        assert_array_equal(fitted.predict(X), fitted.predict(FRAME))
    with sqlite3.connect(tmp_path / "pets.db") as database:
        for name in ("pets", "others"):
            table[["color", "weight", "species"]].to_sql(name, database, index=False)
    fitted = PeakSpreading().fit(peakspread.read_table(tmp_path / "pets.db", table="pets"), "species")
    assert np.mean(fitted.transduction_ == TRUTH) > 0.9


def test_a_column_is_left_out_only_if_it_holds_the_labels():
    frame = FRAME[["weight", "tame"]].assign(kind=Y)
    assert list(PeakSpreading().fit(frame, frame["kind"]).columns_) == ["weight", "tame"]
    model = PeakSpreading().fit(frame, pd.Series(np.where(np.arange(N) < 90, TRUTH, None), name="weight"))
    assert model.columns_["weight"] == "number"
    with pytest.raises(InputError, match="fitted as a feature"):
        model.relabel(frame["kind"])
    with pytest.raises(InputError, match="as it was fitted"):
        model.relabel("kind")


def test_a_saved_model_keeps_its_marker_and_takes_only_json(tmp_path):
    X, y = np.stack(FRAME["vector"]), np.where(pd.isna(Y), 0, CODES + 1)
    model = PeakSpreading(unlabeled=0).fit(X, y)
    model.save(tmp_path / "model")
    assert peakspread.load(tmp_path / "model").score(X, y) == model.score(X, y) > 0.9
    with pytest.raises(InputError, match="no date"):
        model.save(tmp_path / "model", {"day": dt.date.min})


def test_a_row_awaiting_its_audit_is_not_suggested(model):
    model = pickle.loads(pickle.dumps(model))
    assert not set(model.audit(200)) & set(model.suggest(50))


def test_annotated_cells_in_memory():
    anndata = pytest.importorskip("anndata")
    rng = np.random.default_rng(1)
    obs = pd.DataFrame({"type": pd.Categorical(Y), "batch": rng.random(N)}, index=FRAME["id"].to_list())
    fitted = PeakSpreading().fit(anndata.AnnData(obs=obs, obsm={"X_pca": np.stack(FRAME["vector"])}), "type")
    assert list(fitted.column_importances_) == ["X_pca"]
    assert np.mean(fitted.transduction_ == TRUTH) > 0.9


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_an_array_stands_for_the_fitted_frame(tmp_path):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"constant": 1.0, "a": rng.normal(size=N) + 9 * CODES, "b": rng.normal(size=N)})
    fitted = PeakSpreading().fit(frame, Y)
    fitted.save(tmp_path / "model")
    for model in (fitted, peakspread.load(tmp_path / "model")):
        assert_array_equal(model.predict(frame.to_numpy()), fitted.predict(frame))
        with pytest.raises(InputError, match="expecting 3 features"):
            model.predict(frame.to_numpy()[:, 1:])


def test_explain_names_the_runner_up_and_the_nearest_labels(model):
    rows = np.array([200, 4, 100, 200])
    explanation, probabilities = model.explain(rows), model.predict_proba(FRAME.iloc[rows])
    assert_array_equal(explanation.labels, TRUTH[rows])
    assert_array_equal(explanation.runner_up, model.classes_[np.argsort(-probabilities, axis=1)[:, 1]])
    np.testing.assert_allclose(explanation.confidence, probabilities.max(axis=1), atol=1e-6)
    assert_array_equal(Y[explanation.nearest_rows], explanation.nearest_labels)
    assert explanation.nearest_rows[1, 0] == 4
    with pytest.raises(InputError, match="row numbers"):
        model.explain([N])


def test_audited_labels_are_kept_but_teach_nothing(model):
    model = pickle.loads(pickle.dumps(model))
    before, rows, y = model.predict(FRAME), model.audit(60), Y.copy()
    assert len(set(rows)) == 60
    assert rows.min() >= 18
    y[rows] = wrong = np.roll(TRUTH, 1)[rows]
    model.relabel(y)
    assert_array_equal(model.predict(FRAME), before)
    assert_array_equal(model.transduction_[rows], wrong)


def test_listed_classes_may_have_no_label_and_others_are_refused():
    fitted = PeakSpreading(classes=["owl", "cat", "dog", "fox"]).fit(FRAME, Y)
    assert fitted.classes_.tolist() == ["cat", "dog", "fox", "owl"]
    assert fitted.predict_proba(FRAME[:5]).shape == (5, 4)
    with pytest.raises(InputError, match=r"'fox'.*nearest is 'foxes'"):
        PeakSpreading(classes=["cat", "dog", "foxes"]).fit(FRAME, Y)
    with pytest.raises(InputError, match="only for texts"):
        PeakSpreading(classes=["cat", "dog"]).fit(FRAME)


def test_a_report_is_written_from_a_frame_and_from_an_array(model, tmp_path):
    for fitted in (model, PeakSpreading().fit(np.stack(FRAME["vector"]), Y)):
        fitted.report(tmp_path / "report.html")
        assert "fox" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("scoring", [None, "accuracy", "f1_macro"])
@pytest.mark.parametrize(
    "y",
    [Y, np.where(pd.isna(Y), "", Y), np.where(pd.isna(Y), -1, CODES), np.where(pd.isna(Y), np.nan, CODES)],
    ids=["None", "empty", "-1", "NaN"],
)
def test_a_grid_search_scores_the_labeled_rows_under_any_marker(y, scoring):
    search = GridSearchCV(
        PeakSpreading(), {"scale": [True]}, scoring=scoring, cv=LabeledFolds(2), error_score="raise"
    )
    assert search.fit(FRAME[["color", "weight", "vector"]], y).best_score_ > 0.8


@pytest.mark.parametrize("by_name", [True, False])
def test_a_label_column_is_no_feature_and_new_rows_may_have_it(tmp_path, by_name):
    frame = FRAME[["weight", "color"]].assign(kind=Y)
    model = PeakSpreading().fit(frame, "kind" if by_name else frame["kind"])
    assert set(model.column_importances_) == {"weight", "color"}
    model.save(tmp_path / "model.npz")
    for rows in (frame, frame[["color", "weight"]], pa.table(frame)):
        assert_array_equal(peakspread.load(tmp_path / "model.npz").predict(rows), model.predict(frame))


@pytest.mark.parametrize("blank", [None, "todo"])
def test_the_column_behind_an_unnamed_y_is_no_feature(blank):
    frame = FRAME.assign(kind=[(label and label.upper()) or blank for label in Y])
    model = PeakSpreading().fit(frame, Y)
    assert "kind" not in model.column_importances_
    assert_array_equal(model.transduction_, PeakSpreading().fit(FRAME, Y).transduction_)


def test_a_y_in_another_order_than_the_frame_is_refused():
    shuffled, y = FRAME.sample(frac=1, random_state=0), pd.Series(Y)
    with pytest.raises(InputError, match="same index in different orders"):
        PeakSpreading().fit(shuffled, y)
    assert (
        np.mean(PeakSpreading().fit(shuffled, y.loc[shuffled.index]).transduction_ == TRUTH[shuffled.index])
        > 0.9
    )
