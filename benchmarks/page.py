"""Measure the labeling page: its speed in Chromium, and the answers that a simulated user needs.

python -m benchmarks.page [keys] [open] [user --texts banking77.csv]

`user` takes a CSV file with the columns text and label, and needs the text extra.
"""

import argparse
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
import polars as pl
from playwright.sync_api import sync_playwright
from sklearn.linear_model import LogisticRegression

from benchmarks import generated
from benchmarks.measure import markdown_table
from peakspread.embedding import embed_texts

TARGET = 0.9
ANSWERS_A_REFIT = 4  # the simulated user is faster than the model, and answers from the page's queue
CHECK_EVERY = 20  # answers
PRESSES = 30

# Note, for each key, when the next row has been painted and when the model has caught up.
STOPWATCH = """
window.laps = [];
const [stage, top] = [document.querySelector(".stage"), document.getElementById("top")];
addEventListener("keydown", (event) => laps.push({ start: event.timeStamp, row: stage.dataset.row }), true);
new MutationObserver(() => {
  for (const lap of laps) {
    if (!lap.drawn && ![lap.row, ""].includes(stage.dataset.row)) {
      lap.drawn = true;
      requestAnimationFrame(() => setTimeout(() => (lap.shown = performance.now() - lap.start)));
    }
    if (top.dataset.behind === "false") lap.caught ??= performance.now() - lap.start;
  }
}).observe(document.body, { subtree: true, attributeFilter: ["data-row", "data-behind"] });
"""


