"""What a table of annotations comes to."""

import pickle

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from peakspread import PeakSpreading
from peakspread.labels.annotations import Annotations, Answer, Draw, Voter, class_array, concatenate
from peakspread.labels.labels import Labels

lines = st.tuples(st.integers(0, 5), st.sampled_from("abc"), st.sampled_from(Answer), st.sampled_from(Draw))


def one_line(step, row, name, answer, draw):
    voter = Voter(f"file {step % 2}")
    return Annotations.of(voter, [row], 0, class_array([name]), answers=answer, draws=draw, steps=step)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(lines, min_size=1, max_size=12))
def test_the_table_comes_to_what_replaying_its_lines_would(lines):
    names, steps, last, audited = {}, {}, {}, set()
    for step, (row, name, answer, draw) in enumerate(lines, 1):
        last[row] = answer
        if answer == Answer.PRESENT:
            names[row], steps[row] = name, step
        if answer in (Answer.PRESENT, Answer.PENDING) and draw == Draw.AUDIT:
            audited.add(row)
        if answer == Answer.CLEARED:
            names.pop(row, None)
            steps.pop(row, None)
            audited.discard(row)

    labels = Labels(concatenate([one_line(step, *line) for step, line in enumerate(lines, 1)]))
    assert list(labels.names_of(np.arange(6)).items()) == sorted(names.items())
    assert labels.classes.tolist() == list(dict.fromkeys(name for _, name in sorted(names.items())))
    assert labels.audited.tolist() == sorted(audited)
    assert labels.skipped.tolist() == sorted(
        r for r in last.keys() - names.keys() if last[r] == Answer.SKIPPED
    )
    assert labels.recent.tolist() == sorted(steps, key=steps.get)[-1:]


def test_targets_are_certain_and_count_a_listed_class():
    labels = Labels.of(np.array([2, 5, 7]), np.array([1, 0, 1]), class_array(["a", "b"])).within("abc")
    targets = labels.targets(np.array([1, 2]))
    assert (labels.classes.tolist(), labels.counts().tolist()) == (["b", "a", "c"], [2, 1, 0])
    assert targets.probabilities.toarray().tolist() == [[0, 1, 0], [1, 0, 0]]
    assert targets.weights.tolist() == [1, 1]


def test_a_batch_takes_only_its_own_labels_to_a_worker():
    labels = Labels.of(np.arange(100_000), np.arange(100_000) % 2, class_array(["a", "b"]))
    part = labels.between(501, 504)
    assert (part.rows.tolist(), part.codes.tolist()) == ([0, 1, 2], [1, 0, 1])
    assert len(pickle.dumps(part)) < 5_000


def test_relabel_knows_how_its_rows_were_drawn(pets):
    X, truth, y = pets("abc")
    model = PeakSpreading().fit(X, y)
    audited, suggested = model.audit(4), model.suggest(3)
    for rows in (suggested, [*audited, 299]):
        for row in rows:
            y[row] = truth[row]
        labels = model.relabel(y)._job.labels
        assert labels.recent.tolist() == sorted(rows)
    draws = {row: draw for row, draw in zip(labels.rows, labels.draws, strict=True) if draw != Draw.UNKNOWN}
    assert draws == dict.fromkeys(audited, Draw.AUDIT) | dict.fromkeys(suggested, Draw.SUGGESTED)
