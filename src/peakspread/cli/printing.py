"""Print the summary of a run, for people or as JSON."""

import json
import sys
import time
from argparse import Namespace
from collections.abc import Iterator
from unicodedata import east_asian_width

from peakspread.job.findings import RATES, Estimate, Quality, Target
from peakspread.job.summary import RowLeftOut, Summary
from peakspread.sources.names import listed

_SHOWN_CLASSES = 100
_SHOWN_LEFT_OUT = 20
_SHOWN_SUSPECTS = 5
_SHOWN_COLUMNS = 5
_SHOWN_PAIRS = 3
_KINDS = {"audit": "an audit of random rows", "held out": "held-out labels"}


def print_summary(summary: Summary, options: Namespace, stdout_is_free: bool) -> None:
    seconds = round(time.perf_counter() - options.started, 2)
    if options.json:
        print(_as_json(summary, seconds), file=sys.stdout if stdout_is_free else sys.stderr)
    else:
        print("\n".join(map(printable, _lines(summary, seconds))), file=sys.stderr)


def printable(text: str) -> str:
    """Keep control characters in a cell from steering the terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def _as_json(summary: Summary, seconds: float) -> str:
    flat: dict[str, object] = {**summary, **summary.get("quality", {}), "seconds": seconds}
    flat.pop("quality", None)
    return json.dumps(flat, allow_nan=False)


def _lines(summary: Summary, seconds: float) -> Iterator[str]:
    yield f"{summary['input']}: {summary['rows']:,} rows, {seconds:.1f} s"
    yield from summary["notes"]
    yield from _left_out_lines(summary.get("rows_left_out", []))
    yield from _column_lines(summary)
    yield from _label_lines(summary)
    if "classes" in summary:
        yield from _class_lines(summary)
    if "quality" in summary:
        yield from _accuracy_lines(summary["quality"], summary.get("target"))
        yield from _error_lines(summary["quality"])
    if summary.get("next_rows"):
        yield f"Rows to label next: {listed(summary['next_rows'])}"
    if "suggested" in summary:
        yield f"Suggested {len(summary['suggested']):,} rows. Label them and pass the file to --labels."


def _left_out_lines(rows: list[RowLeftOut]) -> Iterator[str]:
    for row in rows[:_SHOWN_LEFT_OUT]:
        yield f"Row {row['row']:,} is left unlabeled: {row['reason']}."
    if len(rows) > _SHOWN_LEFT_OUT:
        yield "More rows are left unlabeled. They have the status `empty`, and --json says why."


def _column_lines(summary: Summary) -> Iterator[str]:
    features = [
        name if kind == "number" else f"{name} ({kind})" for name, kind in summary["features"].items()
    ]
    yield f"Features{', scaled' if summary.get('scaled') else ''}: {listed(features)}"
    for name, kind in summary["features"].items():
        if kind == "text":
            model = summary["text_models"].get(name, "none, as it is read by its words and letters")
            yield f"Text model for {name}: {model}"
    importances = summary.get("importances", {})
    if len(importances) > 1:
        largest = sorted(importances, key=lambda name: -importances[name])[:_SHOWN_COLUMNS]
        shares = [f"{name} {importances[name]:.0%}" for name in largest]
        yield f"Columns that mattered most: {listed(shares)}"
    for reason in dict.fromkeys(summary["left_out"].values()):
        names = [name for name, why in summary["left_out"].items() if why == reason]
        yield f"Left out ({reason}): {listed(names)}"


def _label_lines(summary: Summary) -> Iterator[str]:
    if summary.get("unlabeled"):
        counts = [f"{count:,} {mark or 'empty'}" for mark, count in summary["unlabeled"].items()]
        yield f"Unlabeled: {listed(counts)}"
    if summary.get("changed_labels"):
        yield f"Labels changed by a later file: {summary['changed_labels']:,}"
    for name, count in summary.get("unmatched_labels", {}).items():
        yield f"Labels in {name} whose rows the table no longer has, or has with other cells: {count:,}"


def _class_lines(summary: Summary) -> Iterator[str]:
    classes = summary["classes"]
    has_estimate = "quality" in summary and summary["quality"]["accuracy"] is not None
    rates = RATES if has_estimate else ()
    table = [["class", "given", "inferred", *rates]]
    for item in classes[:_SHOWN_CLASSES]:
        percents = [_percent(item[rate]) for rate in rates]
        table.append([str(item["label"]), f"{item['given']:,}", f"{item['inferred']:,}", *percents])
    yield ""
    yield from _aligned(table)
    if len(classes) > _SHOWN_CLASSES:
        yield f"  and {len(classes) - _SHOWN_CLASSES:,} more classes, which --json lists"
    yield ""
    why = " (no path leads to a labeled row, so their label is a guess)" if summary["isolated"] else ""
    yield f"Isolated rows: {summary['isolated']:,}{why}"
    if summary["left_blank"]:
        yield f"Left blank by --min-confidence: {summary['left_blank']:,}"


def _aligned(table: list[list[str]]) -> Iterator[str]:
    """Indented lines, with the first column to the left and the others to the right."""
    name_width, *widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    for name, *figures in table:
        padded_name = name + " " * (name_width - _width(name))
        yield "  ".join(["", padded_name, *map(str.rjust, figures, widths)])


def _width(text: str) -> int:
    """A terminal gives a Chinese character two places."""
    return sum(2 if east_asian_width(letter) in ("W", "F") else 1 for letter in text)


def _percent(rate: Estimate | None) -> str:
    if rate is None:
        return "unknown"
    return f"{rate['estimate']:.0%} ({100 * rate['low']:.0f}-{100 * rate['high']:.0f})"


def _accuracy_lines(quality: Quality, target: Target | None) -> Iterator[str]:
    accuracy = quality["accuracy"]
    kind = quality["estimate_kind"]
    if accuracy and kind:
        interval = f"90% interval {accuracy['low']:.0%} to {accuracy['high']:.0%}"
        yield f"Estimated accuracy: {accuracy['estimate']:.0%} ({interval}), from {_KINDS[kind]}"
    else:
        yield "Estimated accuracy: unknown, as there are too few labels"
    if quality["warning"]:
        yield f"  {quality['warning']}"
    if target:
        yield f"  {target['text']}"
    for sentence in quality["advice"]:
        yield f"  {sentence}"


def _error_lines(quality: Quality) -> Iterator[str]:
    pairs = [
        f"{pair['actual']} taken for {pair['predicted']} ({pair['share']:.1%} of rows)"
        for pair in quality["confused"][:_SHOWN_PAIRS]
    ]
    if pairs:
        yield f"Most often confused: {listed(pairs)}"
    for group in quality["new_groups"]:
        yield f"Possible new class: {group['share']:.0%} of the table, such as rows {listed(group['rows'])}"
    if quality["suspects"]:
        yield "Given labels to check:"
    for suspect in quality["suspects"][:_SHOWN_SUSPECTS]:
        yield f"  row {suspect['row']} is labeled {suspect['given']} but looks like {suspect['likely']}"
