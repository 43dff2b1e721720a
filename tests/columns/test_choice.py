"""Which columns are features."""

import hashlib
import uuid
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from peakspread import PeakSpreading
from peakspread.columns.identifiers import identifier_columns
from peakspread.columns.kinds.category import MAX_LEVELS

N = 300
MEASURED = {"x": np.random.default_rng(1).normal(size=N)}


@pytest.fixture
def mixed(cli, blobs):
    rows = np.arange(60)
    blobs().with_columns(
        n=rows + 1,
        shuffled=np.random.default_rng(0).permutation(60) + 1000,
        customerId=rows**2 + 5000,
        store_id=rows % 3,
        zip=pl.Series([f"{row * 37:05}" for row in rows]),
        key=pl.Series([f"k{row}x" for row in rows]),
        note=pl.Series([f"call number {row} today" for row in rows]),
        same=pl.lit("yes"),
        blank=None,
        paid=rows % 7,
        color=pl.Series(["red", "blue"] * 30),
        day=pl.Series([date(2024, 1, 1 + row % 28) for row in rows]),
    ).write_csv("in.csv")


@pytest.mark.usefixtures("mixed")
def test_the_summary_says_which_columns_are_left_out_and_why(cli):
    summary = cli.summary("label", "in.csv")
    numbers = dict.fromkeys(["x", "y", "paid"], "number")
    assert summary["features"] == numbers | {"store_id": "category", "color": "category", "day": "date"}
    assert summary["left_out"] == {
        **dict.fromkeys(["n", "shuffled"], "row number"),
        **dict.fromkeys(["customerId", "zip", "key", "note"], "identifier"),
        **{"same": "constant", "blank": "empty"},
    }


@pytest.mark.usefixtures("mixed")
def test_options_override_the_choice(cli):
    chosen = cli.summary("label", "in.csv", "--features", "X,n", "key", "--categorical", "paid")["features"]
    assert chosen == {"x": "number", "n": "number", "key": "category", "paid": "category"}
    assert cli.summary("label", "in.csv", "--ignore", "y")["left_out"]["y"] == "ignored"


@pytest.mark.usefixtures("mixed")
def test_a_model_file_holds_nothing_of_columns_left_out(cli):
    cli.table("label", "in.csv", "--ignore", "color", "--save-model", "model.npz")
    with zipfile.ZipFile("model.npz") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"store_id" in content
    assert not [
        word for word in (b"color", b"blue", b"customerId", b"k17x", b"call number") if word in content
    ]


def test_a_format_may_name_its_features(read):
    cells = MEASURED | {"n": np.arange(N), "y": MEASURED["x"] ** 2}
    assert read(cells, default_features=["n"]).verdicts == {
        "n": "number",
        "x": "not chosen",
        "y": "not chosen",
    }
    assert read(cells, default_features=["n"], features=["y"]).encoder.names == ["y"]


IDENTIFIERS = {
    "64 bits": lambda rng: rng.integers(-(2**63), 2**63, N),
    "with gaps": lambda rng: np.where(np.arange(N) % 9, rng.integers(10**11, 10**12, N), np.nan),
    "phones": lambda rng: rng.choice([212, 415, 917], N) * 10**7 + rng.integers(2 * 10**6, 10**7, N),
    "phones with a plus": lambda rng: [
        f"+86{rng.choice([138, 150, 186])}{n}" for n in rng.integers(10**7, 10**8, N)
    ],
    "phones in groups": lambda rng: [f"({a}) {b}-{c}0" for a, b, c in rng.integers(200, 999, (N, 3))],
    "phones with spaces": lambda rng: [f"06 {a} {b} {c} {d}" for a, b, c, d in rng.integers(10, 99, (N, 4))],
    "phones with dots": lambda rng: [f"{a}.{b}.{c}1" for a, b, c in rng.integers(200, 999, (N, 3))],
    "diagnoses": lambda rng: [f"{'V' * int(a % 5 == 0)}{a}.{b}" for a, b in rng.integers(10, 999, (N, 2))],
    "hashes": lambda rng: [hashlib.md5(rng.bytes(8)).hexdigest()[:8] for _ in range(N)],
    "uuids": lambda rng: [str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(N)],
    "addresses": lambda rng: [".".join(map(str, parts)) for parts in rng.integers(1, 255, (N, 4))],
}
MEASUREMENTS = {
    "incomes": lambda rng: rng.lognormal(11, 0.6, N).astype(int),
    "populations": lambda rng: rng.lognormal(15, 2, N).astype(int),
    "house prices": lambda rng: rng.normal(3e6, 4e5, N).astype(int),
    "two sizes": lambda rng: (rng.choice([2e8, 7e8], N) + rng.normal(0, 3e7, N)).astype(int),
    "even salaries": lambda rng: rng.integers(20_000, 200_000, N),
    "prices in cents": lambda rng: rng.choice(np.arange(10_000, 100_000), N, replace=False),
    "bytes": lambda rng: rng.integers(0, 2**31, N),
    "round billions": lambda rng: 1000 * rng.integers(2 * 10**6, 9 * 10**6, N),
    "masses of stars": lambda rng: rng.lognormal(70, 2, N),
    "round amounts": lambda rng: 1000 * rng.integers(1_000, 9_000, N),
    "seconds since 1970": lambda rng: rng.integers(1_600_000_000, 1_700_000_000, N),
    "milliseconds": lambda rng: rng.integers(1_600_000_000_000, 1_700_000_000_000, N),
    "fractions": lambda rng: rng.uniform(1e6, 1e7, N),
}


