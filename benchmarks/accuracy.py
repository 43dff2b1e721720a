"""Score `PeakSpreading()` on raw features beside the peers, on the same label draws.

python -m benchmarks.accuracy [--sets d31 s2 ...] [--other]

Accuracy is the share of unlabeled rows that come out right, in percent. Each cell gives ours and, in
brackets, the lead over the best peer, which is picked in hindsight for that set and regime.
The peers' figures for the scorecard are read from peer_accuracy.csv, beside the data folder.
"""

import csv
import warnings
from collections import defaultdict
from functools import partial

import numpy as np

from benchmarks import card, peers
from benchmarks.measure import markdown_table
from benchmarks.other_sets import other_sets
from peakspread import PeakSpreading

PAPER_SETS = ("moons", "flame", "aggregation", "d31", "s2")
GRAPH_METHODS = {"Laplace": "laplace", "random walk": "randomwalk", "Poisson": "poisson"}


def run_ours(sets):
    """Return the mean accuracy for each set and regime. One fit serves all of a set's draws."""
    scores = {}
    for name, X, truth in sets:
        model = PeakSpreading().fit(X, next(card.draws(truth, "1/class")))
        for regime in card.REGIMES:
            scores[name, regime] = mean_accuracy(partial(relabeled, model), truth, regime)
    return scores


def relabeled(model, y):
    return model.relabel(y).transduction_


def mean_accuracy(label, truth, regime):
    return np.mean([card.accuracy(label(y), truth, y) for y in card.draws(truth, regime)])


def recorded_peers(path):
    scores = defaultdict(dict)
    with path.open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            scores[row["set"], row["regime"]][row["peer"]] = float(row["accuracy"])
    return scores


def run_peers(sets):
    scores = {}
    for name, raw, truth in sets:
        X = peers.best_scaled(raw, truth, list(card.draws(truth, "5/class")))
        graph = peers.exact_graph(X)
        methods = {
            "1-NN": partial(peers.nearest_label, X),
            "logistic regression": partial(peers.logistic_regression, X),
            **{
                f"GraphLearning {title}": partial(peers.learn_on_graph, method, graph)
                for title, method in GRAPH_METHODS.items()
            },
        }
        for regime in card.REGIMES:
            with warnings.catch_warnings(action="ignore"):
                scores[name, regime] = {peer: mean_accuracy(f, truth, regime) for peer, f in methods.items()}
    return scores


def comparison(ours, theirs):
    """The table of accuracies, and its summary."""
    leads = {cell: ours[cell] - max(theirs[cell].values()) for cell in ours}
    rows = []
    for name in dict.fromkeys(name for name, _ in ours):
        cells = [(name, regime) for regime in card.REGIMES]
        hardest = theirs[min(cells, key=leads.get)]
        rows.append(
            [name, *(f"{ours[c]:.1f} ({leads[c]:+.1f})" for c in cells), max(hardest, key=hardest.get)]
        )
    means = {"`PeakSpreading()`": np.mean(list(ours.values()))}
    means["best peer in hindsight"] = np.mean([ours[cell] - leads[cell] for cell in ours])
    means |= {peer: np.mean([theirs[cell][peer] for cell in ours]) for peer in theirs[next(iter(ours))]}
    behind, worst = sum(lead < -3 for lead in leads.values()), min(leads, key=leads.get)
    yield markdown_table(["Set", *card.REGIMES, "Best peer where our lead is least"], rows)
    yield markdown_table(["Method", "Mean"], ([name, f"{mean:.2f}"] for name, mean in means.items()))
    yield (
        f"More than 3 points behind the best peer: {behind} of {len(leads)} ({behind / len(leads):.1%}). "
        f"Least lead: {leads[worst]:+.1f} ({', '.join(worst)})."
    )


def against_the_paper(ours, names, folder):
    rows = []
    for name in names:
        X, truth = card.load(name, folder)
        paper = {r: mean_accuracy(partial(peers.idpc_lgc, X), truth, r) for r in card.REGIMES}
        rows.append([name, *(f"{paper[r]:.1f} ({ours[name, r] - paper[r]:+.1f})" for r in card.REGIMES)])
    return markdown_table(["`IDPCLGC()` (our lead)", *card.REGIMES], rows)


def main():
    parser = card.parser_with_data(__doc__)
    parser.add_argument("--sets", nargs="+", default=card.SETS, choices=card.SETS, metavar="SET")
    parser.add_argument("--other", action="store_true", help="use sets that are not on the scorecard")
    options = parser.parse_args()
    if options.other:
        sets = list(other_sets(options.data))
        theirs = run_peers(sets)
    else:
        sets = ((name, *card.load(name, options.data)) for name in options.sets)
        theirs = recorded_peers(options.data.resolve().parent / "peer_accuracy.csv")
    ours = run_ours(sets)
    print(*comparison(ours, theirs), sep="\n\n", flush=True)
    if names := [name for name in PAPER_SETS if (name, "random") in ours]:
        print(f"\n{against_the_paper(ours, names, options.data)}")


if __name__ == "__main__":
    main()
