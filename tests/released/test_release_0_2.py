"""Files that release 0.2 (commit 0bd4258) wrote, beside the results that it got from them.

Never write these files again: they stand for the ones that users have. The models named "student" were fitted
with the student's threshold lowered from 100,000 rows, which keeps them small.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from peakspread import load

RELEASE = Path(__file__).parent / "0.2"
MODELS = sorted(path.stem for path in (RELEASE / "models").glob("*.npz"))
LABELS = json.loads((RELEASE / "labels" / "results.json").read_text())
ENCODERS = {
    "text": "real_text_model",
    "format-1-saved-again": "real_text_model",
    "pictures": "real_image_model",
}


def assert_same_results(model, name):
    rows = pl.read_parquet(RELEASE / "models" / f"{name}.rows.parquet")
    expected = pl.read_parquet(RELEASE / "models" / f"{name}.results.parquet")
    # An encoder's 8-bit arithmetic differs a little between processors.
    tolerance = 0.05 if name in ENCODERS else 1e-4
    labels, confidence, isolated = model.predict_with_confidence(rows)
    is_clear = np.diff(np.sort(expected["probabilities"].to_numpy())[:, -2:])[:, 0] > tolerance
    assert labels[is_clear].tolist() == expected["label"].filter(is_clear).to_list()
    assert isolated.tolist() == expected["isolated"].to_list()
    np.testing.assert_allclose(confidence, expected["confidence"], atol=tolerance)
    np.testing.assert_allclose(model.predict_proba(rows), expected["probabilities"], atol=tolerance)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_predicts_as_it_did_also_when_saved_again(name, request, tmp_path):
    if name in ENCODERS:
        request.getfixturevalue(ENCODERS[name])
    model = load(RELEASE / "models" / f"{name}.npz")
    assert_same_results(model, name)

    model.save(tmp_path / "again.npz", {"note": "kept"})
    again = load(tmp_path / "again.npz")
    assert_same_results(again, name)
    assert again.metadata_ == {"note": "kept"}


@pytest.mark.parametrize("arguments", LABELS)
def test_forms_and_stores_give_the_labels_that_they_gave(arguments, cli, request):
    if arguments.startswith("pictures"):
        request.getfixturevalue("real_image_model")
    shutil.copytree(RELEASE / "labels", cli.folder, dirs_exist_ok=True)
    expected = LABELS[arguments]

    summary = cli.summary("label", *arguments.split(), "-o", "out.csv")
    output = pl.read_csv("out.csv", infer_schema=False).with_row_index("row", offset=1)
    given = output.filter(status="given").select(pl.col("row").cast(pl.String), "predicted_label")
    assert dict(given.rows()) == expected["labels"]
    assert sorted(line["label"] for line in summary["classes"]) == expected["classes"]
    assert (summary["estimate_kind"] == "audit") == (len(expected["audited"]) >= 10)

    asked = cli.summary("suggest", *arguments.split(), "-n", output.height, "-o", "next.csv")["suggested"]
    closed = {*map(int, expected["labels"]), *expected["skipped"]}
    assert set(asked) == set(output["row"]) - closed
