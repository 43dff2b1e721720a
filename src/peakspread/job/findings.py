"""What the labels say of the result, in the values and words that every interface shows."""

from collections.abc import Callable
from math import ceil, isnan
from typing import Any, Literal, TypedDict

from peakspread.assessment import Interval
from peakspread.errors import InputError
from peakspread.goals import Advice
from peakspread.job.base import BaseJob
from peakspread.job.job import Job
from peakspread.labels.labels import class_order

ClassName = Any  # the user's own value, or its text where the caller asks for that
Naming = Callable[[Any], ClassName]
Rate = Literal["share", "precision", "recall"]
RATES: tuple[Rate, ...] = ("share", "precision", "recall")

_MOST_LISTED = 5  # pairs of classes, and new groups
_SOURCES = {
    "audit": "an audit of random rows that it did not learn from",
    "held out": "labels that were held out in turn",
}


class Estimate(TypedDict):
    """A share from 0 to 1, with its 90% interval."""

    estimate: float
    low: float
    high: float


class Rates(TypedDict, total=False):
    """A class has these only where the result was assessed. None is a rate that the labels cannot tell."""

    share: Estimate | None  # of the table
    precision: Estimate | None
    recall: Estimate | None


class ClassFindings(Rates):
    code: int
    name: ClassName
    labels: int  # how many were given


class ConfusedPair(TypedDict):
    actual: ClassName
    predicted: ClassName
    share: float  # of the table


class Suspect(TypedDict):
    """A given label that is probably wrong."""

    row: int
    given: ClassName
    likely: ClassName
    doubt: float


class NewGroup(TypedDict):
    """Rows that no label vouches for, and so perhaps a new class."""

    share: float  # of the table
    row: int  # the most typical
    rows: list[int]


class Progress(TypedDict):
    """What the last labels changed, and what the next ones are likely to gain."""

    last_labels: int
    changed: float  # a share of the predictions
    next_labels: int
    gain: float  # in accuracy


class Target(TypedDict):
    """Whether the accuracy that the user wants is reached, and by which rows."""

    accuracy: float
    reached: bool | None
    min_confidence: float | None
    share: float  # of the unlabeled rows, that have this confidence
    text: str


class Verdict(TypedDict):
    """How accurate the result is, and whether to go on labeling."""

    accuracy: Estimate | None
    estimate_kind: str | None
    beats_majority: bool | None
    progress: Progress | None
    headline: str
    basis: str
    warning: str | None
    advice: list[str]


class Quality(Verdict):
    """The verdict, and where to look for errors."""

    confused: list[ConfusedPair]
    suspects: list[Suspect]
    new_groups: list[NewGroup]


class _TargetIfAsked(TypedDict, total=False):
    target: Target


class Findings(Quality, _TargetIfAsked):
    assessed: bool
    classes: list[ClassFindings]


def findings(job: BaseJob, target: float | None = None, name: Naming = str) -> Findings:
    """`target` is the accuracy wanted, and `name` spells a class. Rows count from 0."""
    assessed = False
    of_target: _TargetIfAsked = {}
    if isinstance(job, Job) and job.fit:
        assessed = True
        if target is not None:
            of_target["target"] = judge_target(job, target)
    return {"assessed": assessed, "classes": class_findings(job, name), **quality(job, name), **of_target}


def quality(job: BaseJob, name: Naming, first_row: int = 0) -> Quality:
    """The findings on the result as a whole. Rows count from `first_row`."""
    if not (isinstance(job, Job) and job.fit):
        return {"confused": [], "suspects": [], "new_groups": [], **_no_verdict()}
    with job.settings.machine.running():
        return {
            "confused": _confused(job, name),
            "suspects": _suspects(job, name, first_row),
            "new_groups": _new_groups(job, first_row),
            **_verdict(job),
        }


def class_findings(job: BaseJob, name: Naming) -> list[ClassFindings]:
    """Each class with its number of labels and its rates, in the order in which people list classes."""
    classes = job.labels.classes.tolist()
    counts = job.labels.counts().tolist()
    rates = class_rates(job)
    return [
        {"code": code, "name": name(classes[code]), "labels": counts[code], **rates[code]}
        for code in class_order(job.labels.classes)
    ]


