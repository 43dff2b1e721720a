"""A real cluster of worker processes on loopback gives the labels of a single process."""

import os
import signal

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from peakspread import PeakSpreading

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")

X, TRUTH = make_blobs(4000, n_features=6, centers=4, cluster_std=3, random_state=0)
Y = np.where(np.arange(len(X)) % 97 == 0, TRUTH, -1)


@pytest.fixture
def deadline():
    """Dask waits forever for workers that are all gone. The alarm repeats, to end the teardown too."""
    before = signal.signal(signal.SIGALRM, lambda *_: pytest.fail("The cluster did not answer in time."))
    signal.setitimer(signal.ITIMER_REAL, 150, 10)
    yield
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


@pytest.fixture
def client(tmp_path, deadline):
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_labels_match_even_if_a_worker_is_killed(client, tmp_path, monkeypatch):
    monkeypatch.setattr("peakspread.stages.sampling.POOL_SIZE", 1000)
    armed, builds = tmp_path / "armed", tmp_path / "builds"

    def read(block, block_id=None):
        if block_id[0] == 10 and armed.exists():
            armed.unlink()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    def watch_index_builds():
        from peakspread.model import classifier
        from peakspread.numerics import threads
        from peakspread.structure import landmark_index

        def fast_index(*arguments, build=landmark_index.fast_index):
            with builds.open("a") as log:
                print(os.getpid(), file=log)
            return build(*arguments)

        def label(*arguments, label=classifier.Classifier.label):
            assert threads._settings.get().n_threads == 1
            return label(*arguments)

        landmark_index.fast_index, classifier.Classifier.label = fast_index, label

    expected = PeakSpreading().fit(X, Y).transduction_
    table = da.from_array(X, chunks=(200, 6)).map_blocks(read, meta=X[:0])
    model = PeakSpreading(n_jobs=2).fit(table, da.from_array(Y, chunks=900))

    client.run(watch_index_builds)
    np.testing.assert_array_equal(model.transduction_.compute(), expected)
    builders = builds.read_text().split()
    assert len(builders) == len(set(builders)) > 0

    armed.touch()
    np.testing.assert_array_equal(model.transduction_.compute(), expected)
    assert not armed.exists()
