import numpy as np
import pytest

from benchmarks import accuracy, card, estimates, generated, peers


def test_calibration_error_by_hand():
    confidence, right = np.array([1, 0.95, 0.55, 0.55]), np.array([True, False, True, True])
    assert estimates.calibration_error(confidence, right) == pytest.approx((0.95 + 0.9) / 4)


def test_accuracy_leaves_out_the_given_labels():
    truth = np.array([0, 1, 1, 0])
    assert card.accuracy(np.array([0, 1, 1, 1]), truth, card.reveal(truth, [0, 1])) == 50


def test_the_comparison_picks_the_best_peer_for_each_cell():
    ours = {("a", regime): 80.0 for regime in card.REGIMES}
    scores = [{"p": 90, "q": 60}, {"p": 60, "q": 81}, {"p": 60, "q": 75}]
    table, means, summary = accuracy.comparison(ours, dict(zip(ours, scores, strict=True)))
    assert "| a | 80.0 (-10.0) | 80.0 (-1.0) | 80.0 (+5.0) | p |" in table
    assert "| best peer in hindsight | 82.00 |" in means
    assert "1 of 3" in summary


@pytest.mark.parametrize("generate", [generated.table, generated.embeddings])
def test_generated_classes_are_neither_trivial_nor_hopeless(generate):
    X, truth = generate(3000)
    y = next(card.draws(truth, "5/class"))
    assert 40 < card.accuracy(peers.nearest_label(X, y), truth, y) < 90
