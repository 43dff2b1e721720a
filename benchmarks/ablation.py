"""Score `PeakSpreading()` with one part taken out at a time.

python -m benchmarks.ablation [--tables adult car ...] [--sets d31 s2 ...] [--draws N]

Each set is cut to 4,000 rows.
"""

from contextlib import ExitStack
from unittest.mock import patch

import numpy as np

from benchmarks import card, real_tables
from benchmarks.measure import markdown_table
from peakspread import PeakSpreading
from peakspread.model import ensemble
from peakspread.model import weighting as stacking
from peakspread.model.members import Prior

N_ROWS = 4000


def without(*words):
    """Give no weight to the members whose names begin with one of these."""
    priors = {name: Prior(-1e6) for name in stacking.PRIORS if name.startswith(words)}
    return {
        "stacking.PRIORS": stacking.PRIORS | priors,
        "ensemble.SURE": 1 if len(words) > 1 else ensemble.SURE,
    }


# Each part, and the names in `peakspread.stages` to replace in order to take it out.
PARTS = {
    "nothing": {},
    "Both graphs": without("density", "mutual"),
    "The density-weighted graph": without("density"),
    "The mutual-neighbor graph": without("mutual"),
    "The forest": without("forest"),
    "Boosting": without("boosting"),
    "Kernel ridge": without("kernel"),
    "Logistic regression": without("logistic"),
    "The Gaussian mixture": without("mixture"),
    "Evidence from labels": {"stacking._label_score": lambda *_: 0.0},
    "Evidence from cuts": {"stacking.CONDUCTANCE": (0, 0)},
}


def once(fitter, results):
    """No part changes what these members learn, so they are fitted once for a labeling."""

    def fit(lesson):
        if fitter not in results:
            results[fitter] = fitter(lesson)
        return results[fitter]

    return fit


def part_scores(X, truth, labelings):
    """Return the mean accuracy without each part."""
    model, scores = PeakSpreading().fit(X, labelings[0]), np.zeros(len(PARTS))
    for y in labelings:
        results = {}
        with patch.object(ensemble, "FITTERS", [once(fitter, results) for fitter in ensemble.FITTERS]):
            for at, replacements in enumerate(PARTS.values()):
                with ExitStack() as stack:
                    for target, value in replacements.items():
                        stack.enter_context(patch(f"peakspread.stages.{target}", value))
                    scores[at] += card.accuracy(model.relabel(y).transduction_, truth, y) / len(labelings)
    return scores


def cut(truth):
    rows = np.sort(np.random.default_rng(0).permutation(len(truth))[:N_ROWS])
    return rows, np.unique(truth[rows], return_inverse=True)[1]


def main():
    parser = card.parser_with_data(__doc__)
    parser.add_argument("--sets", nargs="*", default=card.SETS, choices=card.SETS, metavar="SET")
    parser.add_argument("--draws", type=int, default=2)
    real_tables.add_options(parser)
    options, tables, clusters = parser.parse_args(), {}, {}
    for name, frame, truth in real_tables.load_all(options.tables, options.real):
        rows, truth = cut(truth)
        budgets = real_tables.budgets(truth)
        given = [
            some
            for n in budgets
            for some in [*real_tables.draws(truth, n)][: options.draws if n < 1000 else 1]
        ]
        tables[name] = part_scores(frame.iloc[rows], truth, [card.reveal(truth, some) for some in given])
    for name in options.sets:
        X, truth = card.load(name, options.data)
        rows, truth = cut(truth)
        labelings = [y for regime in card.REGIMES for y in [*card.draws(truth, regime)][: options.draws]]
        clusters[name] = part_scores(X[rows], truth, labelings)
    names = [*tables, *clusters]
    changes = np.array([scores - scores[0] for scores in (tables | clusters).values()]).T
    lines = [
        [
            part,
            *(f"{some.mean():+.2f}" for some in np.split(change, [len(tables)])),
            f"{change.min():+.1f} on {names[change.argmin()]}",
        ]
        for part, change in zip(PARTS, changes, strict=True)
    ]
    print(markdown_table(["Taken out", "Real tables", "Clustered sets", "Largest loss"], lines[1:]))


if __name__ == "__main__":
    main()
