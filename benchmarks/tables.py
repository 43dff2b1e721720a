"""Score `PeakSpreading()` on raw real tables beside supervised peers, on the same labels.

python -m benchmarks.tables random   # 20 to 1,000 random labels
python -m benchmarks.tables loop     # 100 labels that each method asks for, 20 at a time
python -m benchmarks.tables many     # 10,000 labels on the largest tables; 100,000 on a generated million

Scores are percent, on the unlabeled rows. The peers run here, unless --recorded reads theirs from peers.csv
in the folder. That file also has CatBoost, and fits only the folder's copies of the tables.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from benchmarks import real_tables
from benchmarks.card import reveal
from benchmarks.measure import markdown_table
from benchmarks.mixed import mixed_table
from peakspread import PeakSpreading, suggest

OURS = "`PeakSpreading()`"
BATCH, LOOP_LABELS, MANY_LABELS, N_LARGEST = 20, 100, 10_000, 5


def lightgbm(n_labels):
    from lightgbm import LGBMClassifier

    few = {"min_child_samples": min(20, max(2, n_labels // 20)), "min_data_in_bin": 1, "max_bin": 63}
    return LGBMClassifier(verbose=-1, **({} if n_labels >= MANY_LABELS else few | {"colsample_bytree": 0.5}))


PEERS = {
    "random forest": lambda n: RandomForestClassifier(
        300 if n < MANY_LABELS else 100, n_jobs=-1, random_state=0
    ),
    "extra trees": lambda _: ExtraTreesClassifier(300, n_jobs=-1, random_state=0),
    "LightGBM": lightgbm,
    "logistic regression": lambda _: LogisticRegression(max_iter=200),
    "SVM": lambda _: SVC(C=3),
}


def encode(frame):
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    others = OneHotEncoder(max_categories=100, sparse_output=False)
    encoder = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=others
    )
    return encoder.fit_transform(frame).astype(np.float32)


def taught(peer, X, truth, rows):
    rows = np.sort(rows)
    return PEERS[peer](len(rows)).fit(X[rows], truth[rows])


def scores(found, truth, rows):
    found, truth = np.delete(found, rows), np.delete(truth, rows)
    return 100 * np.mean(found == truth), 100 * f1_score(truth, found, average="macro")


def given_labels(frame, truth, labelings, peers):
    """Yield the regime, the method and its scores for each of the labelings."""
    X, model = encode(frame) if peers else None, None
    for rows, regime in labelings:
        y = reveal(truth, rows)
        model = PeakSpreading().fit(frame, y) if model is None else model.relabel(y)
        yield regime, OURS, *scores(model.transduction_, truth, rows)
        for peer in peers:
            yield regime, peer, *scores(taught(peer, X, truth, rows).predict(X), truth, rows)


def random_labels(frame, truth, live):
    labelings = [(rows, str(n)) for n in real_tables.budgets(truth) for rows in real_tables.draws(truth, n)]
    return given_labels(frame, truth, labelings, PEERS if live else ())


def many_labels(frame, truth, _):
    n_labels = max(MANY_LABELS, len(truth) // 10)
    rows = np.random.RandomState(0).permutation(len(truth))[:n_labels]
    return given_labels(frame, truth, [(rows, "many")], ("random forest", "LightGBM"))


def chosen_labels(frame, truth, live):
    for seed in range(real_tables.N_DRAWS):
        order = np.random.RandomState(seed).permutation(len(truth))
        shuffled, classes = frame.iloc[order].reset_index(drop=True), truth[order]
        rows = suggest(shuffled, BATCH)
        model = PeakSpreading().fit(shuffled, reveal(classes, rows))
        while len(rows) < LOOP_LABELS:
            rows = np.append(rows, model.suggest(BATCH))
            model.relabel(reveal(classes, rows))
        yield "chosen", OURS, *scores(model.transduction_, classes, rows)
        if live:
            X = encode(shuffled)
            for title, peer, rows in (
                ("forest, 100 by margin", "random forest", by_margin("random forest", X, classes)),
                (
                    "logistic, 100 by margin",
                    "logistic regression",
                    by_margin("logistic regression", X, classes),
                ),
                ("forest, 200 at random", "random forest", np.arange(2 * LOOP_LABELS)),
            ):
                yield "chosen", title, *scores(taught(peer, X, classes, rows).predict(X), classes, rows)


def by_margin(peer, X, truth):
    """Uncertainty sampling: a random first batch, then the rows whose two best classes lie closest."""
    rng, rows = np.random.RandomState(0), np.empty(0, int)
    while len(rows) < LOOP_LABELS:
        margins = rng.rand(len(X))
        if len(set(truth[rows])) > 1:
            best = np.sort(taught(peer, X, truth, rows).predict_proba(X))[:, -2:]
            margins = best[:, 1] - best[:, 0] + 1e-9 * margins
        margins[rows] = np.inf
        rows = np.append(rows, np.argsort(margins)[:BATCH])
    return rows


def summary(results):
    """Yield tables for a frame with a line for each set, regime, peer and draw."""
    means = results.groupby(["set", "regime", "peer"], sort=False)[["accuracy", "macro_f1"]].mean()
    accuracy, f1 = (means[column].unstack().dropna() for column in means)
    best = accuracy.drop(columns=OURS).max(axis=1)
    leads, regimes = accuracy[OURS] - best, list(dict.fromkeys(results["regime"]))
    cells = (accuracy[OURS].map("{:.1f}".format) + leads.map(" ({:+.1f})".format)).unstack()[regimes]
    yield markdown_table(["Set (lead over its best peer)", *regimes], cells.fillna("").itertuples())
    untuned = accuracy.index.get_level_values("set").isin(real_tables.UNTUNED)
    columns = {regime: accuracy.xs(regime, level="regime").mean() for regime in regimes if len(regimes) > 1}
    columns |= {
        "Mean": accuracy.mean(),
        "Tuned on": accuracy[~untuned].mean(),
        "Not tuned on": accuracy[untuned].mean(),
    }
    table = pd.DataFrame(columns | {"Macro F1": f1.mean()}).sort_values("Mean", ascending=False)
    yield markdown_table(["Method", *table], table.map("{:.2f}".format).itertuples())
    yield f"More than 3 points behind the best peer in hindsight: {(leads < -3).sum()} of {len(leads)}."


def main():
    suites = {"random": random_labels, "loop": chosen_labels, "many": many_labels}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", choices=suites)
    parser.add_argument("--recorded", action="store_true")
    real_tables.add_options(parser)
    options = parser.parse_args()
    sets = list(real_tables.load_all(options.tables, options.real))
    if options.suite == "many":
        frame, truth, _ = mixed_table(1_000_000, 0)
        sets = sorted((one for one in sets if len(one[2]) > MANY_LABELS), key=lambda one: -len(one[2]))[
            :N_LARGEST
        ]
        sets.append(("generated", frame, np.unique(truth, return_inverse=True)[1]))
    with warnings.catch_warnings(action="ignore"):
        lines = [
            (name, *line)
            for name, *table in sets
            for line in suites[options.suite](*table, not options.recorded)
        ]
    results = pd.DataFrame(lines, columns=["set", "regime", "peer", "accuracy", "macro_f1"])
    if options.recorded and options.suite != "many":
        recorded = pd.read_csv(options.real / "peers.csv", dtype={"regime": str})
        results = pd.concat(
            [results, recorded[recorded["suite"] == {"random": "tables"}.get(options.suite, "loop")]]
        )
    print(*summary(results), sep="\n\n")


if __name__ == "__main__":
    main()
