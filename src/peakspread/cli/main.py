"""The `peakspread` command: run one of its commands, and turn a failure into a message."""

import gc
import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from peakspread.cli.arguments import build_parser
from peakspread.errors import InputError


def run_process() -> int:
    """The entry point. Libraries make most of a short run's objects, and collecting those is wasted time."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()  # spares them a last collection at exit
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    options = build_parser().parse_args(arguments)
    options.started, options.progress = time.perf_counter(), sys.stderr.isatty()
    if getattr(options, "jobs", None) and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(options.jobs)  # read once, on import
    logging.getLogger("peakspread.columns").setLevel(logging.ERROR)  # the summary says the same
    try:
        with _stopping_cleanly():
            import_module(f"peakspread.cli.commands.{options.command}").run(options)
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Keep Python from complaining as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt as stop:
        return _fail("Interrupted.", 128 + (stop.args[0] if stop.args else signal.SIGINT))
    except (InputError, OSError, MemoryError) as error:
        return _fail(describe_failure(error))
    return 0


def describe_failure(error: InputError | OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "Out of memory. Use fewer columns (--features), or a CSV or Parquet file."
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."
    flags = " or ".join(f"--{option}" for option in error.options)
    return f"{error} Pass {flags}." if flags else str(error)


def _fail(message: str, status: int = 1) -> int:
    print(f"peakspread: {message}", file=sys.stderr)
    return status


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Treat `kill` and a closed terminal like Ctrl-C, so that temporary files are removed."""

    def stop(number: int, frame: object) -> None:
        raise KeyboardInterrupt(number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # Under nohup, SIGHUP stays ignored.
    numbers = [number for number in numbers if signal.getsignal(number) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    for number in numbers:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
