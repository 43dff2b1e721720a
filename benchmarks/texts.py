"""Label texts and pictures, beside scikit-learn's classifiers on the same vectors.

python -m benchmarks.texts [sets] [new] [banking] [flowers] [speed] [--data FOLDER] [--real FOLDER]

`sets` reads texts/NAME.csv.gz and `flowers` reads flowers.zip from --real; the others read banking77_text.csv
from --data. Each table has a column `label`. `speed` needs the text-torch extra for its peer.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.semi_supervised import LabelSpreading

from benchmarks import card, real_tables
from benchmarks.measure import markdown_table, timed
from peakspread import PeakSpreading
from peakspread.embedding import embed_images, embed_texts

LABELS_A_CLASS = (0, 1, 5, 20)
SCRIPT = """
import sys
import pandas as pd
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
table = pd.read_csv(sys.argv[1])
X = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(table["text"].tolist())
known = table["label"].notna()
table["predicted_label"] = LogisticRegression(C=30).fit(X[known], table["label"][known]).predict(X)
table.to_csv(sys.argv[2], index=False)
"""


def nearest_centroid(X, y):
    return (X @ normalize(np.eye(y.max() + 1)[y[y >= 0]].T @ X[y >= 0]).T).argmax(axis=1)


def logistic_regression(X, y):
    return (
        LogisticRegression(C=30, class_weight="balanced", max_iter=200).fit(X[y >= 0], y[y >= 0]).predict(X)
    )


def label_spreading(X, y):
    return LabelSpreading(kernel="knn", n_neighbors=10, alpha=0.99, max_iter=300).fit(X, y).transduction_


PEERS = {
    "Nearest centroid": nearest_centroid,
    "Logistic regression": logistic_regression,
    "LabelSpreading": label_spreading,
}


def compare(table, vectors, labelings, name_vectors=None, **options):
    """Our mean accuracy and then each peer's. To a peer, each of `name_vectors` is one more labeled row."""
    names, truth = np.unique(table["label"].to_numpy(str), return_inverse=True)
    told = np.empty((0, vectors.shape[1])) if name_vectors is None else name_vectors
    X, model, scores = np.vstack([vectors, told]), None, []
    for y in labelings:
        given = np.where(y >= 0, names.astype(object)[y], None)
        model = (
            model.relabel(given)
            if model
            else PeakSpreading(**options).fit(table.drop(columns="label"), given)
        )
        found = [np.searchsorted(names, model.transduction_.astype(str))]
        found += [peer(X, np.append(y, np.arange(len(told))))[: len(y)] for peer in PEERS.values()]
        scores.append([card.accuracy(codes, truth, y) for codes in found])
    return np.mean(scores, axis=0)


def compare_texts(table, labelings):
    names = np.unique(table["label"].to_numpy(str)).tolist()
    vectors, told = (embed_texts(texts).vectors for texts in (table["text"].tolist(), names))
    return compare(table, vectors, labelings, told, text="text", classes=names)


def codes_of(table):
    return np.unique(table["label"].to_numpy(str), return_inverse=True)[1]


def report(first_column, rows):
    cells = [[name, *(f"{score:.1f}" for score in scores)] for name, scores in rows.items()]
    print(markdown_table([first_column, "peakspread", *PEERS], cells), end="\n\n", flush=True)


def sets(options):
    """Class names, and one label a class plus random ones up to each budget."""
    scores = {}
    for path in sorted((options.real / "texts").glob("*.csv.gz")):
        table, name = pd.read_csv(path), path.name.removesuffix(".csv.gz")
        truth = codes_of(table)
        for each in LABELS_A_CLASS:
            draws = real_tables.draws(truth, each * (truth.max() + 1)) if each else [[]]
            scores[name, each] = compare_texts(table, [card.reveal(truth, rows) for rows in draws])
    if not scores:
        sys.exit(f"There are no texts in {options.real / 'texts'}.")
    report("Set, labels a class", {f"{name}, {each}": line for (name, each), line in scores.items()})
    by_budget = pd.DataFrame(scores).T.groupby(level=1).mean()
    report("Labels a class", dict(by_budget.iterrows()))