@pytest.mark.parametrize("name", IDENTIFIERS | MEASUREMENTS)
@pytest.mark.parametrize("as_text", [False, True])
def test_identifiers_are_told_from_measurements_whatever_their_name(read, name, as_text):
    cells = pl.Series((IDENTIFIERS | MEASUREMENTS)[name](np.random.default_rng(0)))
    verdicts = read(MEASURED | {"a": cells.cast(pl.String) if as_text else cells}).verdicts
    assert verdicts["a"] == ("identifier" if name in IDENTIFIERS else "number")


@pytest.mark.parametrize(
    "levels",
    [
        ["<=50K", ">50K"],
        ["<30", ">30", "NO"],
        ["0", "1+", "2+", "3+"],
        ["2", "3", "4", "more"],
        ["<18", "18-35", "36-65", ">65"],
        ["(0, 5]", "(5, 10]"],
        np.random.default_rng(0).integers(2 * 10**9, 10**10, 100).tolist(),
    ],
)
def test_what_only_looks_like_numbers_is_a_category(read, levels):
    (column,) = read({"a": (levels * N)[:N]}).encoder.columns
    assert (column.kind, len(column.levels)) == ("category", len(levels) + 1)


def test_many_levels_are_kept_where_rows_share_them(read):
    towns = [f"t{rank}" for rank in np.random.default_rng(0).zipf(1.2, 40_000)]
    reading = read({"town": towns, "order": [f"o{row // 3}" for row in range(40_000)]})
    assert reading.left_out == {"order": "over 1,000 categories"}
    features = reading.features()
    assert features.n_levels == (MAX_LEVELS + 1,)
    assert set(features.categories[np.array(towns) == "t150", 0]) == {
        reading.encoder.columns[0].levels.index("t150")
    }


@pytest.mark.parametrize("column", [np.arange(40), np.ones(40)])
def test_a_frame_of_bare_numbers_fits_as_its_array_does(column):
    y = ["a", *[None] * 38, "b"]
    model = PeakSpreading().fit(pd.DataFrame({"x": column}), y)
    assert model.transduction_.tolist() == PeakSpreading().fit(column[:, None], y).transduction_.tolist()


def test_a_file_is_not_labeled_from_its_row_numbers(cli, blobs):
    blobs().select("label", n=np.arange(60)).write_parquet("in.parquet")
    assert "n (row number)" in cli.refusal("label", "in.parquet")


def test_lists_of_many_lengths_and_dates_before_year_1_stop_nothing(read):
    days = pl.Series(np.arange(N) - 800_000).cast(pl.Date)
    verdicts = read(MEASURED | {"tags": [[7] * (row % 4) for row in range(N)], "day": days}).verdicts
    assert verdicts == {"x": "number", "day": "date", "tags": "lists of many lengths"}


def test_corrected_results_serve_as_labels_and_not_as_features(cli, blobs):
    blobs().write_csv("in.csv")
    cli.table("label", "in.csv").drop("label").write_csv("out.csv")
    assert list(cli.summary("label", "out.csv", "--label-column", "predicted_label")["features"]) == [
        "x",
        "y",
    ]


RESULTS = {
    "predicted_label": ["a", "b"] * (N // 2),
    "confidence": np.linspace(0.5, 1, N).round(3),
    "status": ["given", "inferred", "inferred"] * (N // 3),
    "runner_up": ["b", "a"] * (N // 2),
    "nearest_labeled_row": np.arange(N) % 7,
}


@pytest.mark.parametrize("ending", ["", "_2", ".1", " (3)", "_y"])
@pytest.mark.parametrize("deleted", [[], ["confidence"], ["status"], ["predicted_label", "runner_up"]])
def test_earlier_results_stay_out_when_deleted_moved_or_renumbered(read, deleted, ending):
    results = {name.title() + ending: cells for name, cells in RESULTS.items() if name not in deleted}
    first, *others = reversed(results.items())
    reading = read(dict([first, *MEASURED.items(), *others]))
    assert reading.left_out == dict.fromkeys(results, "earlier result")


def test_columns_of_the_users_own_that_are_named_like_results_are_features(read):
    own = {"status": ["open", "closed"] * (N // 2), "confidence": np.linspace(0, 1, N)}
    assert read(own | {"runner_up": RESULTS["runner_up"]}).left_out == {}
    ours = {"predicted_label": "predicted_label", "confidence_2": "confidence", "status_2": "status"}
    reading = read({name: RESULTS[result] for name, result in ours.items()} | own)
    assert reading.encoder.names == ["confidence", "status"]
    graded = read({"confidence": np.arange(N) % 5 + 1, "predicted_label": RESULTS["predicted_label"]})
    assert graded.encoder.names == ["confidence"]


@pytest.mark.parametrize(
    ("numbers", "verdict"),
    [
        (np.arange(20), "row number"),
        (np.append(np.arange(1001, 1021), np.arange(2001, 2021)), "row number"),
        (np.random.default_rng(0).choice(5 * N, N, replace=False), "row number"),
        (np.random.default_rng(0).choice(1_000, 30, replace=False), "number"),
        (np.arange(N) // 2, "number"),
    ],
)
def test_row_numbers_never_repeat_and_lie_close_together(read, numbers, verdict):
    assert read({"x": np.sin(np.arange(len(numbers))), "a": numbers}).verdicts["a"] == verdict


def test_the_columns_that_tell_rows_apart():
    rows = range(30)
    cells = {
        "name": [f"pet {row}" for row in rows],
        "row": [str(row) for row in rows],
        "weight": [f"{row}.5 kg" for row in rows],
        "day": [f"2024-01-{row + 1:02}" for row in rows],
        "lap": [f"{row + 20}:05" for row in rows],
        "zip": [f"{row * 37:05}" for row in rows],
        "store_id": [row % 3 for row in rows],
        "CustomerID": [*range(28), None, None],
    }
    assert identifier_columns(pl.DataFrame(cells)) == ["CustomerID", "name", "zip"]
