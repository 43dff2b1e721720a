"""The commands as a user meets them: results, summaries and refusals."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_iris

import peakspread

D31 = Path(__file__).parents[3] / "shared" / "data" / "d31.csv"


def imported_by(*arguments):
    script = f"""
import sys, contextlib
from peakspread.cli.main import main
with contextlib.suppress(SystemExit):
    main({arguments!r})
print(*sys.modules)
"""
    *printed, modules = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    return "\n".join(printed), set(modules.split())


def test_help_imports_nothing_heavy():
    printed, modules = imported_by("--help")
    assert "suggest" in printed
    assert not modules & {"numpy", "polars", "sklearn", "numba"}


def test_the_version_is_that_of_the_package():
    assert imported_by("--version")[0] == f"peakspread {peakspread.__version__}"


def test_labeling_a_csv_file_imports_only_what_it_needs(cli, blobs):
    blobs().with_columns(side=pl.Series(["left", "right"] * 30)).write_csv("in.csv")
    _, modules = imported_by("label", "in.csv", "-o", "out.csv", "--save-model", "model.npz")
    assert Path("out.csv").exists()
    assert not modules & {"sklearn", "pandas", "matplotlib", "pyarrow", "openpyxl"}


def test_a_bug_is_not_reported_as_bad_input(cli, blobs, monkeypatch):
    blobs().write_csv("in.csv")
    monkeypatch.setattr("peakspread.job.Job.label", lambda *_: int("a bug"))
    with pytest.raises(ValueError, match="a bug"):
        cli.run("label", "in.csv")


def test_explain_adds_the_runner_up_and_the_nearest_labeled_row(cli, blobs):
    blobs().write_csv("in.csv")
    cli.run("label", "in.csv", "--explain", "-o", "out.csv")
    result = pl.read_csv("out.csv")
    assert result["runner_up"].to_list() == ["dog", "cat"] * 30
    assert result["label"].gather(result["nearest_labeled_row"] - 1).equals(result["predicted_label"])
    assert list(cli.summary("label", "out.csv", "-o", "again.csv")["features"]) == ["x", "y"]


@pytest.mark.skipif(not D31.exists(), reason="needs ../shared/data/d31.csv")
@pytest.mark.parametrize("method", ["default", "paper"])
def test_d31_from_three_labels_a_class(cli, method):
    full = pl.read_csv(D31, infer_schema=False)
    full.with_columns(pl.when(pl.int_range(pl.len()).over("label") < 3).then("label")).write_csv("d31.csv")
    result = cli.table("label", "d31.csv", "--method", method)
    assert (result["predicted_label"] == full["label"]).filter(result["label"].is_null()).mean() >= 0.95


@pytest.mark.parametrize(
    ("flags", "model"),
    [
        ([], lambda: peakspread.PeakSpreading()),
        (["--metric", "cosine", "--jobs", "1"], lambda: peakspread.PeakSpreading(metric="cosine")),
        (["--scale", "yes"], lambda: peakspread.PeakSpreading(scale=True)),
        (["--method", "paper"], lambda: peakspread.IDPCLGC()),
    ],
)
def test_the_command_agrees_with_the_estimator(cli, flags, model):
    X, truth = load_iris(return_X_y=True)
    y = np.where(np.arange(len(X)) % 12 == 0, truth, -1)
    pl.DataFrame(X).with_columns(target=y).write_csv("iris.csv")
    result, fitted = cli.table("label", "iris.csv", *flags), model().fit(X, y)
    assert result["predicted_label"].cast(int).to_list() == fitted.transduction_.tolist()
    np.testing.assert_allclose(result["confidence"].cast(float), fitted.confidence_, atol=1e-4)
    statuses = np.where(y >= 0, "given", np.where(fitted.isolated_, "isolated", "inferred"))
    assert result["status"].to_list() == statuses.tolist()


def test_the_summary_counts_the_result(cli, blobs):
    blobs().with_columns(version=1).write_csv("in.csv")
    summary = cli.summary("label", "in.csv", "-o", "out.csv")
    assert summary["rows"] == 60
    counts = [(line["label"], line["given"], line["inferred"]) for line in summary["classes"]]
    assert counts == [("cat", 3, 27), ("dog", 3, 27)]
    assert (summary["unlabeled"], summary["isolated"]) == ({"": 54}, 0)
    assert min(summary["next_rows"]) > 6
    printed = cli.run("label", "in.csv").err
    for part in ("60 rows", ": x, y", "Left out (constant): version", "54 empty", "Isolated rows: 0"):
        assert part in printed
    assert re.search(r"cat +3 +27", printed)
    assert "\r" not in printed  # no progress bar outside a terminal


def test_the_summary_and_the_report_name_a_wrong_label(cli, blobs):
    table = blobs(200, 60)
    table[10, "label"] = "dog"
    table.write_csv("in.csv")
    printed = cli.run("label", "in.csv", "--report", "report.html").err
    assert "row 11 is labeled dog but looks like cat" in printed
    assert re.search(r"Estimated accuracy: \d+% \(90% interval", printed)
    assert str(table[10, "x"]) in Path("report.html").read_text(encoding="utf-8")


def test_a_terminal_gets_a_progress_bar(cli, blobs, monkeypatch):
    blobs().write_csv("in.csv")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "Labeling" in cli.run("label", "in.csv").err


def test_a_cell_cannot_steer_the_terminal(cli, blobs):
    blobs().with_columns(pl.col("label").replace("cat", "\x1b[2Jcat")).write_csv("in.csv")
    assert "\\x1b[2Jcat" in cli.run("label", "in.csv").err


def test_min_confidence_blanks_only_the_doubtful_rows(cli, blobs):
    blobs(200, 20).with_columns(pl.col("x", "y") % 20 % 3).write_csv("in.csv")
    full = cli.table("label", "in.csv")
    confidence = full["confidence"].cast(float)
    bar = confidence.unique().sort()[-2]
    summary = cli.summary("label", "in.csv", "--min-confidence", bar, "-o", "out.csv")
    assert summary["left_blank"] == (confidence < bar).sum() > 0
    expected = full.with_columns(pl.when(confidence >= bar).then("predicted_label"))
    assert pl.read_csv("out.csv", infer_schema=False).equals(expected)


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("", [], "no rows"),
        ("x,label\n", [], "no rows"),
        ("x,label\n1.5,\n2,\n", [], "No row is labeled"),
        ("x,kind\n1.5,a\n2,\n", [], "--label-column"),
        ("x,label\n1.5,a\n2,\n", ["--label-column", "kind"], "'kind', named for the labels, is missing"),
        ("x,label\n1.5,a\n2,\n", ["--features", "z"], "'z', named by `features`, is missing"),
        ("x,label\n1.5,a\n2,\n", ["--features", "label"], "cannot be a feature"),
        ("x,class,label\n1.5,a,b\n2,,\n", [], "class, label"),
        ("x,label\n1.5,a\ninf,\n", [], "Row 2, column 'x': 'inf' is infinite"),
        ("x,label\n1,a\n1,\n", [], "x (constant)"),
        ("x,label\n1.5,a\n2,\n", ["--method", "paper", "--device", "cuda"], "only on the CPU"),
        ("x,label\n1.5,a\n2,\n", ["-o", "out.doc"], "Cannot tell how to write"),
        ("x,label\n1.5,a\n2,\n", ["-o", "nowhere/out.csv"], "Cannot write nowhere/out.csv"),
        ("x,label\n1.5,a\n2,\n", ["-o", "./in.csv"], "would change the input"),
        ("x,label\n1.5,a\n2,\n", ["--report", "in.csv"], "would change the input"),
        ("x,label\n1.5,a\n2,\n", ["-o", "a.csv", "--report", "a.csv"], "Two results"),
    ],
)
def test_a_refusal_names_its_cause(cli, text, flags, cause):
    Path("in.csv").write_text(text)
    assert cause in cli.refusal("label", "in.csv", *flags)
    assert Path("in.csv").read_text() == text


def test_a_missing_file_is_named(cli):
    assert "gone.csv: No such file" in cli.refusal("label", "gone.csv")


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_the_input_is_safe_under_another_name(cli, blobs, link):
    blobs().write_csv("in.csv")
    link(Path("alias.csv"), "in.csv")
    assert "would change the input" in cli.refusal("label", "in.csv", "-o", "alias.csv")


def test_limits_are_refused(cli):
    Path("wide.csv").write_text(",".join(f"c{at}" for at in range(10_001)) + "\n")
    assert "limit is 10,000" in cli.refusal("label", "wide.csv")
    Path("many.csv").write_text("x,label\n" + "".join(f"0.{at},c{at}\n" for at in range(1_001)))
    assert "more than 1,000 classes" in cli.refusal("label", "many.csv")


def test_evaluate_takes_minus_one_for_a_class(cli, blobs, monkeypatch):
    monkeypatch.setattr("peakspread.job.evaluation.DRAWS", 1)
    blobs().with_columns(label=pl.Series([-1, 1] * 30)).write_csv("in.csv")
    status, out, _ = cli.run("evaluate", "in.csv", "--plot", "curves.png")
    assert status == 0
    assert b"60 rows in 2 classes" in out
    assert Path("curves.png").read_bytes().startswith(b"\x89PNG")
    assert cli.summary("evaluate", "in.csv", "-o", "curves.svg")["curves"]["peakspread, random"][-1] == 1


@pytest.mark.parametrize("marker", [None, -1])
def test_evaluate_scores_only_the_labeled_rows(cli, marker, monkeypatch):
    monkeypatch.setattr("peakspread.job.evaluation.DRAWS", 1)
    group = np.arange(200) % 2
    labels = [*group[:40].tolist(), *[marker] * 160]
    pl.DataFrame({"x": 10 * group + np.random.default_rng(0).random(200), "label": labels}).write_csv(
        "in.csv"
    )
    summary = cli.summary("evaluate", "in.csv", "-o", "curves.svg")
    assert summary["label_counts"][-1] == 30
    assert summary["curves"]["forest, random"][-1] == summary["curves"]["peakspread, random"][-1] == 1
    assert "peakspread, suggested" not in summary["curves"]
