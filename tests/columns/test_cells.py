"""What numbers the cells become."""

import io
import json
import pickle
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread import PeakSpreading
from peakspread.columns.encoder import Encoder
from peakspread.columns.kinds import CategoryColumn, DateColumn, NumberColumn, TextColumn
from peakspread.columns.kinds.category import MAX_SPELLINGS
from peakspread.columns.spellings import factorized
from peakspread.errors import InputError
from peakspread.machine import Machine
from peakspread.model_file.encoder import pack_encoder, unpack_encoder
from peakspread.model_file.released.format_1_columns import Format1Category, Format1Number
from peakspread.sources.frames import as_polars

NAN = np.nan
DAY = (date(2024, 2, 1) - date(1970, 1, 1)).days
VECTORS = np.random.default_rng(0).normal(size=(30, 20)).round(4)
SECOND = 1 / 86_400


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1", " 2.5 ", "1e3", "−4", "+5", "６"], [1, 2.5, 1000, -4, 5, 6]),
        (["1.5", "2", "3", "NA", "?", "#DIV/0!", "", "<NA>", "\\N", None], [1.5, 2, 3, *[NAN] * 7]),
        (["1,5", "1,234", "1.234", "1.234,5", "1\xa0234,5"], [1.5, 1.234, 1234, 1234.5, 1234.5]),
        (["1.5", "1,234", "1.234", "1,234,567.5"], [1.5, 1234, 1.234, 1234567.5]),
        (["$1,200.50", "(3.5)", "4.5-"], [1200.5, -3.5, -4.5]),
        (["R$ 1.200,50", "R$ 3"], [1200.5, 3]),
        (["EUR 8.38", "EUR 1,200.50", "EUR -3"], [8.38, 1200.5, -3]),
        (["kr. 8,38", "kr. 1.200"], [8.38, 1200]),
        (["12,34,567.5", "1,00,000"], [1234567.5, 100000]),
        (["2024-02", "02/2024", "Feb 2024", "2024-02-02/2024-02-08"], [DAY] * 3 + [DAY + 1]),
        (["2024Q1", "Q2 2024"], [DAY - 31, DAY + 60]),
        (["1.5 kg", "2 kg", "30kg"], [1.5, 2, 30]),
        (["1,5 m²", "2,125 m²"], [1.5, 2.125]),
        (["12%", "12.5 %", "%50", "25％", "(5%)", "0", "<1%"], [0.12, 0.125, 0.5, 0.25, -0.05, 0, 0.01]),
        (["12,5%", "7,25 %"], [0.125, 0.0725]),
        (["0.12", "0.5", "0.25", "<1%"], [0.12, 0.5, 0.25, 0.01]),
        (["<0.5", ">= 100", "≤3", "< -2", "65+", *"12467", "8.5"], [0.5, 100, 3, -2, 65, 1, 2, 4, 6, 7, 8.5]),
        (["<0,5 mg/L"] * 5 + ["1,25 mg/L", "2 mg/L"], [0.5] * 5 + [1.25, 2]),
        (["2024-02-01", "2024-02-01T12:00:00Z", "2024-02-01 12:00+06:00"], [DAY, DAY + 0.5, DAY + 0.25]),
        (["2024-02-01", "13-02-24", "NA"], [DAY, DAY + 12, NAN]),
        (["01/02/2024", "13/02/24", "1.2.2024 06:00"], [DAY, DAY + 12, DAY + 0.25]),
        (["2/1/2024", "2/13/2024 6:00 PM"], [DAY, DAY + 12.75]),
        (["1 Feb 2024", "February 2, 2024", "03-Feb-24"], [DAY, DAY + 1, DAY + 2]),
        (["2024/02/01", "2024.2.2", "2024年2月3日 06:00"], [DAY, DAY + 1, DAY + 2.25]),
        (["Thu, 01 Feb 2024 06:00:00 GMT", "Feb 2 2024"], [DAY + 0.25, DAY + 1]),
        ([date(2024, 2, 1), date(2024, 2, 3), None], [DAY, DAY + 2, NAN]),
        (["9:30", "18:00:36", "24:00"], [34_200 * SECOND, 64_836 * SECOND, 1]),
        (["32:06", "9:30", "1:02:10", "-0:30", "NA"], np.array([1926, 570, 3730, -30, NAN]) * SECOND),
        (["1:23.5", "1:24", "0:59,25"], np.array([83.5, 84, 59.25]) * SECOND),
        (["36:00:00", "12:00", "120:00:00"], [1.5, 0.5, 5]),
        (["2 days 12:00:00", "1 day, 6:00:00", "-1 days +18:00:00"], [2.5, 1.25, -0.25]),
        (["1h 30m", "45 min", "2d", "PT1M30S"], np.array([5400, 2700, 172_800, 90]) * SECOND),
        ([timedelta(hours=12), timedelta(days=2)], [0.5, 2]),
        (pl.Series(["12%", "50%", None], dtype=pl.Categorical), [0.12, 0.5, NAN]),
    ],
)
def test_cells_become_numbers(read, cells, numbers):
    np.testing.assert_allclose(read({"a": cells}).features().numbers[:, 0], numbers, rtol=1e-14)