def class_rates(job: BaseJob) -> list[Rates]:
    """The rates of each class, by its code."""
    if not (isinstance(job, Job) and job.fit):
        return [{} for _ in job.labels.classes]
    with job.settings.machine.running():
        assessment = job.fit.assessment
        intervals = zip(assessment.shares, assessment.precision, assessment.recall, strict=True)
    return [
        {"share": as_estimate(share), "precision": as_estimate(precision), "recall": as_estimate(recall)}
        for share, precision, recall in intervals
    ]


def as_given(label: Any) -> ClassName:
    """The naming that keeps the user's own values."""
    return label


def as_estimate(interval: Interval) -> Estimate | None:
    if isnan(interval.estimate):
        return None
    return {"estimate": float(interval.estimate), "low": float(interval.low), "high": float(interval.high)}


def _confused(job: Job, name: Naming) -> list[ConfusedPair]:
    classes = job.labels.classes.tolist()
    return [
        {"actual": name(classes[actual]), "predicted": name(classes[predicted]), "share": float(share)}
        for actual, predicted, share in job.fitted.assessment.confused[:_MOST_LISTED]
    ]


def _suspects(job: Job, name: Naming, first_row: int) -> list[Suspect]:
    columns = [column.tolist() for column in job.suspects()]
    return [
        {"row": row + first_row, "given": name(given), "likely": name(likely), "doubt": doubt}
        for row, given, likely, doubt in zip(*columns, strict=True)
    ]


def _new_groups(job: Job, first_row: int) -> list[NewGroup]:
    groups: list[NewGroup] = []
    for share, places in job.fitted.new_groups[:_MOST_LISTED]:
        rows = (job.pool[places] + first_row).tolist()
        groups.append({"share": float(share), "row": rows[0], "rows": rows})
    return groups


def _no_verdict() -> Verdict:
    return {
        "accuracy": None,
        "estimate_kind": None,
        "beats_majority": None,
        "progress": None,
        "headline": "No estimate yet",
        "basis": "There are too few labels to judge by. Label a few more rows of each class.",
        "warning": None,
        "advice": [],
    }


def _verdict(job: Job) -> Verdict:
    assessment = job.fitted.assessment
    if assessment.kind is None:
        return _no_verdict()
    estimate, low, high = assessment.accuracy
    advice = job.goal.advice
    futile = "This is no better than always naming the largest class."
    return {
        "accuracy": as_estimate(assessment.accuracy),
        "estimate_kind": assessment.kind,
        "beats_majority": assessment.beats_majority,
        "progress": _progress(advice) if advice else None,
        "headline": f"About {estimate:.0%} right",
        "basis": f"Of the rows that the model labels, judged by {_SOURCES[assessment.kind]}. "
        f"The 90% interval is {low:.0%} to {high:.0%}.",
        "warning": futile if assessment.beats_majority is False else None,
        "advice": _advice(advice) if advice else [],
    }


def _progress(advice: Advice) -> Progress:
    return {
        "last_labels": advice.n_last,
        "changed": advice.changed,
        "next_labels": advice.n_next,
        "gain": advice.gain,
    }


def _advice(advice: Advice) -> list[str]:
    which = (
        f"The last {advice.n_last:,} labels"
        if advice.were_last
        else f"Adding {advice.n_last:,} of the labels, chosen at random, to the others"
    )
    if advice.should_stop:
        outlook = "less than a point, so this is a fair place to stop"
    elif advice.is_small_gain:
        outlook = "less than a point, but would narrow the estimate"
    else:
        outlook = f"about {100 * advice.gain:.1f} points of accuracy"
    return [
        f"{which} changed {advice.changed:.1%} of the predictions.",
        f"The next {advice.n_next} are likely to gain {outlook}.",
    ]


def judge_target(job: Job, accuracy: float) -> Target:
    if not 0 < accuracy < 1:
        raise InputError(f"The target accuracy must lie between 0 and 1, so it cannot be {accuracy!r}.")
    with job.settings.machine.running():
        reached, confidence, share = job.fitted.assessment.cutoff(accuracy)
    # Outputs show four decimals. Rounding up lets no less certain row in.
    cutoff = None if isnan(confidence) else ceil(confidence * 1e4) / 1e4
    verdict = {True: "is reached", False: "is not reached", None: "may or may not be reached"}[reached]
    text = f"The target of {100 * accuracy:g}% {verdict}."
    if not reached and cutoff is None:
        text += " The labels support no confidence cut-off for it."
    elif not reached:
        text += f" Rows with a confidence of {cutoff:g} or more meet it: {share:.0%} of the unlabeled rows."
    return {"accuracy": accuracy, "reached": reached, "min_confidence": cutoff, "share": share, "text": text}
