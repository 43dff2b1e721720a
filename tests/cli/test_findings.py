"""What the summary and Python say of the result's quality."""

import re

import numpy as np
import polars as pl
import pytest

from peakspread import InputError, PeakSpreading


def trees():
    """A table and its true classes. Ash and birch overlap, and cedar lies apart."""
    rng = np.random.default_rng(0)
    codes = rng.choice(3, 3000, p=[0.5, 0.3, 0.2])
    height = np.array([0, 2, 9])[codes] + rng.normal(size=3000)
    table = pl.DataFrame({"height": height, "noise": rng.normal(size=3000)})
    return table, np.array(["ash", "birch", "cedar"], object)[codes]


TABLE, TRUTH = trees()
Y = np.where(np.arange(3000) < 300, TRUTH, None)


@pytest.fixture(scope="module")
def model():
    return PeakSpreading().fit(TABLE, Y)


def test_the_class_summary_holds_the_true_figures(model):
    for line in model.class_summary().iter_rows(named=True):
        actual, predicted = line["class"] == TRUTH, model.transduction_ == line["class"]
        hits = (actual & predicted)[300:].sum()
        true = {
            "share": actual.mean(),
            "precision": hits / predicted[300:].sum(),
            "recall": hits / actual[300:].sum(),
        }
        assert line["labels"] == actual[:300].sum()
        for rate, value in true.items():
            assert line[f"{rate}_low"] <= line[rate] <= line[f"{rate}_high"]
            # The whole width is over three standard errors, and rare classes have few labels.
            assert abs(line[rate] - value) < max(line[f"{rate}_high"] - line[f"{rate}_low"], 0.005) < 0.25


def test_a_target_gives_a_cut_off_that_meets_it(model):
    assert model.findings(0.7)["target"]["reached"] is True
    target = model.findings(0.95)["target"]
    kept = (model.confidence_ >= target["min_confidence"])[300:]
    assert target["reached"] is False
    assert kept.mean() == pytest.approx(target["share"], abs=0.02)
    assert (model.transduction_ == TRUTH)[300:][kept].mean() > 0.94
    with pytest.raises(InputError, match="between 0 and 1"):
        model.findings(95)


def test_the_advice_speaks_of_the_last_round():
    model = PeakSpreading().fit(TABLE, np.where(np.arange(3000) < 260, TRUTH, None))
    before = model.predict(TABLE)
    progress = model.relabel(Y).findings()["progress"]
    assert progress["last_labels"] == 40
    assert progress["changed"] == pytest.approx(np.mean(before != model.predict(TABLE)), abs=0.015)


def test_the_command_prints_the_same_findings(cli, model):
    TABLE.with_columns(label=pl.Series(Y.tolist())).write_csv("in.csv")
    summary, found = cli.summary("label", "in.csv", "--target", 0.95), model.findings(0.95)
    assert all(summary[key] == found[key] for key in ("accuracy", "confused", "target", "progress"))
    printed = cli.run("label", "in.csv", "--target", 0.95).err
    for part in ("from held-out labels", "mattered most: height", "95% is not reached", "The next 50"):
        assert part in printed
    assert re.search("confused: (ash taken for birch|birch taken for ash)", printed)
    assert re.search(r"cedar .* \d+% \(\d+-\d+\)", printed)


def test_a_result_no_better_than_the_largest_class_is_called_that(cli):
    rng = np.random.default_rng(1)
    labels = ["common" if rng.random() < 0.85 else "rare" for _ in range(300)] + [None] * 2700
    TABLE.with_columns(label=pl.Series(labels)).write_csv("in.csv")
    assert "no better than always naming the largest class" in cli.run("label", "in.csv").err
