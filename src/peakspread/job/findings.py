"""What the labels say of the result, in the values and words that every interface shows."""

from math import isnan
from typing import Any

import numpy as np

from peakspread.job.job import Job
from peakspread.job.summary import class_order, describe_interval
from peakspread.stages.assessment import Advice, Assessment
from peakspread.stages.assessment.advice import NEXT_LABELS

Findings = dict[str, Any]

_MOST_LISTED = 5  # pairs of classes, and new groups
_SMALL_GAIN = 0.01
_SOURCES = {
    "audit": "random rows that it did not learn from",
    "held out": "labels that were held out in turn",
}
_NO_ESTIMATE: Findings = {
    "accuracy": None,
    "headline": "No estimate yet",
    "basis": "There are too few labels to judge by. Label a few more rows of each class.",
    "warning": None,
    "advice": [],
}


def findings(job: Job) -> Findings:
    """Class names are text, and rows count from 0."""
    names = list(map(str, job.labels.classes.tolist()))
    counts = np.bincount(job.labels.codes, minlength=len(names)).tolist()
    classes = [{"code": c, "name": names[c], "labels": counts[c]} for c in class_order(job.labels.classes)]
    if not (assessment := job.fit and job.fit.assessment):
        nothing: Findings = {"confused": [], "suspects": [], "new_groups": []}
        return {"assessed": False, "classes": classes, **nothing, **_NO_ESTIMATE}
    with job.settings.machine.running():
        rates = {"share": assessment.shares, "precision": assessment.precision, "recall": assessment.recall}
        return {
            "assessed": True,
            "classes": [
                line | {rate: describe_interval(intervals[line["code"]]) for rate, intervals in rates.items()}
                for line in classes
            ],
            "confused": [
                {"actual": names[actual], "predicted": names[predicted], "share": float(share)}
                for actual, predicted, share in assessment.confused[:_MOST_LISTED]
            ],
            "suspects": [
                {"row": row, "given": str(given), "likely": str(likely)}
                for row, given, likely, _ in zip(*(part.tolist() for part in job.suspects()), strict=True)
            ],
            "new_groups": [
                {"share": float(share), "row": int(job.pool[places[0]]), "rows": job.pool[places].tolist()}
                for share, places in assessment.new_groups[:_MOST_LISTED]
            ],
            **(_verdict(assessment) if assessment.kind else _NO_ESTIMATE),
        }


def _verdict(assessment: Assessment) -> Findings:
    estimate, low, high = assessment.accuracy
    futile = "This is no better than always naming the largest class."
    return {
        "accuracy": describe_interval(assessment.accuracy),
        "headline": f"About {estimate:.0%} right",
        "basis": f"Of the rows that the model labels, judged by {_SOURCES[str(assessment.kind)]}. "
        f"The 90% interval is {low:.0%} to {high:.0%}.",
        "warning": futile if assessment.beats_majority is False else None,
        "advice": _advice(assessment.advice),
    }


def _advice(advice: Advice) -> list[str]:
    changed, n_last, gain = advice
    if isnan(changed) or isnan(gain):
        return []
    outlook = (
        "less than a point, so this is a fair place to stop"
        if gain < _SMALL_GAIN
        else f"about {100 * gain:.1f} points of accuracy"
    )
    return [
        f"The last {n_last:,} of the labels changed {changed:.1%} of the predictions.",
        f"The next {NEXT_LABELS} are likely to gain {outlook}.",
    ]
