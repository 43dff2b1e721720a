"""Drive the learner directly, without a job."""

import numpy as np

from peakspread.features import Features
from peakspread.goals import choose_goal
from peakspread.model.examples import Examples
from peakspread.model.learner import learn
from peakspread.model.targets import Targets
from peakspread.model.training_set import make_training_set
from peakspread.structure.building import build_structure


def examples_of(pool, truth, places, n_classes=None, **fields):
    """Trusted labels for the pool's rows at `places`, or for so many first rows."""
    places = np.arange(places) if np.isscalar(places) else places
    targets = Targets.of_classes(truth[places], n_classes or int(truth.max()) + 1)
    return Examples(pool[places], targets, places, np.zeros(len(places), bool))._replace(**fields)


def fitted(pool, truth, places, n_classes=None, **options):
    pool = pool if isinstance(pool, Features) else Features.of(pool)
    return learn(build_structure(pool, **options), examples_of(pool, truth, places, n_classes))


def training_set_of(X, truth, places):
    structure = build_structure(Features.of(X))
    return make_training_set(structure, examples_of(structure.pool, truth, places))


def suggest(structure, fit, n, excluded):
    return choose_goal(structure, fit).next_rows(n, excluded)


def label(classifier, features):
    return classifier.label(classifier.place(features))


def probabilities(classifier, features):
    return classifier.probabilities(classifier.place(features))
