"""The cheap models that imitate the ensemble on a large table."""

from functools import partial

import numpy as np

from peakspread.model.student import MAX_LOSS, fit_student
from peakspread.model.student.prototypes import Prototypes
from peakspread.model.student.trees import FewTrees
from peakspread.numerics.probabilities import margins


def test_a_student_answers_easy_rows_and_leaves_the_rest():
    X = np.random.default_rng(0).standard_normal((16_000, 4), np.float32)
    first = 1 / (1 + np.exp(-4 * (X[:, 0] + X[:, 1])))
    probabilities, unusual = np.column_stack([first, 1 - first]), X[:, 2] > 2
    student = fit_student(FewTrees.fit, X[:8000], probabilities[:8000], unusual[:8000])
    guesses, is_sure, is_usual = student.guess_from(X[8000:])
    sure = is_sure & is_usual
    new = probabilities[8000:]
    assert sure.mean() > 0.7
    assert ((new.max(axis=1) - new[np.arange(8000), guesses.argmax(axis=1)]) * sure).mean() < 2 * MAX_LOSS
    assert sure[unusual[8000:]].mean() < 0.05
    assert not student.guess_from(X[:5] + np.float32(100)).is_usual.any()


def test_no_student_is_kept_where_trees_cannot_imitate():
    rng = np.random.default_rng(0)
    X, probabilities = rng.standard_normal((2000, 4), np.float32), rng.dirichlet([0.2, 0.2], 2000)
    assert fit_student(FewTrees.fit, X, probabilities, np.zeros(2000, bool)) is None


def test_prototypes_answer_near_the_rows_that_they_saw_and_nowhere_else():
    rng = np.random.default_rng(0)
    means, codes = 4 * rng.standard_normal((60, 20), np.float32), rng.integers(59, size=4000)
    points = means[codes] + rng.standard_normal((4000, 20), np.float32)
    table = np.eye(3, dtype=np.float32)[codes % 3]
    teach = partial(Prototypes.fit, means, np.full(60, 20.0))
    student = fit_student(teach, points[:3000], table[:3000], codes[:3000] == 0)
    guesses, _, is_usual = student.guess_from(points[3000:])
    assert (guesses.argmax(axis=1) == codes[3000:] % 3).all()
    assert not is_usual[codes[3000:] == 0].any()
    assert np.mean(is_usual & (margins(guesses) > 0.9)) > 0.95
    # The last prototype was shown no row, and the other point lies far from all.
    assert not student.guess_from(np.array([means[59], 9 * means[1]])).is_usual.any()
