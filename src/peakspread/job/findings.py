"""What the labels say of the result, in the values and words that every interface shows."""

from collections.abc import Callable
from math import ceil, isnan
from typing import Any

import numpy as np

from peakspread.assessment import Assessment, Interval
from peakspread.assessment.advice import NEXT_LABELS
from peakspread.errors import InputError
from peakspread.job.base import BaseJob
from peakspread.job.job import Job
from peakspread.labels.labels import class_order

Findings = dict[str, Any]
RATES = ("share", "precision", "recall")

_MOST_LISTED = 5  # pairs of classes, and new groups
_SMALL_GAIN = 0.01
_WIDE_INTERVAL = 0.15  # too little is known of such a result to advise stopping
_SOURCES = {
    "audit": "an audit of random rows that it did not learn from",
    "held out": "labels that were held out in turn",
}
_NO_ESTIMATE: Findings = {
    "accuracy": None,
    "estimate_kind": None,
    "beats_majority": None,
    "progress": None,
    "headline": "No estimate yet",
    "basis": "There are too few labels to judge by. Label a few more rows of each class.",
    "warning": None,
    "advice": [],
}


def findings(
    job: BaseJob, target: float | None = None, name: Callable[[Any], Any] = str, first_row: int = 0
) -> Findings:
    """`target` is the accuracy wanted. `name` spells a class, and rows count from `first_row`."""
    if target is not None and not 0 < target < 1:
        raise InputError(f"The target accuracy must lie between 0 and 1, so it cannot be {target!r}.")
    names, classes = list(map(name, job.labels.classes.tolist())), class_lines(job, name)
    if not (isinstance(job, Job) and job.fit):
        nothing: Findings = {"confused": [], "suspects": [], "new_groups": []}
        return {"assessed": False, "classes": classes, **nothing, **_NO_ESTIMATE}
    with job.settings.machine.running():
        assessment = job.fit.assessment
        found = {
            "assessed": True,
            "classes": classes,
            "confused": [
                {"actual": names[actual], "predicted": names[predicted], "share": float(share)}
                for actual, predicted, share in assessment.confused[:_MOST_LISTED]
            ],
            "suspects": [
                {"row": row + first_row, "given": name(given), "likely": name(likely), "doubt": doubt}
                for row, given, likely, doubt in zip(*(part.tolist() for part in job.suspects()), strict=True)
            ],
            "new_groups": [
                {"share": float(share), "row": rows[0], "rows": rows}
                for share, places in assessment.new_groups[:_MOST_LISTED]
                for rows in [(job.pool[places] + first_row).tolist()]
            ],
            **(_verdict(assessment) if assessment.kind else _NO_ESTIMATE),
        }
        return found if target is None else found | {"target": _target(assessment, target)}


def class_lines(job: BaseJob, name: Callable[[Any], Any]) -> list[Findings]:
    """Each class with its number of labels and, given an assessment, the interval of each of `RATES`."""
    classes = job.labels.classes.tolist()
    counts = np.bincount(job.labels.codes, minlength=len(classes)).tolist()
    rates = {}
    if isinstance(job, Job) and job.fit:
        with job.settings.machine.running():
            assessment = job.fit.assessment
            rates = dict(
                zip(RATES, (assessment.shares, assessment.precision, assessment.recall), strict=True)
            )
    return [
        {"code": code, "name": name(classes[code]), "labels": counts[code]}
        | {rate: _interval(intervals[code]) for rate, intervals in rates.items()}
        for code in class_order(job.labels.classes)
    ]


def _interval(interval: Interval) -> dict[str, float] | None:
    return None if isnan(interval.estimate) else {key: float(x) for key, x in interval._asdict().items()}


def _verdict(assessment: Assessment) -> Findings:
    estimate, low, high = assessment.accuracy
    changed, n_last, gain = assessment.advice
    progress = {"last_labels": n_last, "changed": changed, "next_labels": NEXT_LABELS, "gain": gain}
    known = not isnan(changed + gain)
    futile = "This is no better than always naming the largest class."
    return {
        "accuracy": _interval(assessment.accuracy),
        "estimate_kind": assessment.kind,
        "beats_majority": assessment.beats_majority,
        "progress": progress if known else None,
        "headline": f"About {estimate:.0%} right",
        "basis": f"Of the rows that the model labels, judged by {_SOURCES[str(assessment.kind)]}. "
        f"The 90% interval is {low:.0%} to {high:.0%}.",
        "warning": futile if assessment.beats_majority is False else None,
        "advice": _advice(assessment) if known else [],
    }


def _advice(assessment: Assessment) -> list[str]:
    changed, n_last, gain = assessment.advice
    examples = assessment.evidence.examples
    in_order = examples.recent is not None and (examples.recent & ~examples.audited).sum() == n_last
    which = f"The last {n_last:,} labels" if in_order else f"A random {n_last:,} of the labels"
    _, low, high = assessment.accuracy
    if gain >= _SMALL_GAIN:
        outlook = f"about {100 * gain:.1f} points of accuracy"
    elif high - low > _WIDE_INTERVAL:
        outlook = "less than a point, but would narrow the estimate"
    else:
        outlook = "less than a point, so this is a fair place to stop"
    return [
        f"{which} changed {changed:.1%} of the predictions.",
        f"The next {NEXT_LABELS} are likely to gain {outlook}.",
    ]


def _target(assessment: Assessment, accuracy: float) -> Findings:
    reached, confidence, share = assessment.cutoff(accuracy)
    # Outputs show four decimals. Rounding up lets no less certain row in.
    cutoff = None if isnan(confidence) else ceil(confidence * 1e4) / 1e4
    verdict = {True: "is reached", False: "is not reached", None: "may or may not be reached"}[reached]
    text = f"The target of {100 * accuracy:g}% {verdict}."
    if not reached:
        text += (
            f" Rows with a confidence of {cutoff:g} or more meet it: {share:.0%} of the unlabeled rows."
            if cutoff is not None
            else " The labels support no confidence cut-off for it."
        )
    return {"accuracy": accuracy, "reached": reached, "min_confidence": cutoff, "share": share, "text": text}
