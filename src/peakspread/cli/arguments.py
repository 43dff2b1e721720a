"""The commands and their options. Nothing heavy is imported here, so that `--help` is instant."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from typing import Any

from peakspread import __version__
from peakspread.embedding import DEFAULT_TEXT_MODEL


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="peakspread", description="Label a large table from a handful of labeled rows."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, about: str) -> ArgumentParser:
        return commands.add_parser(name, help=about, description=f"{about[0].upper()}{about[1:]}.")

    command("demo", "label handwritten digits from a few labels, and write a report to look at")

    serve = command("serve", "label a table in the browser, one key a row")
    serve.add_argument(
        "--port", type=_number(int, 0, 65535), metavar="N", help="default: 8765, if it is free"
    )
    serve.add_argument("--no-browser", action="store_true", help="only print the address")
    serve.add_argument("--store", metavar="FILE", help="where labels are saved (default: beside the input)")

    label = command("label", "give every row of a partly labeled table a label")
    _add_output(label, labels_rows=True)
    label.add_argument("--report", metavar="FILE", help="write a page with a map of the result (.html)")
    label.add_argument("--save-model", metavar="FILE", help="save the model for `predict` (.npz)")
    label.add_argument(
        "--target", type=_number(float, 0.01, 0.999), metavar="P", help="say whether this accuracy is reached"
    )
    label.add_argument(
        "--explain", action="store_true", help="add each row's runner-up class and nearest labeled row"
    )
    label.add_argument(
        "--method", choices=["default", "paper"], default="default", help="paper runs IDPC-LGC as published"
    )

    suggest = command("suggest", "write the rows that are most worth labeling next")
    suggest.add_argument("-n", type=_number(int, 1), default=30, help="how many rows (default: 30)")
    _add_output(suggest, labels_rows=False)

    audit = command("audit", "write random rows, whose labels will measure the accuracy")
    audit.add_argument("-n", type=_number(int, 1), default=100, help="how many rows (default: 100)")
    _add_output(audit, labels_rows=False)

    predict = command("predict", "label a table with a saved model")
    predict.add_argument("model", metavar="MODEL", help="a file from `label --save-model`")
    _add_output(predict, labels_rows=True)

    evaluate = command("evaluate", "hide a table's labels, and show accuracy by label count")
    evaluate.add_argument("-o", "--plot", metavar="FILE", help="draw the curves (.png, .svg or .pdf)")

    for fitting in (serve, label, suggest, audit, evaluate):
        _add_labels_and_features(fitting)
    for reading in (serve, label, suggest, audit, predict, evaluate):
        _add_input(reading)
    return parser


def _add_output(parser: ArgumentParser, labels_rows: bool) -> None:
    add = parser.add_argument
    add(
        "-o",
        "--output",
        default="-",
        metavar="OUT",
        help="a file, whose ending gives its format (default: print CSV)",
    )
    if labels_rows:
        add(
            "--min-confidence",
            type=_number(float, 0, 1),
            default=0,
            metavar="P",
            help="leave less certain rows blank",
        )
        add("--scheduler", metavar="ADDRESS", help="label the rows on this Dask cluster")


def _add_labels_and_features(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("labels").add_argument
    many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    add("--label-column", metavar="NAME", help="default: the column named label, class or target")
    add("--labels", metavar="FILE", help="filled-in forms, labels by identifier, or one label a row", **many)
    add("--id-column", metavar="NAME", help="the column that joins those files to the table")
    add("--skip-unmatched", action="store_true", help="go on although many of their labels find no row")
    add("--classes", metavar="NAME", help="the class names, or a file that lists them", **many)
    add(
        "--unlabeled",
        metavar="VALUE",
        action="extend",
        nargs="+",
        help="what marks an unlabeled row, besides an empty cell",
    )

    add = parser.add_argument_group("features").add_argument
    add("--features", metavar="NAME", help="use only these columns", **many)
    add("--ignore", metavar="NAME", help="leave these columns out", **many)
    add("--categorical", metavar="NAME", help="read these columns as categories", **many)
    add("--text-column", metavar="NAME", action="append", default=[], help="embed this column's text")
    add("--image-column", metavar="NAME", action="append", default=[], help="embed the pictures it names")
    add("--text-model", metavar="MODEL", default=DEFAULT_TEXT_MODEL, help="default: chosen by the language")
    add("--metric", choices=["euclidean", "cosine"], default="auto", help="default: cosine for embeddings")
    add(
        "--scale",
        choices=["auto", "yes", "no"],
        default="auto",
        help="auto scales columns in different units",
    )


def _add_input(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input", metavar="INPUT", help="a table file, a folder of Parquet files, or - for standard input"
    )
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")

    add = parser.add_argument_group("reading (each is recognized if not given)").add_argument
    add("--sheet", metavar="NAME", help="the sheet of an Excel workbook")
    add("--table", metavar="NAME", help="the table of a SQLite database")
    add("--encoding", type=_encoding, metavar="NAME", help="such as utf-8, cp1251 or shift_jis")
    add("--separator", type=_separator, metavar="CHARACTER", help="one character, or tab")
    add("--header-row", type=_number(int, 0), metavar="N", help="the line with the column names; 0 for none")
    add("--decimal", choices=["point", "comma"], help="the decimal mark")
    add("--date-order", choices=["dmy", "mdy"], help="how to read 01/02/2024")

    add = parser.add_argument_group("computing").add_argument
    add("--jobs", type=_number(int, 1), metavar="N", help="how many cores to use (default: all)")
    add("--device", choices=["cpu", "cuda"], default="cpu", help="cuda searches wide data on a GPU")


def _number(kind: type, low: float, high: float = float("inf")) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= kind(text) <= high:
            raise ArgumentTypeError(
                f"must be {low} or more" if high == float("inf") else f"must be {low} to {high}"
            )
        return kind(text)

    return number


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"there is no encoding named {name!r}") from None
    return name


def _separator(text: str) -> str:
    separator = "\t" if text in ("tab", "\\t") else text
    if len(separator.encode()) != 1 or separator in '"\r\n':
        raise ArgumentTypeError("must be one ASCII character, or tab")
    return separator
