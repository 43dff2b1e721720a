"""Check every figure that peakspread gives about its own result against the hidden truth.

python -m benchmarks.estimates [--suites tables scorecard texts] [--sets adult d31 ...] [--draws N]

Each set is cut to a random 8,000 rows. The model is never told how its labels were chosen.
Figures are in percent, and are means over the runs that have one.
"""

from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import card
from benchmarks.measure import markdown_table
from peakspread import PeakSpreading, suggest
from peakspread.assessment.intervals import binomial_interval

N_ROWS, BUDGETS, TARGET, SURE = 8000, (20, 50, 100, 200, 1000), 0.95, 0.9
WAYS = ("random", "by class", "suggested")
TABLES = {
    "Accuracy": (WAYS, ["No estimate", "Covers", "Bias", "Width", "Wilson's width", "Calibration error"]),
    "Classes": (
        WAYS,
        ["Shares cover", "Their width", "From labels alone", "Precision covers", "Recall covers"],
    ),
    "Advice": (WAYS, ["Cut-off holds", "Rows above it", "Gain foretold", "Gain", "New group"]),
    "Few labels": (["one a class"], ["Calibration error"]),
    "Unlabeled classes": (["classes left out"], ["Unlabeled class sure", "Right and sure", "New group"]),
    "Suspects": (
        ["suggested", "a tenth flipped"],
        ["Good labels listed", "Flips listed", "Listed are flips"],
    ),
}


def load_sets(options):
    """Yield each set's name and rows, its classes' names, and each row's class."""
    for suite in options.suites:
        files = {path.name.split(".")[0]: path for path in sorted((options.real / suite).glob("*.csv.gz"))}
        for name in card.SETS if suite == "scorecard" else files:
            if options.sets and name not in options.sets:
                continue
            if suite == "scorecard":
                X, truth = card.load(name, options.data)
            else:
                table = pl.read_csv(files[name], infer_schema_length=None)
                X, truth = table.drop("label"), table["label"].to_numpy()
            rows = np.sort(np.random.default_rng(0).permutation(len(truth))[:N_ROWS])
            names, truth = np.unique(truth[rows], return_inverse=True)
            # Only texts gain from the classes' names.
            yield f"{suite}-{name}", X[rows], names if suite == "texts" else np.arange(len(names)), truth


