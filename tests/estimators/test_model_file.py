import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine, make_blobs

from peakspread import IDPCLGC, PeakSpreading, load
from tests.labelings import few_labels

SAVED = Path(__file__).parent / "saved"
WINE, KIND = load_wine(return_X_y=True)
DIGITS, DIGIT = load_digits(return_X_y=True)
CASES = {
    "scaled": (PeakSpreading(class_prior={0: 1, 1: 1.2, 2: 0.8}), WINE, KIND),
    "projected": (PeakSpreading(metric="cosine"), DIGITS, DIGIT),
    "sparse": (PeakSpreading(), sparse.csr_array(np.tile(DIGITS[:300], 3)), DIGIT[:300]),
    "distances": (PeakSpreading(metric="precomputed"), cdist(WINE, WINE), KIND),
    "paper": (IDPCLGC(scale=True), WINE, KIND),
}


@pytest.fixture
def path(tmp_path):
    PeakSpreading().fit(WINE, few_labels(KIND, 3)).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("case", CASES)
def test_a_loaded_model_predicts_identically_and_can_be_saved_again(case, tmp_path):
    model, X, truth = CASES[case]
    model.fit(X, few_labels(truth, 4)).save(tmp_path / "first", {"note": "é"})
    load(tmp_path / "first").save(tmp_path / "second")
    loaded = load(tmp_path / "second")
    assert type(loaded) is type(model)
    assert loaded.metadata_ == {"note": "é"}
    assert (loaded.predict_proba(1.01 * X) == model.predict_proba(1.01 * X)).all()


def test_a_new_process_predicts_identically(tmp_path):
    X, truth = make_blobs(30_000, 6, centers=4, cluster_std=5, random_state=0)
    model = PeakSpreading().fit(X, few_labels(truth, 4))
    model.save(tmp_path / "m.npz")
    np.save(tmp_path / "X.npy", X)
    program = "import numpy as n,peakspread as p;n.save('out',p.load('m.npz').predict_proba(n.load('X.npy')))"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert (np.load(tmp_path / "out.npy") == model.predict_proba(X)).all()


@pytest.mark.parametrize("names", [["b", "a", "ç"], [True, False], [2.0, 1.0, 7.0]])
def test_class_and_column_names_survive(names, tmp_path):
    frame = pd.DataFrame(WINE, columns=list("abcdefghijklm"))
    model = PeakSpreading().fit(
        frame, [names[code] if 0 <= code < len(names) else None for code in few_labels(KIND, 3)]
    )
    model.save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.predict(frame).dtype == model.classes_.dtype
    assert (loaded.predict(frame) == model.predict(frame)).all()
    with pytest.raises(ValueError, match="feature names"):
        loaded.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("case", CASES)
def test_format_1_files_still_open(case):
    expected = np.load(SAVED / "format-1-predictions.npz")[case]
    assert np.allclose(
        load(SAVED / f"format-1-{case}.npz").predict_proba(CASES[case][1][:100]), expected, atol=1e-3
    )


@pytest.mark.parametrize("case", ["command", "command-paper", "command-text"])
def test_format_1_files_of_the_command_predict_as_before_on_raw_rows(cli, request, case):
    if case == "command-text":
        request.getfixturevalue("real_text_model")
    table, expected = SAVED / "format-1-table.parquet", pl.read_csv(SAVED / "format-1-table-predictions.csv")
    load(SAVED / f"format-1-{case}.npz").save("migrated.npz")
    for path in (SAVED / f"format-1-{case}.npz", "migrated.npz"):
        printed = cli.table("predict", path, table)
        in_python = load(path).predict_with_confidence(pd.read_parquet(table))
        for labels, confidence in (
            in_python[:2],
            (printed["predicted_label"], printed["confidence"].cast(float)),
        ):
            assert list(labels) == expected[case].to_list()
            np.testing.assert_allclose(confidence, expected[f"{case} confidence"], atol=5e-3)


def test_a_loaded_model_says_that_it_has_no_fitted_rows(path):
    with pytest.raises(AttributeError, match="only predicts"):
        load(path).suggest(3)


def test_a_damaged_file_is_refused(path):
    whole = path.read_bytes()
    flipped = whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:]
    for damaged in (b"", b"a,b\n1,2\n", whole[:100], whole[:-30], flipped):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="not a peakspread model, or it is damaged"):
            load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 4}, "newer peakspread"),
        ({"classes": [0]}, "damaged"),
        ({"format": "other"}, "not a peakspread"),
    ],
)
def test_a_newer_or_inconsistent_file_is_refused(path, changes, message):
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes()) | changes
    with path.open("wb") as file:
        np.savez(file, **arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)})
    with pytest.raises(ValueError, match=message):
        load(path)


def test_pickles_and_plain_arrays_are_refused(path):
    for write in (
        lambda file: np.savez(file, header=np.array([{}], object)),
        lambda file: np.save(file, WINE),
    ):
        with path.open("wb") as file:
            write(file)
        with pytest.raises(ValueError, match="not a peakspread model"):
            load(path)