@pytest.mark.parametrize(
    ("cells", "cause", "option"),
    [
        (["12", "1,234"], "Row 2.*'1,234'.*without commas", "decimal comma"),
        (["01/02/2024", "03/02/2024"], "Row 1.*2024-01-31", "date-order dmy"),
        (["12%", "13%", "0.5"], "Row 3.*percent sign", None),
        (["12", "13", "14%"], "Row 1.*percent sign", None),
        (["1.5", "inf"], "Row 2.*infinite", None),
        ([cell for row in range(200) for cell in (f"{row}.5", "ND")], "Row 2.*'ND'", "ignore 'a'"),
        ([[1.0, 2], [3.0, 4], [5.0]], "Row 3.*does not have 2 numbers", "ignore 'a'"),
        ([f"{row}.5" + "*" * (row % 3 == 1) for row in range(60)], r"Row 2.*'1.5\*'", "ignore 'a'"),
        ([*map(json.dumps, VECTORS.tolist()), "[1, 2]"], "Row 31.*does not have 20 numbers", "ignore 'a'"),
        ([np.array2string(vector, threshold=9) for vector in VECTORS], "Row 1.*cut short", None),
    ],
)
def test_a_doubtful_cell_is_named_and_not_guessed(read, cells, cause, option):
    with pytest.raises(InputError, match=cause) as refusal:
        read({"a": cells}).features()
    assert "--" not in str(refusal.value)
    assert next(iter(refusal.value.options), None) == option


def test_what_settles_a_doubtful_cell(read):
    cells = {"a": ["12", "1,234"]}
    assert read(cells, (".", None)).features().numbers[1] == 1234
    assert read(cells, separator=";").features().numbers[1] == 1.234
    assert read(cells | {"b": [0.5, 1.5]}, is_frame=True).features().numbers[1, 0] == 1234
    assert read({"a": ["01/02/2024", "03/02/2024"]}, (None, "dmy")).features().numbers[0] == DAY


@pytest.mark.parametrize(
    "spell",
    [
        lambda vector: json.dumps(vector.tolist()),
        lambda vector: json.dumps(vector.tolist(), separators=(",", ":")),
        lambda vector: json.dumps([vector.tolist()]),
        str,
        repr,
        lambda vector: repr(vector.astype(np.float32)),
        lambda vector: str(list(vector)),
        lambda vector: str(tuple(vector.tolist())),
        lambda vector: "{" + ",".join(map(str, vector)) + "}",
        lambda vector: " ".join(f"{value:e}" for value in vector),
        lambda vector: ",".join(map(str, vector)),
        lambda vector: "[" + "; ".join(map(str, vector)).replace(".", ",") + "]",
    ],
)
def test_vectors_saved_as_text(read, spell):
    reading = read({"v": [*map(spell, VECTORS), None, "NA"], "x": np.arange(32) / 7}, separator=",")
    np.testing.assert_allclose(reading.features().embeddings[0], [*VECTORS, *np.full((2, 20), NAN)])
    assert reading.encoder.notation.decimal is None  # their commas say nothing of the table's
    np.testing.assert_array_equal(reading.features({"v": VECTORS, "x": VECTORS[:, 0]}).embeddings[0], VECTORS)


def test_a_list_column_is_an_embedding_and_float32_stays(read):
    (vectors,) = read({"a": [[1.0, 2], None, [3.0, 4]]}).features().embeddings
    np.testing.assert_array_equal(vectors, [[1, 2], [NAN, NAN], [3, 4]])
    narrow = VECTORS.astype(np.float32)
    features = read({"v": narrow, "x": narrow[:, 0], "y": narrow[:, 1]}).features()
    assert features.numbers.dtype == features.embeddings[0].dtype == np.float32
    assert features.numbers.flags.c_contiguous


def test_categories_ignore_spelling_and_know_empty_from_unseen(read):
    reading = read({"a": ["Red", " red", "blue", "BLUE", None, "NA"]})
    assert reading.features().categories[:, 0].tolist() == [2, 2, 1, 1, 0, 0]
    assert reading.features({"a": ["green", "red.", None]}).categories[:, 0].tolist() == [-1, 2, 0]
    assert reading.features({"a": [None]}).categories[:, 0].tolist() == [0]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(st.none() | st.sampled_from(["true", "false", "", "é"]), max_size=12),
    st.sampled_from([pl.String, pl.Categorical, pl.Enum(["unused", "é", "true", "false", ""])]),
)
def test_factorizing_loses_no_cell(cells, dtype):
    spellings, positions = factorized(pl.Series(cells, dtype=dtype))
    assert spellings.gather(positions).to_list() == cells
    assert spellings.is_unique().all()


