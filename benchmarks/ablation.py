"""Score `PeakSpreading()` on the scorecard with one part taken out at a time.

python -m benchmarks.ablation [--sets d31 s2 ...]
"""

from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks import card
from benchmarks.measure import markdown_table
from peakspread import PeakSpreading
from peakspread.stages.members import PRIORS


def members_without(word):
    return {"stacking.PRIORS": {name: -1e6 if word in name else prior for name, prior in PRIORS.items()}}


# Each part, and the names in `peakspread.stages` to replace in order to take it out.
PARTS = {
    "nothing": {},
    "Scaling": {"space.scaling._needs_scaling": lambda *_: False},
    "The noise floor": {"space.components._noise_floor": lambda *_: 0.0},
    "Whitening and the sphere": {"space.components.MANY_FACTORS": np.inf},
    "Thinning of valleys": {"structure.graph.VALLEY_POWER": 0},
    "The density-weighted graph": members_without("density"),
    "The mutual-neighbor graph": members_without("mutual"),
    "Diffusion": members_without("diffusion"),
    "Graph kernel ridge": members_without("kernel ridge"),
    "The Gaussian mixture": members_without("gaussian"),
    "Linear ridge": {"stacking.PRIORS": PRIORS | {"ridge": -1e6}},
    "The sources' first steps": {"members.diffusion.SOURCE_STEPS": 0},
    "Evidence from labels": {"stacking._label_score": lambda *_: 0.0},
    "Evidence from cuts": {"stacking.CONDUCTANCE": (0, 0)},
    "Smoothing on the rows": {"smoothing.N_STEPS": 0},
}


def scores_of_set(folder, name):
    """Mean accuracy for each part and regime, on each regime's first four draws."""
    X, truth = card.load(name, folder)
    labelings = [list(card.draws(truth, regime))[:4] for regime in card.REGIMES]
    whole, scores = PeakSpreading(n_jobs=1).fit(X, labelings[0][0]), []
    for replacements in PARTS.values():
        with ExitStack() as stack:
            for target, value in replacements.items():
                stack.enter_context(patch(f"peakspread.stages.{target}", value))
            same_structure = not any(target.startswith(("space", "structure")) for target in replacements)
            model = whole if same_structure else PeakSpreading(n_jobs=1).fit(X, labelings[0][0])
            scores.append(
                [
                    np.mean([card.accuracy(model.relabel(y).transduction_, truth, y) for y in ys])
                    for ys in labelings
                ]
            )
    return np.mean(scores, axis=1)


def main():
    parser = card.parser_with_data(__doc__)
    parser.add_argument("--sets", nargs="+", default=card.SETS, choices=card.SETS, metavar="SET")
    options = parser.parse_args()
    names = options.sets[::-1]  # the slowest come last on the card
    with ProcessPoolExecutor() as pool:
        scores = np.array(list(pool.map(partial(scores_of_set, options.data), names))).T
    rows = [
        [
            part,
            f"{of_sets.mean():.2f}",
            f"{change.mean():+.2f}",
            f"{change.min():+.1f} on {names[change.argmin()]}",
        ]
        for part, of_sets, change in zip(PARTS, scores, scores - scores[0], strict=True)
    ]
    print(
        markdown_table(["Taken out", "Mean", "Change", "Largest loss"], [[*rows[0][:2], "", ""], *rows[1:]])
    )


if __name__ == "__main__":
    main()
