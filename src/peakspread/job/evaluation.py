"""Hide a table's labels, and measure how well a few of them bring back the rest."""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from peakspread.errors import InputError
from peakspread.goals import choose_goal
from peakspread.model.examples import Examples
from peakspread.model.learner import Fit, learn
from peakspread.numerics.arrays import Array
from peakspread.numerics.sampling import spread_rows
from peakspread.structure.space import plain_space
from peakspread.structure.structure import Structure

DRAWS = 5
LABELS_A_CLASS = (1, 2, 5, 10, 20, 100)
MOST_LABELS = 2_000
MOST_SCORED_ROWS = 10_000
SUGGESTED = "peakspread, suggested"
RANDOM = ("peakspread, random", "forest, random", "1-NN, random", "logistic regression, random")


class Curves(NamedTuple):
    """Accuracy from 0 to 1 on the labeled rows that stayed hidden, for each number of labels."""

    label_counts: Array
    by_name: dict[str, Array]  # each (n_draws, n_counts). The methods share their random labels
    n_rows: int  # that have a label
    n_classes: int


def evaluate(
    structure: Structure, examples: Examples, metric: str = "auto", progress: bool = False
) -> Curves:
    """Measure the default method and three baselines. Unlabeled rows of the pool help, but are not scored."""
    n_classes = len(np.unique(examples.targets.classes))
    if n_classes < 2:
        raise InputError(f"Evaluating needs two classes or more, but the labels name {n_classes}.")
    scored = spread_rows(len(examples.targets), MOST_SCORED_ROWS)
    features = examples.features[scored]
    truth = examples.targets.classes[scored]
    # Three quarters of the rows stay hidden, and a quarter of the labels.
    most = np.clip(min(len(structure.pool) // 4, 3 * len(scored) // 4), 1, MOST_LABELS)
    counts = np.unique(np.minimum(n_classes * np.array(LABELS_A_CLASS), most))

    def accuracy(predicted: Array, shown: Array) -> float:
        return float((predicted == truth)[~np.isin(scored, shown)].mean())

    def predictions(fit: Fit) -> Array:
        return fit.classifier.label(structure.place(features)).codes

    by_name = {}
    if np.count_nonzero(examples.places >= 0) == len(structure.pool):  # any row may be asked about
        rounds = _suggested_rounds(structure, examples, counts)
        by_name[SUGGESTED] = np.array([[accuracy(predictions(fit), shown) for fit, shown in rounds]])
    drawn = np.empty((len(RANDOM), DRAWS, len(counts)))
    dense = features.dense()
    for draw, step in tqdm(
        list(np.ndindex(DRAWS, len(counts))), "Evaluating", leave=False, disable=not progress
    ):
        some = np.sort(np.random.default_rng(draw).permutation(len(scored))[: counts[step]])
        fit = _learn_from(structure, examples, scored[some])
        # The baselines get the same scaling and metric, so that only the method differs.
        points = plain_space(dense, metric, fit.scaled).embed(dense)
        guesses = [predictions(fit), *_baseline_guesses(points[some], truth[some], points)]
        drawn[:, draw, step] = [accuracy(guess, scored[some]) for guess in guesses]
    return Curves(counts, by_name | dict(zip(RANDOM, drawn, strict=True)), len(examples.targets), n_classes)


def _learn_from(structure: Structure, examples: Examples, shown: Array) -> Fit:
    return learn(structure, examples.take(shown)._replace(audited=np.zeros(len(shown), bool), recent=None))


def _suggested_rounds(structure: Structure, examples: Examples, counts: Array) -> Iterator[tuple[Fit, Array]]:
    """Answer what `suggest` asks, and yield each round's fit with the examples shown so far."""
    example_at = np.flatnonzero(examples.places >= 0)
    fit = None
    asked = np.empty(0, np.int64)
    for count in counts:
        asked = np.union1d(asked, choose_goal(structure, fit).next_rows(count - len(asked), asked))
        fit = _learn_from(structure, examples, example_at[asked])
        yield fit, example_at[asked]


def _baseline_guesses(points: Array, codes: Array, queries: Array) -> list[Array]:
    """What a random forest, 1-NN and logistic regression predict."""
    if np.ptp(codes) == 0:
        return [np.full(len(queries), codes[0])] * 3  # logistic regression refuses a single class
    # The regression's penalty depends on the features' units; one common scale takes them out.
    center = points.mean(axis=0)
    size = np.sqrt(points.var(axis=0).mean()) or 1
    points = (points - center) / size
    queries = (queries - center) / size
    models = [RandomForestClassifier(random_state=0), KNeighborsClassifier(1), LogisticRegression()]
    # These fits are too small to gain from threads, and one thread is within any `n_jobs`.
    with threadpool_limits(1), warnings.catch_warnings():
        # With so few labels scikit-learn warns of rare classes and slow convergence.
        warnings.simplefilter("ignore", UserWarning)
        return [model.fit(points, codes).predict(queries) for model in models]
