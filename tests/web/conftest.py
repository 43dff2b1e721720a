import shutil
import subprocess
import sys
import time
import uuid

import httpx
import numpy as np
import polars as pl
import pytest

ANIMALS = ("cat", "dog", "owl")


class Server:
    """`peakspread serve` in a process of its own, with a client that sends what the page would."""

    def __init__(self, path, *options, port=0):
        self.path, self.options = path, options
        command = [
            sys.executable,
            "-m",
            "peakspread",
            "serve",
            path,
            "--no-browser",
            "--port",
            port,
            *options,
        ]
        self.process = subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True)
        self.address = self.process.stdout.readline().strip()
        self.port = httpx.URL(self.address).port
        self.client = httpx.Client(base_url=f"{self.address}api/", timeout=120, trust_env=False)

    def state(self):
        """Once the model has caught up."""
        while (state := self.client.get("state").json())["phase"] == "loading" or state["behind"]:
            time.sleep(0.02)
        return state

    def step(self, action, **fields):
        known = {"id": str(uuid.uuid4()), "table": self.state()["table"], "asked": "chosen"}
        return self.client.post("steps", json={**known, "action": action, **fields})

    def download(self, kind):
        self.client.post(f"downloads/{kind}").raise_for_status()
        return self.client.get(f"downloads/{kind}").content

    def labels(self):
        """Each labeled row's class."""
        if not self.state()["labeled"]:
            return {}
        labeled = pl.read_csv(self.download("labels")).filter(page_action="label")
        return {row - 1: label for row, label in labeled["row", "label"].rows()}

    def kill(self):
        self.process.kill()
        self.process.communicate()
        self.client.close()


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Start servers on a file in the test's folder, which is written from `cells` if they are passed."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    servers = []

    def start(cells=None, *options, name="animals.csv", port=0):
        if cells is not None:
            (cells.write_csv if name.endswith(".csv") else cells.write_parquet)(tmp_path / name)
        servers.append(Server(tmp_path / name, *options, port=port))
        return servers[-1]

    yield start
    for server in servers:
        if server.process.returncode is None:
            server.kill()


@pytest.fixture
def animals():
    """Make three far-apart classes that take turns, labeled on the first rows."""

    def make(n_labeled=0, n_rows=150):
        kind = np.arange(n_rows) % 3
        X = np.random.default_rng(0).normal(size=(n_rows, 2)) + np.array([[0, 0], [20, 0], [10, 20]])[kind]
        labels = pl.Series(
            [ANIMALS[k] if row < n_labeled else None for row, k in enumerate(kind)], dtype=pl.String
        )
        return pl.DataFrame(X.round(3), ["x", "y"]).with_columns(label=labels)

    return make


@pytest.fixture(scope="module")
def chromium():
    playwright = pytest.importorskip("playwright.sync_api")
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not on PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])


@pytest.fixture
def open_tab(chromium):
    """Open tabs of one browser, 1,024 px wide. A script error or a request to elsewhere fails the test."""
    context, faults, origins = chromium.new_context(viewport={"width": 1024, "height": 720}), [], set()
    context.set_default_timeout(60_000)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on("request", lambda request: origins.add(httpx.URL(request.url).host))

    def open_at(address):
        tab = context.new_page()
        tab.goto(address)
        return tab

    yield open_at
    context.close()
    assert not faults
    assert origins <= {"127.0.0.1", ""}
