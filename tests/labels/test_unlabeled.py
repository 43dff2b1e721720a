"""Which cells are labels."""

from pathlib import Path

import pytest


def write_labels(labels):
    Path("in.csv").write_text("x,Class\n" + "".join(f"{at}.5,{label}\n" for at, label in enumerate(labels)))


@pytest.mark.parametrize(
    ("labels", "flags", "classes", "unlabeled"),
    [
        (
            ["a", "b", "", "NA", "NaN", "null", "?", "?"],
            [],
            "a b",
            {"": 1, "NA": 1, "NaN": 1, "null": 1, "?": 2},
        ),
        (["yes", "Yes ", "yes", "no", ""], [], "no yes", {"": 1}),
        (["none", "Na", ""], [], "Na none", {"": 1}),
        (["1", "1.0", "007", "10", ""], [], "1 007 10", {"": 1}),
        (["0", "1", "-1", "-1", "-1.0"], [], "0 1", {"-1": 2, "-1.0": 1}),
        (["0", "-1", "-1", "-1", ""], [], "-1 0", {"": 1}),
        (["0", "1", "1", "-1"], [], "-1 0 1", {}),
        (["1", "-1", ""], [], "-1 1", {"": 1}),
        (["1", "-1", "-1"], ["--unlabeled", "-1"], "1", {"-1": 2}),
        (["1", "-1", "-1"], ["--unlabeled", ""], "-1 1", {}),
        (["NA", "EU", "TODO", ""], ["--unlabeled", "todo"], "EU NA", {"": 1, "TODO": 1}),
    ],
)
def test_what_counts_as_unlabeled(cli, labels, flags, classes, unlabeled):
    write_labels(labels)
    summary = cli.summary("label", "in.csv", *flags)
    assert [entry["label"] for entry in summary["classes"]] == classes.split()
    assert summary["unlabeled"] == unlabeled


def test_just_minus_one_and_one_is_ambiguous(cli):
    write_labels(["1", "-1", "-1"])
    assert "--unlabeled" in cli.refusal("label", "in.csv")
