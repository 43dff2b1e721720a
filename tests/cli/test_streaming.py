"""Tables that come in many batches, runs that fail midway, and clusters."""

import contextlib
import os
import signal
import sys
import threading
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import peakspread
from peakspread.job import Job
from peakspread.job.tally import Tally

N_ROWS = 4_000
pytestmark = pytest.mark.usefixtures("small_batches")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals, pipes and limits")


@pytest.fixture
def table(cli, monkeypatch):
    """Overlapping classes in sorted order, with every label at the end, and far more rows than the pool."""
    monkeypatch.setattr("peakspread.stages.sampling.POOL_SIZE", 500)
    truth = np.append(np.arange(N_ROWS - 15) * 3 // (N_ROWS - 15), [0, 1, 2] * 5)
    X = np.random.default_rng(0).normal(size=(N_ROWS, 3)) + 4 * np.eye(3)[truth]
    table = pl.DataFrame(X).with_columns(label=pl.Series([None] * (N_ROWS - 15) + [0, 1, 2] * 5))
    table.write_csv("in.csv")
    table.write_parquet("in.parquet", row_group_size=900)
    return table


def during_third_batch(monkeypatch, action):
    add, calls = Tally.add, []

    def spy(*arguments):
        calls.append(None)
        if len(calls) == 3:
            action()
        add(*arguments)

    monkeypatch.setattr(Tally, "add", spy)
    return calls


@pytest.mark.parametrize("source", ["in.csv", "in.parquet"])
def test_streaming_gives_the_labels_of_a_fit_in_memory(cli, table, source):
    X = table.drop("label").to_numpy()
    model = peakspread.PeakSpreading().fit(X, table["label"])
    result = cli.table("label", source, "--save-model", "model.npz")
    assert result["predicted_label"].cast(int).to_list() == model.transduction_.tolist()
    assert result[:, :4].cast(float).equals(table.cast(float))
    assert cli.table("predict", "model.npz", source)[:-15].equals(result[:-15])
    table.drop("label").write_csv("bare.csv")
    assert cli.summary("suggest", "bare.csv", "-n", 6)["suggested"] == (peakspread.suggest(X, 6) + 1).tolist()


def test_many_labels_are_thinned_for_fitting_but_all_kept(cli, table, monkeypatch):
    monkeypatch.setattr("peakspread.job.thinning.FITTED_LABELS", 300)
    labels = pl.Series(["common"] * 1_999 + ["rare"] + ["usual"] * 1_900 + [None] * 100)
    table.with_columns(label=labels).write_csv("in.csv")
    learn, fitted = Job._learn, []
    monkeypatch.setattr(
        Job, "_learn", lambda job, given: learn(job, given) or fitted.append(job.examples.targets.classes)
    )
    result = cli.table("label", "in.csv")
    assert len(fitted[0]) < 500
    assert set(fitted[0]) == {0, 1, 2}
    assert result["predicted_label"][:3_900].equals(labels[:3_900])
    assert (result["status"] == "given").sum() == 3_900


def test_the_least_certain_rows_are_found_across_batches(cli, table, monkeypatch):
    tallies = []
    monkeypatch.setattr("peakspread.report.write_report", lambda path, job, tally: tallies.append(tally))
    result = cli.table("label", "in.csv", "--report", "report.html").with_row_index()
    lowest = result.filter(pl.col("status") != "given").sort(pl.col("confidence").cast(float), "index")
    assert [row for _, row, _ in tallies[0].least_certain] == lowest["index"][:20].to_list()
    assert tallies[0].confidence_counts.sum() == N_ROWS - 15


@pytest.mark.parametrize("output", ["-", "out.csv", "out.csv.zst", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize(
    ("line", "cause"), [("1,oops,3,", "Row 3,900, column"), ("1,2,3,,5", "row 3,900 of")]
)
def test_a_late_bad_row_is_named_and_nothing_is_left(cli, table, output, line, cause):
    lines = Path("in.csv").read_text().splitlines()
    lines[3_900] = line
    Path("in.csv").write_text("\n".join(lines))
    assert cause in cli.refusal("label", "in.csv", "-o", output, "--save-model", "model.npz")


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
def test_an_interrupted_run_keeps_the_earlier_result(cli, table, monkeypatch, name, output):
    Path(output).write_text("earlier")
    before, number = set(os.listdir()), getattr(signal, name)
    during_third_batch(monkeypatch, lambda: os.kill(os.getpid(), number))
    status, _, err = cli.run("label", "in.csv", "-o", output)
    assert (status, err.splitlines()[-1]) == (128 + number, "peakspread: Interrupted.")
    assert (set(os.listdir()), Path(output).read_text()) == (before, "earlier")


@posix
@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.jsonl.gz", "out.xlsx"])
def test_a_write_that_runs_out_of_room_leaves_nothing(cli, table, output):
    import resource

    cli.run("label", "in.csv")  # any kernel is compiled and cached before the limit holds
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        message = cli.refusal("label", "in.csv", "-o", output)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "File too large" in message


def test_a_failed_report_takes_the_table_with_it(cli, table, monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("peakspread.report.write_report", fail)
    assert "No space left" in cli.refusal("label", "in.csv", "-o", "out.csv", "--report", "report.html")


@posix
def test_a_pipe_is_written_to_and_not_replaced(cli, table):
    os.mkfifo("pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(Path("pipe").read_bytes()), daemon=True)
    reader.start()
    assert cli.run("label", "in.csv", "-o", "pipe").status == 0
    reader.join()
    assert Path("pipe").is_fifo()
    assert received == [cli.run("label", "in.csv").out]


@pytest.fixture
def folder(table):
    for at, part in enumerate([*table.iter_slices(700), table.clear()]):
        part.write_parquet(f"rows/site={at}/data.parquet", mkdir=True)


def test_a_folder_of_parts_holds_the_rows_of_one_file(cli, folder):
    whole = cli.summary("label", "rows", "-o", "whole.parquet")
    parts = cli.summary("label", "rows", "-o", "parts/")
    assert len(os.listdir("parts")) == 6
    assert pl.read_parquet("parts").equals(pl.read_parquet("whole.parquet"))
    assert parts | {"seconds": 0} == whole | {"seconds": 0}
    assert "not empty" in cli.refusal("label", "rows", "-o", "parts/")
    assert "Only a Parquet table" in cli.refusal("label", "in.csv", "-o", "other/")


@posix
def test_a_cluster_gives_the_same_file_even_if_a_worker_dies(cli, folder, monkeypatch, tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    alone = cli.run("label", "in.csv", "--save-model", "model.npz").out

    def die_while_writing(mark):
        from peakspread.job.tally import Tally

        def add(*arguments, add=Tally.add):
            with contextlib.suppress(FileExistsError):
                mark.touch(exist_ok=False)
                os.kill(os.getpid(), signal.SIGKILL)
            add(*arguments)

        Tally.add = add

    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("workers")),
    ) as cluster:
        flags = ["--scheduler", cluster.scheduler_address]
        calls = during_third_batch(monkeypatch, lambda: os.kill(cluster.workers[0].pid, signal.SIGKILL))
        assert cli.run("label", "in.csv", *flags).out == alone
        assert len(calls) > 10
        assert cluster.scheduler.task_prefixes["apply"].state_counts["memory"] >= len(calls)

        cli.run("label", "rows", "-o", "whole.parquet")
        cluster.wait_for_workers(2)
        with distributed.Client(cluster, set_as_default=False) as client:
            client.run(die_while_writing, Path("died").resolve())
        assert cli.run("label", "rows", "-o", "parts/", *flags).status == 0
        assert (Path("died").exists(), len(os.listdir("parts"))) == (True, 6)
        assert pl.read_parquet("parts").equals(pl.read_parquet("whole.parquet"))

        Path("bad.csv").write_text(Path("in.csv").read_text() + "1,oops,3,\n")
        status, out, err = cli.run("predict", "model.npz", "bad.csv", *flags)
        assert (status, out) == (1, b"")
        assert "Row 4,001, column" in err
