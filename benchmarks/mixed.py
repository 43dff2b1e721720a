"""Race on tables of numbers and categories, beside the script that a user would write.

python -m benchmarks.mixed [--rows 1000000]

The command starts a process, reads a CSV file of 7,000 rows with 200 labels and writes it. In Python a
pandas frame with 1,000 labels goes in and labels come out. Then each dimension of the work grows tenfold.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.measure import in_fresh_process, markdown_table, peak_megabytes, timed
from peakspread import PeakSpreading

SCRIPT = """
import sys
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
table = pd.read_csv(sys.argv[1])
X, known = pd.get_dummies(table.drop(columns="label")), table["label"].notna()
forest = RandomForestClassifier(n_jobs=-1, random_state=0).fit(X[known], table["label"][known])
probabilities = forest.predict_proba(X)
table["predicted_label"], table["confidence"] = forest.classes_[probabilities.argmax(1)], probabilities.max(1)
table.to_csv(sys.argv[2], index=False)
"""
BASE = {"rows": 100_000, "columns": 16, "labels": 2_000, "classes": 20, "levels": 10}


def mixed_table(rows, labels, columns=16, classes=4, levels=8):
    """Half the columns are numbers, some of them skewed, and half are words. Half of each kind is noise."""
    draws = np.random.default_rng(0)
    group = draws.integers(3 * classes, size=rows)  # a class is three groups of rows
    words, table = np.array([f"level {level}" for level in range(levels)], object), {}
    for at in range(columns // 2):
        telling = at % 2 == 0
        values = draws.normal(size=rows) + telling * 1.5 * draws.normal(size=3 * classes)[group]
        table[f"number {at}"] = (np.exp(values) if at % 3 == 0 else 10 * values).round(3)
        typical = draws.integers(levels, size=3 * classes)[group]
        table[f"word {at}"] = words[
            np.where(draws.random(rows) < 0.5 * telling, typical, draws.integers(levels, size=rows))
        ]
    truth = np.array([f"class {code}" for code in range(classes)], object)[group % classes]
    y = np.full(rows, None)
    given = draws.choice(rows, labels, replace=False)
    y[given] = truth[given]
    return pd.DataFrame(table), truth, y


def ours(frame, y):
    return PeakSpreading().fit(frame, y).transduction_


def lightgbm(frame, y):
    from lightgbm import LGBMClassifier

    X, known = frame.astype(dict.fromkeys(frame.select_dtypes(exclude="number"), "category")), pd.notna(y)
    return LGBMClassifier(verbose=-1).fit(X[known], y[known]).predict(X)


def forest(frame, y):
    from sklearn.ensemble import RandomForestClassifier

    X, known = pd.get_dummies(frame), pd.notna(y)
    return RandomForestClassifier(100, n_jobs=-1, random_state=0).fit(X[known], y[known]).predict(X)


def race(entrants, truth, y):
    """`entrants` maps a name to the work that is timed, and to what reads its labels afterward."""
    lines = []
    for name, (work, read) in entrants.items():
        result, seconds = timed(work, 7, budget=12)
        right = np.mean((read(result) == truth)[pd.isna(y)])
        lines.append([name, seconds, right])
    return [[name, f"{s:.2f}", f"{s / lines[0][1]:.2f}", f"{right:.1%}"] for name, s, right in lines]


def through_the_command():
    frame, truth, y = mixed_table(7_000, 200)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.csv"), Path(folder, "out.csv")
        frame.assign(label=y).to_csv(source, index=False)

        def entrant(*words):
            def work():
                output.unlink(missing_ok=True)
                subprocess.run([sys.executable, *words], check=True, capture_output=True)

            work()
            return work, lambda _: pd.read_csv(output)["predicted_label"].to_numpy()

        entrants = {
            "`peakspread label`": entrant("-m", "peakspread", "label", source, "-o", output),
            "pandas and a forest": entrant("-c", SCRIPT, source, output),
        }
        return race(entrants, truth, y)


def in_python(rows):
    frame, truth, y = mixed_table(rows, 1_000)
    entrants = {"`PeakSpreading`": ours, "LightGBM": lightgbm, "100-tree forest": forest}
    for label in entrants.values():
        label(*mixed_table(20_000, 1_000)[::2])  # loads its code
    return race({name: (partial(label, frame, y), np.asarray) for name, label in entrants.items()}, truth, y)


def cost(sizes):
    ours(*mixed_table(3_000, 1_000)[::2])
    frame, _, y = mixed_table(**sizes)
    before = psutil.Process().memory_info().rss / 1e6
    return timed(partial(ours, frame, y), 3)[1], peak_megabytes() - before


def growth():
    seconds, megabytes = in_fresh_process(cost, BASE)
    lines = [["The base", f"{seconds:.2f}", "", f"{megabytes:.0f}", ""]]
    for name, size in BASE.items():
        more, peak = in_fresh_process(cost, BASE | {name: 10 * size})
        lines.append(
            [
                f"{10 * size:,} {name}",
                f"{more:.2f}",
                f"{more / seconds:.1f}",
                f"{peak:.0f}",
                f"{peak / megabytes:.1f}",
            ]
        )
    return markdown_table(["Work", "Seconds", "Growth", "Peak MB above input", "Growth"], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--cases", nargs="+", default=["command", "python", "growth"])
    options = parser.parse_args()
    header = ["Entrant", "Seconds", "Times ours", "Right"]
    cases = {
        "command": lambda: markdown_table(header, through_the_command()),
        "python": lambda: markdown_table(header, in_python(options.rows)),
        "growth": growth,
    }
    for case in options.cases:
        print(cases[case](), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