def by_class(truth, rows, n_each):
    """The first `n_each` of `rows` in each class, but at most half of a class."""
    members = [rows[truth[rows] == code] for code in np.unique(truth[rows])]
    return np.concatenate([some[: min(n_each, max(len(some) // 2, 1))] for some in members])


def named(names, y):
    return np.where(y >= 0, names.astype(object)[y], None)


def labelings(X, names, truth, n_draws, seed):
    """Yield each run's way and budget, its fitted model, its labels, and the labels of 50 rows later."""
    rng, n_classes = np.random.default_rng(seed), truth.max() + 1
    options = {"text": "text"} if getattr(X, "columns", None) == ["text"] else {}
    model = PeakSpreading(unlabeled="", **options).fit(
        X, named(names, card.reveal(truth, by_class(truth, np.arange(len(truth)), 1)))
    )
    budgets = [budget for budget in BUDGETS if budget <= 0.4 * len(truth)]

    def run(way, budget, rows, later=None):
        y = card.reveal(truth, rows)
        return (
            way,
            budget,
            model.relabel(named(names, y)),
            y,
            None if later is None else card.reveal(truth, later),
        )

    for draw in range(n_draws):
        for budget in budgets:
            order = rng.permutation(len(truth))
            yield run("random", budget, order[:budget], order[: budget + 50] if draw == 0 else None)
            if budget >= 2 * n_classes:
                yield run(
                    "by class", budget, by_class(truth, rng.permutation(len(truth)), budget // n_classes)
                )
        yield run("one a class", 1, by_class(truth, rng.permutation(len(truth)), 1))
        if n_classes > 2:
            kept = np.flatnonzero(~np.isin(truth, rng.permutation(n_classes)[: round(n_classes / 4)]))
            for n_each in (5, 20):
                yield run("classes left out", n_each, by_class(truth, rng.permutation(kept), n_each))

        batch = (20, 10, 25)[draw % 3]  # `suggest` has no chance in it, so the rounds differ in size
        rows = suggest(X, min(batch, budgets[0]), **options)
        for budget in budgets:
            while len(rows) < budget:
                step = min(max(batch, len(rows) // 2), budget - len(rows))
                rows = np.append(rows, model.relabel(named(names, card.reveal(truth, rows))).suggest(step))
            found = run("suggested", budget, rows)
            yield *found[:-1], card.reveal(truth, np.append(rows, model.suggest(50))) if draw == 0 else None
            if budget in (100, 200):
                y, flipped = card.reveal(truth, rows), rng.permutation(rows)[: budget // 10]
                y[flipped] = (y[flipped] + rng.integers(1, n_classes, len(flipped))) % n_classes
                yield "a tenth flipped", budget, model.relabel(named(names, y)), y, None


def calibration_error(confidence, right, n_bins=10):
    """The gap between confidence and accuracy in equal-width bins, weighted by their rows."""
    bins = np.minimum(confidence * n_bins, n_bins - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - right)).sum() / len(right)


def mean(values):
    return np.mean(values) if len(values) else np.nan


def coverage(intervals, truths):
    """How many of the intervals that there are hold their true value, and their mean width."""
    _, low, high = np.array(intervals).T
    given = ~np.isnan(low + truths)
    return mean(((low <= truths + 1e-9) & (truths <= high + 1e-9))[given]), mean((high - low)[given])


def figures(fit, classes, truth, y):
    """Compare one fit's claims with the truth. `classes` names its codes."""
    assessment = fit.assessment
    hidden, given, accuracy = y < 0, np.flatnonzero(y >= 0), assessment.accuracy
    found, confidence = classes[fit.labeling.codes[hidden]], fit.labeling.confidence[hidden]
    right, shown = found == truth[hidden], np.nan if np.isnan(accuracy.estimate) else 1
    wilson, cutoff = binomial_interval(right.mean(), len(given)), assessment.cutoff(TARGET)
    shares = np.bincount(truth)[classes] / len(truth)
    from_labels = [binomial_interval(np.mean(y[given] == name), len(given)) for name in classes]
    listed, flipped = np.isin(np.arange(len(given)), fit.suspects.which), (y != truth)[given]
    return {
        "Right": right.mean(),
        "No estimate": float(np.isnan(shown)),
        **dict(zip(["Covers", "Width"], coverage([accuracy], right.mean()), strict=True)),
        "Bias": accuracy.estimate - right.mean(),
        "Wilson's width": shown * (wilson.high - wilson.low),
        "Calibration error": calibration_error(confidence, right),
        **dict(zip(["Shares cover", "Their width"], coverage(assessment.shares, shares), strict=True)),
        "From labels alone": shown * coverage(from_labels, shares)[1],
        "Precision covers": coverage(
            assessment.precision, np.array([mean(right[found == c]) for c in classes])
        )[0],
        "Recall covers": coverage(
            assessment.recall, np.array([mean(right[truth[hidden] == c]) for c in classes])
        )[0],
        "Cut-off holds": float(right[confidence >= cutoff.confidence].mean() >= TARGET)
        if cutoff.share
        else np.nan,
        "Rows above it": cutoff.share,
        "New group": float(bool(fit.new_groups)),
        "Unlabeled class sure": mean(confidence[~np.isin(truth[hidden], classes)] > SURE),
        "Right and sure": mean(confidence[right] > SURE),
        "Good labels listed": mean(listed[~flipped]),
        "Flips listed": mean(listed[flipped]),
        "Listed are flips": mean(flipped[listed]) if flipped.any() else np.nan,
    }


def measure(way, budget, model, y, later, names, truth):
    job = model._job
    classes = np.searchsorted(names, job.labels.classes)
    run = {"Labels": way, "Count": budget} | figures(job.fitted, classes, truth, y)
    if later is not None:
        with job.settings.machine.running():
            run["Gain foretold"] = job.goal.advice.gain if job.goal.advice else np.nan
        gain = (
            card.accuracy(model.relabel(named(names, later)).transduction_, names[truth], later) / 100
            - run["Right"]
        )
        run["Gain"] = np.nan if np.isnan(run["Gain foretold"]) else gain
    return run


def print_tables(runs):
    runs = pl.DataFrame(runs, infer_schema_length=None).fill_nan(None)
    judged = (pl.col("Labels") == "suggested") & (pl.col("Count") == 100)
    good = pl.col("Right").filter(judged).mean().over("Set") >= 0.9
    for title, (ways, columns) in TABLES.items():
        # Right labels can only be told from wrong ones on sets that 100 suggested labels get 90% right.
        chosen = runs.filter(good) if title == "Suspects" else runs
        means = chosen.group_by("Labels", "Count").agg(pl.col(columns).cast(float).mean() * 100).sort("Count")
        rows = [
            [way, f"{count:,}", *("" if value is None else f"{value:.1f}" for value in values)]
            for way in ways
            for _, count, *values in means.filter(Labels=way).rows()
        ]
        print(f"\n{title}, on {chosen['Set'].n_unique()} sets\n")
        print(markdown_table(["Labels", "Count", *columns], rows))


def parse_options():
    parser, suites = card.parser_with_data(__doc__), ("tables", "scorecard", "texts")
    parser.add_argument("--real", type=Path, default=Path("../shared/real"), metavar="FOLDER")
    parser.add_argument("--suites", nargs="+", default=suites, choices=suites)
    parser.add_argument("--sets", nargs="+", metavar="SET")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--seed", type=int, default=0)
    return parser.parse_args()


def main():
    options = parse_options()
    print_tables(
        [
            {"Set": name} | measure(*run, names, truth)
            for name, X, names, truth in load_sets(options)
            for run in labelings(X, names, truth, options.draws, options.seed)
        ]
    )


if __name__ == "__main__":
    main()
