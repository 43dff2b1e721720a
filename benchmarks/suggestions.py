"""Measure the rows that `suggest` picks.

python -m benchmarks.suggestions [--sets d31 s2 ...] [--cases first rounds]

Whoever picks the rows, `PeakSpreading()` labels the rest. Accuracy is on those, in percent.
"""

import numpy as np
from joblib import Memory
from platformdirs import user_cache_path
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin

from benchmarks import card, peers
from benchmarks.measure import markdown_table
from peakspread import PeakSpreading, suggest

BUDGET, N_ROUNDS = 3, 5  # labels a class at first, and the later rounds of one label a class
N_DRAWS, N_SEEDS = 5, 3  # of anything uniform, and of the peers' k-means
SAMPLE = 10_000
# The peers' picks do not depend on peakspread, so they are kept between runs.
cached = Memory(user_cache_path("peakspread") / "benchmarks", verbose=0).cache


@cached
def picks_of_peers(X, truth, n):
    """Return each peer's picks, a list for each seed. The classes only choose the peers' scaling."""
    from skactiveml.pool import TypiClust

    codes = np.unique(truth, return_inverse=True)[1]
    X = peers.best_scaled(X, codes, list(card.draws(codes, "5/class")))
    seeds, unlabeled = range(N_SEEDS), np.full(len(X), np.nan)
    centers = (KMeans(n, random_state=seed).fit(X).cluster_centers_ for seed in seeds)
    return {
        "k-means": [pairwise_distances_argmin(points, X) for points in centers],
        "TypiClust": [TypiClust(random_state=seed).query(X, unlabeled, batch_size=n) for seed in seeds],
    }


class Study:
    """One set, fitted once. Each case returns its row of figures."""

    def __init__(self, X, truth):
        self.X, self.truth, self.n_classes = X, truth, truth.max() + 1
        self.suggested = suggest(X, BUDGET * self.n_classes)
        self.model = PeakSpreading().fit(X, card.reveal(truth, self.suggested))

    def accuracy(self, rows):
        y = card.reveal(self.truth, rows)
        return card.accuracy(self.model.relabel(y).transduction_, self.truth, y)

    def uniform(self, n):
        rng = np.random.default_rng(n)
        return np.mean([self.accuracy(rng.choice(len(self.X), n, replace=False)) for _ in range(N_DRAWS)])

    def first(self):
        n, sample = BUDGET * self.n_classes, np.random.default_rng(0).permutation(len(self.X))[:SAMPLE]
        figures = {"`suggest`": self.accuracy(self.suggested), "uniform": self.uniform(n)}
        for peer, picks in picks_of_peers(self.X[sample], self.truth[sample], int(n)).items():
            figures[peer] = np.mean([self.accuracy(sample[rows]) for rows in picks])
        return figures

    def rounds(self):
        rows = self.suggested
        for _ in range(N_ROUNDS):
            batch = self.model.relabel(card.reveal(self.truth, rows)).suggest(self.n_classes)
            rows = np.concatenate([rows, batch])
        return {
            "five rounds": self.accuracy(rows),
            "uniform, as many": self.uniform(len(rows)),
            "uniform, 3 times as many": self.uniform(3 * len(rows)),
        }


def conclusions(columns):
    if "uniform" in columns:
        fewer = 1 - (100 - columns["`suggest`"].mean()) / (100 - columns["uniform"].mean())
        yield f"With {BUDGET} labels a class, `suggest` makes {fewer:.0%} fewer errors than uniform draws."
        yield f"k-means and TypiClust pick from at most {SAMPLE:,} rows, standardized where that helps 1-NN."


def main():
    parser, cases = card.parser_with_data(__doc__), ("first", "rounds")
    parser.add_argument("--sets", nargs="+", default=card.SETS, choices=card.SETS, metavar="SET")
    parser.add_argument("--cases", nargs="+", default=cases, choices=cases)
    options = parser.parse_args()
    figures = {}
    for name in options.sets:
        study = Study(*card.load(name, options.data))
        figures[name] = {title: v for case in options.cases for title, v in getattr(study, case)().items()}
    columns = {title: np.array([row[title] for row in figures.values()]) for title in figures[name]}
    figures["**mean**"] = {title: column.mean() for title, column in columns.items()}
    rows = ([name, *(f"{value:.1f}" for value in row.values())] for name, row in figures.items())
    print(markdown_table(["Set", *columns], rows), "", *conclusions(columns), sep="\n")


if __name__ == "__main__":
    main()
