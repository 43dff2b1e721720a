"""Fit the constants that weigh the members and calibrate their average, and write them into the package.

python -m benchmarks.tuning [--draws N] [--without OPINION ...] [--dry-run]

The data sets are dealt into five folds. A constant is kept only if the sets of each fold, scored with
constants that were fitted without them, do worse without it. The kept ones are then fitted on all the sets.
Six of the real tables and one set of texts take no part at all. It takes about five minutes.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import card
from benchmarks.measure import markdown_table
from benchmarks.tuning import reliability, weighting
from benchmarks.tuning.selection import select
from benchmarks.tuning.trials import data_sets, is_lopsided, labelings
from peakspread.machine import Machine
from peakspread.model import constants

HEADER = '''"""The learner's fitted constants. Do not edit them: `python -m benchmarks.tuning` writes them.

A constant that is not listed is 0: the held-out data sets did not need it.
"""
'''


def report(title, selection, score, sets):
    """Print what each constant earns, and the trials' mean `score(values)` by kind of set."""
    rows = [
        [name, selection.constants.get(name, "dropped"), f"{loss:+.3f}"]
        for name, loss in selection.losses_without.items()
    ]
    print(markdown_table(["Constant", "Value", "Held-out loss without it"], rows), end="\n\n")
    by_fold = np.array([score(values) for values in selection.by_fold])
    held_out = by_fold[selection.folds, np.arange(len(sets))]
    seen = (by_fold.sum(axis=0) - held_out) / (len(by_fold) - 1)
    kinds = np.array([data.kind for data in sets])
    rows = [
        [kind, f"{seen[kinds == kind].mean():.2f}", f"{held_out[kinds == kind].mean():.2f}"]
        for kind in np.unique(kinds)
    ]
    print(markdown_table([title, "Fitted on", "Held out"], rows), end="\n\n", flush=True)


def fit_weights(cases, left_out=(), fixed=None):
    """Return the constants of the weighting that these pairs of a data set and a labeling call for."""
    sets = [data for data, _ in cases]
    trials = weighting.Trials([weighting.record(*case) for case in cases], left_out, fixed)
    selection = select(trials.problem(sets))
    report("Accuracy", selection, lambda values: trials.accuracies(trials.weights(values))[0], sets)
    return selection.constants


def fit_curve(cases):
    """Return the constants of the calibration, for the ensembles that the current weights give."""
    # Held-out labels of a single class mislead, and would teach the curve to distrust all held-out labels.
    cases = [case for case in cases if not is_lopsided(*case)]
    sets = [data for data, _ in cases]
    curves = [reliability.record(*case) for case in cases]
    selection = select(reliability.problem(curves, sets))

    def errors(values):
        return [reliability.calibration_error(one, values) for one in curves]

    report("Calibration error", selection, errors, sets)
    return selection.constants


def write_constants():
    path = Path(constants.__file__)
    parts = [
        HEADER,
        "# Each opinion's log weight before any evidence.",
        f"PRIORS = {constants.PRIORS}\n",
        f"# `weighting.Coefficients`\nWEIGHTING = {constants.WEIGHTING}\n",
        f"# `calibration.Coefficients`\nRELIABILITY = {constants.RELIABILITY}\n",
    ]
    path.write_text("\n".join(parts))
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)


def main():
    parser = card.parser_with_data(__doc__)
    parser.add_argument("--real", type=Path, default=Path("../shared/real"), metavar="FOLDER")
    parser.add_argument("--draws", type=int, default=4, help="of each kind of labeling")
    parser.add_argument("--without", nargs="+", default=[], metavar="OPINION", help="see what it is worth")
    parser.add_argument("--dry-run", action="store_true", help="write nothing")
    options = parser.parse_args()
    with Machine().running():
        cases = [(data, places) for data in data_sets(options) for places in labelings(data, options.draws)]
        # The general constants come first, so that the few sets with texts cannot sway them.
        general = fit_weights([case for case in cases if case[0].kind != "texts"], options.without)
        if options.without:
            return
        of_texts = fit_weights([case for case in cases if case[0].kind == "texts"], fixed=general)
        constants.PRIORS, constants.WEIGHTING = weighting.split(general | of_texts)
        constants.RELIABILITY = fit_curve(cases)
    if not options.dry_run:
        write_constants()


if __name__ == "__main__":
    main()
