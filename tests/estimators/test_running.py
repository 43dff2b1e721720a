"""Threads, forks, interruption and numba's cache."""

import multiprocessing
import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from joblib import Parallel, delayed
from sklearn.datasets import make_blobs
from threadpoolctl import threadpool_info

import peakspread
from peakspread import PeakSpreading
from peakspread.machine import Machine
from peakspread.numerics.threads import map_blocks
from tests.labelings import few_labels

X, TRUTH = make_blobs(5000, 10, centers=3, cluster_std=6, random_state=0)
Y = few_labels(TRUTH, 3)


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_two_python_threads_get_the_same_result_and_leave_blas_as_it_was():
    before, alone = blas_threads(), PeakSpreading().fit(X, Y).confidence_
    with ThreadPoolExecutor(2) as pool:
        models = list(pool.map(lambda _: PeakSpreading().fit(X, Y), range(6)))
    assert all((model.confidence_ == alone).all() for model in models)
    assert blas_threads() == before


def test_any_thread_can_hold_blas_to_one_after_another_has():
    def inside():
        with Machine(n_jobs=1).running():
            return blas_threads()

    before = blas_threads()
    with ThreadPoolExecutor(1) as pool:
        assert inside() == pool.submit(inside).result() == inside()
    assert blas_threads() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_fit():
    expected = PeakSpreading().fit(X, Y).confidence_
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(int((PeakSpreading().fit(X, Y).confidence_ != expected).any()))
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_joblib_workers_can_fit():
    expected = PeakSpreading().fit(X, Y).confidence_
    for model in Parallel(2)(delayed(PeakSpreading().fit)(X, Y) for _ in range(2)):
        assert (model.confidence_ == expected).all()


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_n_jobs_sets_the_threads_and_blas_adds_none(n_jobs):
    everyone = threading.Barrier(n_jobs, timeout=30)

    def work(_):
        everyone.wait()
        return threading.get_ident()

    with Machine(n_jobs=n_jobs).running():
        assert len(set(map_blocks(work, 12, 1))) == n_jobs
        assert min(blas_threads()) == 1


def test_an_interrupt_drops_the_blocks_that_have_not_started():
    started = []

    def work(block):
        started.append(block)
        if block.start == 0:
            raise KeyboardInterrupt
        threading.Event().wait(0.01)

    with Machine(n_jobs=2).running(), pytest.raises(KeyboardInterrupt):
        map_blocks(work, 1000, 1)
    assert len(started) < 500


def test_kernels_compile_with_a_notice_where_no_cache_can_be_written(tmp_path):
    # Files in place of the cache folders stop even the superuser from writing there.
    copy = tmp_path / "peakspread"
    shutil.copytree(Path(peakspread.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "numerics" / "__pycache__").touch()
    (tmp_path / "home").touch()
    program = (
        "import numpy, peakspread.machine, peakspread.numerics.duplicates as d;"
        "print(d.distinct_rows(numpy.ones((3, 2))).counts, d._group_by_bits.stats.cache_path)"
    )
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "XDG"))}
    done = subprocess.run(
        [sys.executable, "-c", program],
        env={**environment, "HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.stdout.strip() == "[3] None"
    assert done.stderr.count("compiling") == 1
