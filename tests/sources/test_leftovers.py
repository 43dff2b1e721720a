"""What a killed run or a failing disk leaves behind does not trouble the next run."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from peakspread.atomic import atomic_path

WRITER = """
from peakspread.atomic import atomic_path
with atomic_path("out.csv") as path:
    path.write_text("half")
    print(flush=True)
    input()
"""


def test_a_partial_file_is_removed_once_its_run_is_dead(files):
    def write_another():
        with atomic_path("other.csv") as path:
            path.write_text("whole")
        return sorted(path.read_text() for path in Path().rglob("*.csv"))

    with subprocess.Popen(
        [sys.executable, "-c", WRITER], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as run:
        run.stdout.readline()
        assert write_another() == ["half", "whole"]
        run.kill()
    assert write_another() == ["whole"]
    assert list(Path().iterdir()) == [Path("other.csv")]


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 200)])
def test_a_damaged_kernel_cache_is_rebuilt(files, monkeypatch, suffix, kept):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(Path("cache").resolve()))
    Path("twice.py").write_text(
        "from peakspread.numerics.compiled import kernel\n@kernel\ndef twice(x): return 2 * x"
    )

    def cache_hits():
        spec = importlib.util.spec_from_file_location("twice", Path("twice.py").resolve())
        monkeypatch.setitem(sys.modules, "twice", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        assert module.twice(4) == 8
        return module.twice.stats.cache_hits.total()

    cache_hits()
    [file] = Path("cache").rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:kept])
    assert [cache_hits(), cache_hits()] == [0, 1]