def test_a_level_is_one_that_a_cell_holds(read):
    cells = pl.Series(["b", "c", None] * 4, dtype=pl.Enum(["secret", "b", "c"]))
    assert read({"a": cells}).encoder.columns[0].levels == ["", "b", "c"]


def test_remembered_codes_are_right_bounded_and_picklable():
    column = CategoryColumn("a", ["", "blue", "red"])
    for batch in range(4):
        unseen = [f"new {batch} {number}" for number in range(MAX_SPELLINGS // 2)]
        for _ in range(2):
            assert column.encode(pl.Series(["RED", None, "blue ", "NA"])).tolist() == [2, 0, 1, 0]
            assert column.encode(pl.Series([*unseen, "red"])).tolist() == [-1] * len(unseen) + [2]
        column = pickle.loads(pickle.dumps(column))
    assert 0 < len(column._remembered_codes) <= MAX_SPELLINGS


@pytest.mark.parametrize(
    "words",
    [["Red", "blue", None, NAN, "NA"], ["1", "2.5", "NA"], ["12%", "7%"], ["a", 3, 2.5], [True, None]],
)
def test_a_long_frame_of_recurring_objects_is_read_as_a_short_one(read, words):
    objects = np.array(words, object)[np.arange(30_000) % len(words)]
    frames = [as_polars(pd.DataFrame({"a": pd.Series(objects[:n], dtype=object)})) for n in (30_000, 60)]
    long, short = map(read, frames)
    assert long.encoder.columns == short.encoder.columns
    np.testing.assert_array_equal(long.features().dense()[:60], short.features().dense())
    assert pl.concat([*frames, frames[0]], how="vertical_relaxed").height == 60_060


@pytest.mark.parametrize(
    ("column", "fields"),
    [
        (NumberColumn("a", "kg"), {"unit": "kg"}),
        (DateColumn("a", True), {"counts_minutes": True}),
        (CategoryColumn("a", ["", "b"]), {"levels": ["", "b"]}),
        (TextColumn("a", "tiny"), {"model": "tiny"}),
    ],
)
def test_a_column_is_saved_under_fixed_keys(column, fields):
    saved = json.loads(json.dumps(pack_encoder(Encoder([column]))))
    assert saved["columns"] == [{"kind": column.kind, "fields": {"name": "a"} | fields}]
    assert unpack_encoder(saved).columns == [column]


def test_a_format_1_model_reads_cells_as_it_was_fitted():
    columns = [Format1Number("p"), Format1Category("c", ["", "eu", "na"])]
    cells = pl.DataFrame({"p": ["12%", "13", "14%"], "c": ["NA", "EU", None]})
    features = Encoder(columns).encode(cells, np.arange(3), Machine())
    assert features.numbers[:, 0].tolist() == [12, 13, 14]
    assert features.categories[:, 0].tolist() == [2, 1, 0]


@pytest.fixture
def csv_text():
    rng = np.random.default_rng(0)
    columns = {
        "x": rng.normal(size=200).round(3),
        "count": rng.choice(["1", "2", "30", "", "NA"], 200),
        "flag": rng.choice(["True", "False"], 200),
        "maybe": rng.choice(["TRUE", "FALSE", ""], 200),
        "region": rng.choice(["EU", "Asia", "NA", "None", "null", "?", ""], 200),
        "store_id": rng.choice(["7", "12", ""], 200),
        "day": rng.choice(["2024-01-31", "2024-02-15", "2023-12-01", ""], 200),
        "share": [f"{value}%" for value in rng.integers(0, 99, 200)],
        "sold": [f"{value:,}" for value in rng.integers(500, 9_000, 200)],
        "key": rng.integers(2 * 10**9, 10**10, 200),
    }
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"parse_dates": ["day"]},
        {"dtype_backend": "numpy_nullable"},
        {"dtype_backend": "pyarrow"},
        {"dtype": dict.fromkeys(["region", "flag", "day", "share"], "category")},
    ],
)
def test_a_file_and_its_frame_give_the_same_features(read, csv_text, options):
    file = read(pl.read_csv(csv_text.encode(), infer_schema=False), separator=",")
    frame = read(as_polars(pd.read_csv(io.StringIO(csv_text), **options)), is_frame=True)
    assert (frame.encoder.columns, frame.left_out) == (file.encoder.columns, {"key": "identifier"})
    np.testing.assert_array_equal(frame.features().dense(), file.features().dense())


def test_a_file_and_its_frame_get_the_same_labels(cli, csv_text):
    Path("in.csv").write_text(csv_text)
    y = ["a", "b", "c"] * 5 + [None] * 185
    pl.DataFrame({"row": range(1, 16), "label": y[:15]}).write_csv("labels.csv")
    labels = cli.table("label", "in.csv", "--labels", "labels.csv")["predicted_label"]
    assert labels.to_list() == PeakSpreading().fit(pd.read_csv("in.csv"), y).transduction_.tolist()
