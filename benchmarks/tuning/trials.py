"""The data sets that the constants are fitted on, and the labelings that are drawn from each."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks import card, real_tables
from benchmarks.other_sets import other_sets
from peakspread import PeakSpreading
from peakspread.goals import choose_goal
from peakspread.model.examples import Examples
from peakspread.model.learner import learn
from peakspread.model.targets import Targets
from peakspread.structure.structure import Structure

MAX_ROWS = 8000
TEXT_ROWS = 1500
TEXT_SETS = ("banking77", "clinc150", "snips", "sst2", "trec")  # stackoverflow is kept out of all tuning
TABLES_WITH_A_REMARK = ("adult", "rice", "steel_plates", "bank_marketing")
SITES = ((2, 30, 2), (3, 6, 2), (5, 10, 3), (6, 16, 2), (10, 50, 4))  # sites, columns and classes
LABELS_A_CLASS = (1, 5)
LOPSIDED_LABELS = 30  # of one class, beside a single label of each other
RANDOM_LABELS = (20, 50, 200, 1000)
SUGGESTED_LABELS = (20, 40, 100)


class DataSet(NamedTuple):
    name: str
    source: str  # sets that share rows have one source, and are held out together
    kind: str  # "tables", "arrays" or "texts"
    structure: Structure
    truth: np.ndarray  # each pool row's class

    def examples(self, places):
        targets = Targets.of_classes(self.truth[places], self.truth.max() + 1)
        return Examples(self.structure.pool[places], targets, places, np.zeros(len(places), bool))

    def unlabeled_sample(self, places, size):
        unlabeled = np.setdiff1d(np.arange(len(self.truth)), places)
        return np.random.default_rng(0).permutation(unlabeled)[:size]


def data_sets(options):
    """Yield every set but those that are kept for testing."""
    tuned = [name for name in real_tables.SETS if name not in real_tables.UNTUNED]
    tables = {name: rest for name, *rest in real_tables.load_all(tuned, options.real)}
    for name, (frame, truth) in tables.items():
        yield _data_set(name, name, "tables", frame, truth)
    for name in card.SETS:
        yield _data_set(name, name, "arrays", *card.load(name, options.data))
    for name, X, truth in other_sets(options.data):
        yield _data_set(
            name, "banking77" if "classes" in name and "rare" not in name else name, "arrays", X, truth
        )
    for seed, (n_sites, n_columns, n_classes) in enumerate(SITES):
        name = f"{n_sites} sites"
        yield _data_set(name, name, "arrays", *_sites(n_sites, n_columns, n_classes, seed))
    yield from _sets_with_texts(tables, options)


def _sites(n_sites, n_columns, n_classes, seed):
    """Clear clusters that are no classes: every site has all classes, which differ in other directions."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_classes, size=2000)
    offsets = rng.normal(scale=12 / n_columns**0.5, size=(n_sites, n_columns))
    means = rng.normal(scale=2.5 / n_columns**0.5, size=(n_classes, n_columns))
    noise = rng.normal(size=(len(truth), n_columns))
    return offsets[rng.integers(n_sites, size=len(truth))] + means[truth] + noise, truth


def _sets_with_texts(tables, options):
    """Texts beside columns of noise, and tables beside a text that says nothing of their classes.

    Each comes once with a text model, and once without, as short strings are read.
    """
    rng = np.random.default_rng(0)
    frames = []
    for name in TEXT_SETS:
        table = pd.read_csv(options.real / "texts" / f"{name}.csv.gz")
        table = table[table["label"].isin(table["label"].unique()[:25])][:TEXT_ROWS]
        noise = {"amount": rng.gamma(2, 40, len(table)), "channel": rng.choice([*"abc"], len(table))}
        frames.append((name, table[["text"]].assign(**noise), table["label"].to_numpy()))
    remarks = pd.read_csv(options.real / "texts" / "snips.csv.gz")["text"].to_numpy()[:TEXT_ROWS]
    for name in TABLES_WITH_A_REMARK:
        frame, truth = tables[name]
        rows = rng.permutation(len(frame))[:TEXT_ROWS]
        frames.append((name, frame.iloc[rows].assign(text=remarks), truth[rows]))
    for name, frame, truth in frames:
        yield _data_set(f"{name} with sentences", name, "texts", frame, truth, text="text")
        endings = frame["text"].str.title().str.findall(r"\w+").str[-4:].str.join(" ")
        yield _data_set(f"{name} with short strings", name, "texts", frame.assign(text=endings), truth)


def _data_set(name, source, kind, X, truth, **parameters):
    rows = np.sort(np.random.default_rng(0).permutation(len(truth))[:MAX_ROWS])
    _, truth = np.unique(truth[rows], return_inverse=True)
    X = X.iloc[rows] if hasattr(X, "iloc") else X[rows]
    job = PeakSpreading(**parameters).fit(X, card.reveal(truth, np.arange(2)))._job
    return DataSet(name, source, kind, job.structure, truth[job.pool])


def is_lopsided(data, places):
    """Whether one class has many labels, and each other class a single one."""
    *others, most = np.sort(np.bincount(data.truth[places]))
    return most > max(LABELS_A_CLASS) and max(others, default=0) <= 1


def labelings(data, n_draws):
    """Yield labeled rows' pool positions: so many a class, and lopsided, random and suggested ones."""
    rng = np.random.default_rng(1)
    n_rows = len(data.truth)
    for draw in range(n_draws):
        order = rng.permutation(n_rows)
        by_class = [order[data.truth[order] == one] for one in np.unique(data.truth)]
        for count in LABELS_A_CLASS:
            yield np.sort(np.concatenate([rows[:count] for rows in by_class]))
        if draw < 2:
            favored = by_class[rng.integers(len(by_class))]
            yield np.union1d(
                favored[: min(LOPSIDED_LABELS, len(favored) // 2)], [rows[0] for rows in by_class]
            )
        for count in RANDOM_LABELS:
            is_worth_the_time = count < 1000 or draw == 0  # the results of many labels vary little
            if len(by_class) < count <= 0.6 * n_rows and is_worth_the_time:
                yield np.union1d(
                    [rng.choice(rows) for rows in by_class], rng.permutation(n_rows)[: count - len(by_class)]
                )
    fit = None
    asked = np.empty(0, np.int64)
    for count in SUGGESTED_LABELS:
        if count <= 0.6 * n_rows:
            asked = np.union1d(asked, choose_goal(data.structure, fit).next_rows(count - len(asked), asked))
            fit = learn(data.structure, data.examples(asked))
            if fit.training.n_classes > 1:
                yield asked
