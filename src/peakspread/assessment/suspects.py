"""Find the given labels that are probably wrong.

A label may disagree with its held-out result because the row is hard, or because the label is a mistake.
Mistakes fall on easy rows as often as on hard ones, so the labels show how common they are (Dawid and Skene
1979).
"""

from typing import NamedTuple

import numpy as np

from peakspread.assessment.evidence import Evidence
from peakspread.numerics.arrays import Array
from peakspread.numerics.probabilities import softmax
from peakspread.numerics.sampling import spread_rows

MISTAKE_RATES = np.geomspace(0.002, 0.15, 12)  # equally likely before the labels are seen
# The powers that may turn held-out results into the true class's probabilities. A mean of members is less
# sure than it could be, and mistakes among their labels blur it further, so high ones are likelier.
POWERS = np.geomspace(0.7, 10, 8)
LOG_PRIOR_OF_POWERS = -np.square(np.log(POWERS / 5) / 0.4) / 2
FLOOR = 0.005  # spread over the classes, so that none is ruled out
MIN_DOUBT = (0.33, 0.6)  # of a suspect, with a good model and with a poor one
MAX_LABELS = 2000  # enough to find the rate of mistakes


class Suspects(NamedTuple):
    """Given labels that are probably wrong, worst first."""

    which: Array  # their positions
    likely: Array  # the class that each looks like
    doubt: Array  # the probability that each is wrong


def find_suspects(evidence: Evidence, error_rate: float) -> Suspects:
    """Look among the held-out labels. The higher the model's own `error_rate`, the more doubt it takes."""
    missed = np.flatnonzero(~evidence.hits)
    if not len(missed):
        return Suspects(missed, missed, np.empty(0))
    sampled = spread_rows(len(evidence.classes), MAX_LABELS)
    as_truth, as_mistake = _chances_of_labels(evidence.held_out[sampled], evidence.classes[sampled])
    log_posterior = np.log(as_truth + as_mistake).sum(axis=2) + LOG_PRIOR_OF_POWERS
    posterior = softmax(log_posterior.reshape(1, -1)).reshape(log_posterior.shape)  # of each rate and power

    as_truth, as_mistake = _chances_of_labels(evidence.held_out[missed], evidence.classes[missed])
    doubt = np.tensordot(posterior, as_mistake / (as_truth + as_mistake), 2).clip(0, 1)
    n_listed = np.count_nonzero(doubt > np.clip(1.5 * error_rate, *MIN_DOUBT))
    worst = np.argsort(-doubt, stable=True)[:n_listed]
    likely = evidence.known[evidence.held_out[missed[worst]].argmax(axis=1)]
    return Suspects(missed[worst], likely, doubt[worst])


def _chances_of_labels(held_out: Array, classes: Array) -> tuple[Array, Array]:
    """The chance of getting each label as the truth, and as a mistake.

    Each has shape (rates, powers, labels).
    """
    n_labels, n_classes = held_out.shape
    logs = np.log(held_out + FLOOR / n_classes)
    is_true = np.array([softmax(power * logs)[np.arange(n_labels), classes] for power in POWERS])
    rates = MISTAKE_RATES[:, None, None]
    return (1 - rates) * is_true, rates * (1 - is_true) / (n_classes - 1)
