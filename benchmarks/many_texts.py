"""Label half a million distinct short texts from file to file, beside sentence-transformers.

python -m benchmarks.many_texts [SET ...] [--rows N] [--peer-rows N] [--real FOLDER]

No public set here is that large, so each text joins the first half of one real text to the second half of
another of the same class. Their words therefore recur more than those of real texts would. Both programs
start with no vector cached. The peer's time is in proportion to the rows, so it labels only the first
--peer-rows, and its time beyond start-up is scaled to the whole table.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import markdown_table
from benchmarks.texts import SCRIPT

LABELS_A_CLASS = 5
WARM_UP_ROWS = 1000


def spliced_texts(source, n_rows):
    """A shuffled table of distinct texts with their true `label`."""
    rng = np.random.default_rng(0)
    words = source["text"].str.split()
    heads = np.array([" ".join(some[: (len(some) + 1) // 2]) for some in words], object)
    tails = np.array([" ".join(some[(len(some) + 1) // 2 :]) for some in words], object)
    parts = []
    for label, rows in source.groupby("label").indices.items():
        first, second = rng.choice(rows, (2, 6 * n_rows * len(rows) // len(source)))
        parts.append(pd.DataFrame({"text": heads[first] + " " + tails[second], "label": label}))
    return pd.concat(parts).drop_duplicates("text").sample(frac=1, random_state=0)[:n_rows]


def run(arguments, folder):
    """Return a whole process's seconds, and its peak memory in gigabytes."""
    environment = os.environ | {"PEAKSPREAD_CACHE": tempfile.mkdtemp(dir=folder)}
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("The program failed.")
    return time.perf_counter() - start, usage.ru_maxrss / 2**20


def measure(command, table, is_given, folder):
    """Return the seconds, the gigabytes, and the accuracy on the rows without a label."""
    given = Path(folder, "given.csv")
    output = Path(tempfile.mkdtemp(dir=folder), "output.csv")
    is_given = is_given[: len(table)]
    table.assign(label=table["label"].where(is_given)).to_csv(given, index=False)
    seconds, gigabytes = run(command(given, output), folder)
    is_right = pd.read_csv(output)["predicted_label"].to_numpy() == table["label"].to_numpy()
    return seconds, gigabytes, 100 * is_right[~is_given].mean()


def ours(given, output):
    return ["-m", "peakspread", "label", given, "-o", output]


def peer(given, output):
    return ["-c", SCRIPT, given, output]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sets", nargs="*", default=["stackoverflow", "trec"])
    parser.add_argument("--real", type=Path, default=Path("../shared/real"), metavar="FOLDER")
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--peer-rows", type=int, default=25_000, help="0 leaves the peer out")
    options = parser.parse_args()
    lines = []
    for name in options.sets:
        table = spliced_texts(pd.read_csv(options.real / "texts" / f"{name}.csv.gz"), options.rows)
        is_given = (table.groupby("label").cumcount() < LABELS_A_CLASS).to_numpy()
        title = f"{name}, {len(table):,} texts"
        with tempfile.TemporaryDirectory() as folder:
            measure(ours, table[:WARM_UP_ROWS], is_given, folder)
            seconds, gigabytes, accuracy = measure(ours, table, is_given, folder)
            lines.append([title, "peakspread", f"{seconds:.0f}", f"{gigabytes:.1f}", f"{accuracy:.1f}%"])
            if options.peer_rows:
                start_up = measure(peer, table[:WARM_UP_ROWS], is_given, folder)[0]
                seconds, _, accuracy = measure(peer, table[: options.peer_rows], is_given, folder)
                a_row = (seconds - start_up) / (options.peer_rows - WARM_UP_ROWS)
                seconds = start_up + a_row * (len(table) - WARM_UP_ROWS)
                lines.append([title, "sentence-transformers", f"{seconds:.0f}", "", f"{accuracy:.1f}%"])
    print(markdown_table(["Table", "Program", "Seconds", "GB", "Accuracy"], lines))


if __name__ == "__main__":
    main()