def new(options):
    """A quarter of each set, labeled once as a part of the fitted table and once by `predict`."""
    rows = []
    for path in sorted([*options.real.glob("texts/*.csv.gz"), *options.real.glob("strings/*.csv.gz")]):
        table = pd.read_csv(path)
        truth = table.pop("label")
        is_new = np.arange(len(table)) % 4 == 0
        y = truth.where(truth.mask(is_new).groupby(truth.mask(is_new)).cumcount() < 10)
        fitted = PeakSpreading().fit(table, y).transduction_[is_new]
        predicted = PeakSpreading().fit(table[~is_new], y[~is_new]).predict(table[is_new])
        scores = [f"{100 * np.mean(found == truth[is_new]):.1f}" for found in (fitted, predicted)]
        rows.append([path.name.removesuffix(".csv.gz"), *scores])
    print(markdown_table(["Ten labels a class", "Fitted", "New"], rows), end="\n\n")


def banking(options):
    table = pd.read_csv(options.data / "banking77_text.csv")
    report("Set", {"banking77, 5 a class": compare_texts(table, card.draws(codes_of(table), "5/class"))})


def flowers(options):
    with tempfile.TemporaryDirectory() as folder, zipfile.ZipFile(options.real / "flowers.zip") as archive:
        archive.extractall(folder)
        table = pd.read_csv(Path(folder, "flowers.csv"))
        table["file"] = [str(Path(folder, name)) for name in table["file"]]
        truth, rng = codes_of(table), np.random.default_rng(0)
        classes = [np.flatnonzero(truth == code) for code in range(truth.max() + 1)]
        draws = [np.concatenate([rng.choice(rows, 3, replace=False) for rows in classes]) for _ in range(20)]
        vectors = embed_images(table["file"].tolist()).vectors
        scores = compare(table, vectors, [card.reveal(truth, rows) for rows in draws], images="file")
    report("Set", {"flowers, 3 a class": scores})


def speed(options):
    """Whole processes, from file to file. Models are downloaded and kernels compiled; no vector is cached."""
    table = pd.read_csv(options.data / "banking77_text.csv")
    y, rows = next(card.draws(codes_of(table), "5/class")), []
    with tempfile.TemporaryDirectory() as folder:
        given, small, output = (Path(folder, name) for name in ("given.csv", "small.csv", "output.csv"))
        table.assign(label=table["label"].where(y >= 0)).to_csv(given, index=False)
        pd.read_csv(given)[:1000].to_csv(small, index=False)
        commands = {
            "peakspread label": lambda path: ["-m", "peakspread", "label", path, "-o", output],
            "sentence-transformers and logistic regression": lambda path: ["-c", SCRIPT, path, output],
        }

        def run(arguments):
            output.unlink(missing_ok=True)
            environment = os.environ | {"PEAKSPREAD_CACHE": tempfile.mkdtemp(dir=folder)}
            subprocess.run([sys.executable, *arguments], env=environment, check=True, capture_output=True)

        for name, command in commands.items():
            run(command(small))
            seconds = timed(lambda command=command: run(command(given)), repeats=3, budget=20)[1]
            right = card.accuracy(pd.read_csv(output)["predicted_label"], table["label"], y)
            rows.append([name, f"{seconds:.1f}", f"{right:.1f}%"])
    print(markdown_table([f"{len(table):,} texts", "Seconds", "Accuracy"], rows))


def main():
    parts = {part.__name__: part for part in (sets, new, banking, flowers, speed)}
    parser = card.parser_with_data(__doc__)
    parser.add_argument("--real", type=Path, default=Path("../shared/real"), metavar="FOLDER")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {unknown.pop()!r}")
    for name in options.parts or parts:
        parts[name](options)


if __name__ == "__main__":
    main()
