"""The races against the peers: each one's data, labels and entrants, and the table of results."""

import itertools
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import card, generated, peers
from benchmarks.paper.datasets import moons
from benchmarks.speed.track import measure_all
from peakspread import PeakSpreading

HEADER = ["Work", "Entrant", "Seconds", "Times ours", "Peak MB above input", "Right"]
OURS = {"`PeakSpreading`": peers.peak_spreading}
HAND_BUILT = {"hand-built": peers.hand_built}
TUNED = {"`LabelSpreading`, tuned": peers.tuned_label_spreading}
FIELD = {"1-NN": peers.nearest_label, "logistic regression": peers.logistic_regression} | TUNED | HAND_BUILT


class Race(NamedTuple):
    name: str
    X: Any
    truth: np.ndarray
    labelings: list
    rivals: dict
    ours: dict = OURS


def five_a_class(name, X, truth, rivals, ours=OURS):
    labelings = list(itertools.islice(card.draws(truth, "5/class"), 4))
    return Race(name, X, truth, labelings, rivals, ours)


def uniformly_labeled(name, X, truth, n_labels, rivals):
    rows = np.random.default_rng(0).choice(len(truth), n_labels, replace=False)
    return Race(name, X, truth, [card.reveal(truth, rows)], rivals)


def from_card(name, rivals, options):
    return five_a_class(name, *card.load(name, options.data), rivals)


def million_moons(options):
    rivals = {'`LabelSpreading(kernel="knn")`': peers.label_spreading}
    return five_a_class("moons", *moons(options.rows), rivals, OURS | {"`IDPCLGC`": peers.idpc_lgc})


def million_embeddings(options):
    return five_a_class("embeddings", *generated.embeddings(options.rows), HAND_BUILT)


def imbalanced_table(options):
    X, truth = generated.table(options.rows * 7 // 10, imbalance=50)
    return uniformly_labeled("2% labeled, classes 50 to 1", X, truth, len(X) // 50, FIELD)


def tfidf(options):
    texts, truth = card.load_texts(options.data)
    return five_a_class("TF-IDF of banking77", TfidfVectorizer().fit_transform(texts), truth, FIELD)


def predict(model, X, y):
    return model.predict(X)


def look_up(index, labels, X, y):
    return labels[index.kneighbors(X, 1, return_distance=False)[:, 0]]


def new_rows(generate, options):
    """Both sides are fitted beforehand, and 1-NN gets our landmarks with our labels for them."""
    n_fitted = options.rows // 10
    X, truth = generate(n_fitted + options.rows)
    model = PeakSpreading().fit(X[:n_fitted], next(card.draws(truth[:n_fitted], "5/class")))
    landmarks = model._job.pool[model._job.structure.landmarks.rows]
    rival = partial(look_up, peers.neighbor_index(X[landmarks]), model.transduction_[landmarks])
    rivals, ours = {f"1-NN over {len(landmarks):,} rows": rival}, {"`predict`": partial(predict, model)}
    return Race("new rows", X[n_fitted:], truth[n_fitted:], [np.full(options.rows, -1)], rivals, ours)


RACES = {
    "moons": partial(from_card, "moons", TUNED),
    "million-moons": million_moons,
    "mnist": partial(from_card, "mnist", HAND_BUILT),
    "banking77": partial(from_card, "banking77", HAND_BUILT),
    "embeddings": million_embeddings,
    "table": imbalanced_table,
    "skin": partial(from_card, "skin", FIELD),
    "worms": partial(from_card, "worms", FIELD),
    "tfidf": tfidf,
    "predict-2": partial(new_rows, moons),
    "predict-15": partial(new_rows, generated.table),
}


def run(race, options):
    entrants = {name: (entrant, False) for name, entrant in race.ours.items()}
    if not options.ours_only:
        entrants |= {name: (entrant, True) for name, entrant in race.rivals.items()}
    return measure_all(entrants, race.X, race.truth, race.labelings, options.limit)


def peer_to_beat(results):
    """The fastest of the peers within 3 points of the most accurate one that finished."""
    right = {name: np.mean(result.scores) for name, result in results.items() if result.scores}
    close = [name for name in right if right[name] >= max(right.values()) - 3]
    return min(close, key=lambda name: results[name].seconds, default=None)


def describe(race):
    return f"{race.name}, {race.X.shape[0]:,} x {race.X.shape[1]:,}"


def table_rows(race, results):
    ours = next(iter(results.values())).seconds
    to_beat = peer_to_beat({name: results[name] for name in race.rivals if name in results})
    for place, (name, (seconds, megabytes, scores)) in enumerate(results.items()):
        if scores:
            note = " (first draw)" if len(scores) < len(race.labelings) else ""
            cells = [
                f"{seconds:.3g}",
                f"{seconds / ours:.2f}",
                f"{megabytes:,.0f}",
                f"{np.mean(scores):.1f}%{note}",
            ]
        else:
            cells = [f"more than {seconds:g}", f"more than {seconds / ours:.0f}", "", ""]
        marked = name == to_beat and len(race.rivals) > 1
        yield ["" if place else describe(race), f"**{name}**" if marked else name, *cells]
