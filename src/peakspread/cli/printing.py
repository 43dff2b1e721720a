"""Print the summary of a run, for people or as JSON."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from unicodedata import east_asian_width

from peakspread.job.findings import RATES
from peakspread.job.summary import Summary
from peakspread.sources.names import listed

_SHOWN_CLASSES = 100
_SHOWN_LEFT_OUT = 20
_SHOWN_SUSPECTS = _SHOWN_COLUMNS = 5
_SHOWN_PAIRS = 3
_KINDS = {"audit": "an audit of random rows", "held out": "held-out labels"}


def print_summary(summary: Summary, options: Namespace, stdout_is_free: bool) -> None:
    summary = {**summary, "seconds": round(time.perf_counter() - options.started, 2)}
    if options.json:
        print(json.dumps(summary, allow_nan=False), file=sys.stdout if stdout_is_free else sys.stderr)
    else:
        print("\n".join(map(printable, _lines(summary))), file=sys.stderr)


def printable(text: str) -> str:
    """Keep control characters in a cell from steering the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _lines(summary: Summary) -> Iterator[str]:
    yield f"{summary['input']}: {summary['rows']:,} rows, {summary['seconds']:.1f} s"
    yield from summary["notes"]
    yield from _left_out_lines(summary.get("rows_left_out", []))
    features = [
        name if kind == "number" else f"{name} ({kind})" for name, kind in summary["features"].items()
    ]
    yield f"Features{', scaled' if summary.get('scaled') else ''}: {listed(features)}"
    if len(importances := summary.get("importances", {})) > 1:
        most = sorted(importances, key=lambda name: -importances[name])[:_SHOWN_COLUMNS]
        yield f"Columns that mattered most: {listed([f'{name} {importances[name]:.0%}' for name in most])}"
    for reason in dict.fromkeys(summary["left_out"].values()):
        names = [name for name, why in summary["left_out"].items() if why == reason]
        hint = {"free text": "; see --text-column", "pictures": "; see --image-column"}.get(reason, "")
        yield f"Left out ({reason}{hint}): {listed(names)}"
    if summary.get("unlabeled"):
        yield "Unlabeled: " + listed(
            [f"{count:,} {mark or 'empty'}" for mark, count in summary["unlabeled"].items()]
        )
    yield from _label_lines(summary)
    if "classes" in summary:
        yield from _class_lines(summary)
    if "accuracy" in summary:
        yield from _quality_lines(summary)
    if "suggested" in summary:
        yield f"Suggested {len(summary['suggested']):,} rows. Label them and pass the file to --labels."


def _left_out_lines(rows: list[Summary]) -> Iterator[str]:
    for row in rows[:_SHOWN_LEFT_OUT]:
        yield "Row {row:,} is left unlabeled: {reason}.".format(**row)
    if len(rows) > _SHOWN_LEFT_OUT:
        yield "More rows are left unlabeled. They have the status `empty`, and --json says why."


def _label_lines(summary: Summary) -> Iterator[str]:
    if summary.get("changed_labels"):
        yield f"Labels changed by a later file: {summary['changed_labels']:,}"
    for name, count in summary.get("unmatched_labels", {}).items():
        yield f"Labels in {name} whose rows the table no longer has, or has with other cells: {count:,}"


def _class_lines(summary: Summary) -> Iterator[str]:
    classes, rates = summary["classes"], RATES if summary.get("accuracy") else ()
    rows = [("class", "given", "inferred", *rates)]
    rows += [
        (str(c["label"]), f"{c['given']:,}", f"{c['inferred']:,}", *(_percent(c[rate]) for rate in rates))
        for c in classes[:_SHOWN_CLASSES]
    ]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    yield ""
    for name, *figures in rows:
        yield "  ".join(["", name + " " * (widths[0] - _width(name)), *map(str.rjust, figures, widths[1:])])
    if len(classes) > _SHOWN_CLASSES:
        yield f"  and {len(classes) - _SHOWN_CLASSES:,} more classes, which --json lists"
    yield ""
    why = " (no path leads to a labeled row, so their label is a guess)" if summary["isolated"] else ""
    yield f"Isolated rows: {summary['isolated']:,}{why}"
    if summary["left_blank"]:
        yield f"Left blank by --min-confidence: {summary['left_blank']:,}"


def _width(text: str) -> int:
    """A terminal gives a Chinese character two places."""
    return sum(1 + (east_asian_width(letter) in "WF") for letter in text)


def _percent(interval: dict[str, float] | None) -> str:
    if interval is None:
        return "unknown"
    return f"{interval['estimate']:.0%} ({100 * interval['low']:.0f}-{100 * interval['high']:.0f})"


def _quality_lines(summary: Summary) -> Iterator[str]:
    if accuracy := summary["accuracy"]:
        figures = "{estimate:.0%} (90% interval {low:.0%} to {high:.0%})".format(**accuracy)
        yield f"Estimated accuracy: {figures}, from {_KINDS[summary['estimate_kind']]}"
    else:
        yield "Estimated accuracy: unknown, as there are too few labels"
    sentences = [summary["warning"], summary.get("target", {}).get("text"), *summary["advice"]]
    yield from (f"  {sentence}" for sentence in sentences if sentence)
    if confused := summary["confused"][:_SHOWN_PAIRS]:
        pairs = ["{actual} taken for {predicted} ({share:.1%} of rows)".format(**pair) for pair in confused]
        yield f"Most often confused: {listed(pairs)}"
    for group in summary["new_groups"]:
        yield f"Possible new class: {group['share']:.0%} of the table, such as rows {listed(group['rows'])}"
    if suspects := summary["suspects"]:
        yield "Given labels to check:"
        for suspect in suspects[:_SHOWN_SUSPECTS]:
            yield "  row {row} is labeled {given} but looks like {likely}".format(**suspect)
    if summary["next_rows"]:
        yield f"Rows to label next: {listed(summary['next_rows'])}"