@contextmanager
def served(path, *options):
    command = [sys.executable, "-m", "peakspread", "serve", path, "--no-browser", "--port", "0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield server, server.stdout.readline().strip()
        finally:
            server.terminate()


@contextmanager
def chromium_tab():
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(bypass_csp=True)
        tab.set_default_timeout(120_000)
        yield tab


def write_generated(path, X, truth, n_labels):
    cells = pl.DataFrame({"vector": X}) if X.shape[1] > 100 else pl.DataFrame(X)
    rows = np.random.default_rng(0).choice(len(X), n_labels, replace=False)
    cells = cells.with_columns(label=pl.Series([None] * len(X), dtype=pl.Int64).scatter(rows, truth[rows]))
    (cells.write_csv if path.suffix == ".csv" else cells.write_parquet)(path)
    return path


def press_keys(tab, pause):
    """Answer with a pause after each key or, if that is None, once the model has caught up."""
    tab.evaluate("laps.length = 0")
    for press in range(PRESSES):
        tab.keyboard.press("1" if tab.locator("#choice-1").count() else "ArrowRight")
        if pause is None or press == PRESSES - 1:
            tab.wait_for_function("laps.at(-1).caught && laps.at(-1).shown")
        time.sleep(pause or 0.3)
    return tab.evaluate("laps")


def keys(folder):
    def spread(laps, part):
        return "{:.0f} ms, {:.0f} ms".format(*np.quantile([lap[part] for lap in laps], [0.5, 0.95]))

    tables = {
        "15 numbers, 10 classes": generated.table(100_000, 10),
        "embeddings of 384, 100 classes": generated.embeddings(100_000),
    }
    lines = []
    for at, (name, (X, truth)) in enumerate(tables.items()):
        path = write_generated(folder / f"keys-{at}.parquet", X, truth, 500)
        with served(path) as (_, address), chromium_tab() as tab:
            tab.goto(address)
            tab.wait_for_selector(".shown")
            tab.evaluate(STOPWATCH)
            calm, fast = press_keys(tab, None), press_keys(tab, 0.15)
        lines.append([name, spread(calm, "shown"), spread(fast, "shown"), spread(calm, "caught")])
    print("100,000 rows and 500 labels: median, 95th percentile\n")
    print(markdown_table(["Table", "Next row", "The same while refitting", "Model caught up"], lines))


def opening(folder):
    lines = []
    for name in ("million.csv", "million.parquet"):
        path = write_generated(folder / name, *generated.table(1_000_000, 10), 500)
        with chromium_tab() as tab:
            start = time.perf_counter()
            with served(path) as (server, address):
                tab.goto(address)
                tab.wait_for_selector(".shown")
                seconds = time.perf_counter() - start
                status = Path(f"/proc/{server.pid}/status").read_text()  # so this part needs Linux
        megabytes = int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
        lines.append(
            [f"{name}, {os.path.getsize(path) / 1e6:.0f} MB", f"{seconds:.1f} s", f"{megabytes:.0f} MB"]
        )
    print(markdown_table(["A million rows of 15 numbers", "Command to first row", "Peak memory"], lines))


def settled(client):
    while (state := client.get("state").json())["phase"] != "ready" or state["behind"]:
        time.sleep(0.03)
    return state


def simulate_user(client, truth):
    """Start with no labels and no class names. Return the answers given, and the page's estimate then."""
    answers = 0
    while (state := settled(client))["queue"]:
        if answers and answers % CHECK_EVERY == 0:
            client.post("downloads/table").raise_for_status()
            result = pl.read_csv(io.BytesIO(client.get("downloads/table").content), infer_schema=False)
            right = (result[:, -3] == truth).filter(result[:, -1] != "given")
            if right.mean() >= TARGET:
                break
        for card in state["queue"][:ANSWERS_A_REFIT]:
            step = {
                "action": "label",
                "label": truth[card["row"]],
                "rows": [card["row"]],
                "asked": card["asked"],
            }
            client.post(
                "steps", json={**step, "id": str(uuid.uuid4()), "table": state["table"]}
            ).raise_for_status()
            answers += 1
    return answers, client.get("progress").json()["accuracy"]


def random_labels_needed(vectors, truth, seed):
    """By bisection to the nearest hundred, with the weak regularization that unit vectors need."""
    order = np.random.default_rng(seed).permutation(len(truth))
    low, high = 0, len(truth) * 2 // 3 // 100
    while high - low > 1:
        middle = (low + high) // 2
        given, rest = np.split(order, [100 * middle])
        model = LogisticRegression(C=30, max_iter=300).fit(vectors[given], truth[given])
        low, high = (low, middle) if model.score(vectors[rest], truth[rest]) >= TARGET else (middle, high)
    return 100 * high


def user(folder, texts):
    table = pl.read_csv(texts, infer_schema=False)
    table.select("text").write_csv(path := folder / "texts.csv")
    with (
        served(path, "--text-column", "text") as (_, address),
        httpx.Client(base_url=f"{address}api/", timeout=600) as client,
    ):
        answers, estimate = simulate_user(client, table["label"])
    vectors = embed_texts(table["text"].to_list()).vectors
    needed = [random_labels_needed(vectors, table["label"].to_numpy(), seed) for seed in range(3)]
    lines = [
        ["The page, random checks included", f"{answers:,}"],
        ["Logistic regression on the same vectors, random labels", f"{np.median(needed):,.0f}"],
    ]
    print(markdown_table([f"To get {TARGET:.0%} of the other rows right", "Answers"], lines))
    print("\nThe page then estimated {estimate:.1%} ({low:.1%} to {high:.1%}).".format(**estimate))
    print(f"Logistic regression's figure is the median of three draws: {needed}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["keys", "open"], help="keys, open or user")
    parser.add_argument("--texts", type=Path)
    options = parser.parse_args()
    parts = {"keys": keys, "open": opening, "user": lambda folder: user(folder, options.texts)}
    if not parts.keys() >= set(options.parts) or ("user" in options.parts and not options.texts):
        parser.error("choose from keys, open and user; user needs --texts")
    with tempfile.TemporaryDirectory() as folder:
        for part in options.parts:
            parts[part](Path(folder))
            print()


if __name__ == "__main__":
    main()
