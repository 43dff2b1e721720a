"""Parquet keeps its types, and a folder of it is one table."""

import json
import uuid
from datetime import datetime
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MOMENT = pa.array([datetime(2024, 1, 1)] * 2, pa.timestamp("us", "+05:30"))
HUGE = pa.array([Decimal("1" * 50 + ".5"), None], pa.decimal256(60, 1))
TYPES = {
    "x": pa.array([0.1, 0.2], pa.float32()),
    "half": pa.array(np.float16([0.5, 1])),
    "small": pa.array([7, None], pa.int16()),
    "unsigned": pa.array([2**64 - 1, 1], pa.uint64()),
    "code": pa.array(["007"] * 2),
    "kind": pa.array(["a", "b"]).dictionary_encode(),
    "price": pa.array([Decimal("1.50")] * 2),
    "huge": HUGE,
    "at": pa.array([datetime(2024, 1, 1)] * 2, pa.timestamp("ns", "Asia/Tokyo")),
    "offset": MOMENT,
    "took": pa.array([5] * 2, pa.duration("s")),
    "hour": pa.array([5] * 2, pa.time32("ms")),
    "month": pa.array(pd.period_range("2000-01", periods=2, freq="M").array),
    "span": pa.array(pd.interval_range(0, 2).array),
    "json": pa.array(['{"a": 1}', None], pa.json_()),
    "uuid": pa.array([uuid.UUID(int=7).bytes, None], pa.uuid()),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.arange(8.0).reshape(2, 2, 2)),
    "tags": pa.array([["a"], None]),
    "place": pa.array([{"city": "Oslo"}] * 2),
    "nested": pa.StructArray.from_arrays([MOMENT, HUGE], ["at", "huge"]),
    "counts": pa.array([[("a", 1)]] * 2, pa.map_(pa.string(), pa.int8())),
    "blob": pa.array([b"\xff"] * 2),
    "picture": pa.array([{"bytes": b"\xff", "path": "a"}, None]),
    "blobs": pa.array([[b"\xff"], []]),
    "nothing": pa.nulls(2),
    "*": pa.array([1] * 2),
}


@pytest.fixture
def typed(files):
    pq.write_table(pa.table(TYPES, metadata={"origin": "test"}), "in.parquet")
    return pq.read_table("in.parquet")


def test_every_type_is_copied(files, typed):
    result = pq.read_table(files.copy("in.parquet", "out.parquet"))
    assert result.drop("new").equals(typed)
    assert result.schema.metadata[b"origin"] == b"test"


def test_a_tensor_is_a_list_of_numbers(files, typed):
    assert files.read("in.parquet")["tensor"].to_list() == [[0, 1, 2, 3], [4, 5, 6, 7]]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_every_type_goes_to_any_format(files, typed, suffix):
    first = files.read(files.copy("in.parquet", f"out.{suffix}")).row(0, named=True)
    assert (first["code"], first["blob"], first["huge"]) == ("007", "ff", "1" * 50 + ".5")
    assert (json.loads(first["blobs"]), str(first["unsigned"])) == (["ff"], str(2**64 - 1))


def test_the_command_takes_every_type(cli, blobs):
    table = pa.concat_tables([pa.table(TYPES)] * 30).append_column("label", blobs()["label"].to_arrow())
    pq.write_table(table, "in.parquet")
    assert cli.run("label", "in.parquet", "-o", "out.parquet", "--report", "report.html").status == 0
    assert pq.read_table("out.parquet")["predicted_label"].to_pylist() == ["cat", "dog"] * 30
    assert cli.run("suggest", "in.parquet", "-o", "next.xlsx").status == 0


def test_a_pandas_index_survives_and_is_no_feature(cli, blobs):
    table = blobs().to_pandas().set_axis(np.arange(60) ** 2)
    table.to_parquet("in.parquet")
    assert list(cli.summary("label", "in.parquet", "-o", "out.parquet")["features"]) == ["x", "y"]
    pd.testing.assert_frame_equal(pd.read_parquet("out.parquet").iloc[:, :3], table)


def test_a_folder_is_read_in_counting_order_with_its_partitions(files, blobs):
    sites = ["007", "a%2Fb", "__HIVE_DEFAULT_PARTITION__"]
    for at, part in enumerate(blobs().iter_slices(5)):
        folder = Path(f"year=1/data/site={sites[at // 11 + (at > 9)]}")
        folder.mkdir(parents=True, exist_ok=True)
        (part if at < 2 else part.drop("label")).write_parquet(folder / f"part.{at}.parquet")
    Path("year=1/data/_SUCCESS").touch()
    result = files.read("year=1/data")
    assert result.columns == ["x", "y", "label", "site"]
    assert result[:50].drop("site").equals(blobs()[:50])
    assert result["site"].to_list() == ["007"] * 50 + [None] * 5 + ["a/b"] * 5
    pl.DataFrame({"x": ["text"]}).write_parquet("year=1/data/other.parquet")
    assert "as one table" in str(files.refusal("year=1/data"))


def test_an_output_within_the_folder_is_refused(cli, blobs):
    Path("data").mkdir()
    blobs().write_parquet("data/part.parquet")
    assert "would change the input" in cli.refusal("label", "data", "-o", "data/out.parquet")


def test_a_folder_that_polars_partitioned(files, blobs):
    table = blobs().with_columns(year=2020 + pl.int_range(60) // 30, day=datetime(2024, 1, 2).date())
    table.write_parquet("data", partition_by=["year", "day"])
    assert files.read("data").equals(table)


def test_a_delta_table_is_read_without_its_replaced_rows(files, blobs):
    deltalake = pytest.importorskip("deltalake")
    table = blobs().with_columns(site=pl.Series(["a b"] * 30 + ["c/d"] * 30))
    deltalake.write_deltalake("data", table[:9].to_arrow(), partition_by="site")
    deltalake.write_deltalake("data", table.to_arrow(), partition_by="site", mode="overwrite")
    assert files.read("data").equals(table)


@pytest.mark.parametrize(
    ("log", "named"), [("_delta_log/0.json", "Delta"), ("metadata/v1.metadata.json", "Iceberg")]
)
def test_a_folder_whose_log_cannot_be_followed_is_refused(files, blobs, log, named):
    Path("data", log).parent.mkdir(parents=True)
    Path("data", log).write_text("{}")
    blobs().write_parquet("data/part.parquet")
    assert named in str(files.refusal("data"))
