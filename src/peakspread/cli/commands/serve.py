"""`peakspread serve`: label a table in the browser."""

import json
import re
import sys
import threading
import webbrowser
from argparse import Namespace
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from peakspread.atomic import scratch_folder
from peakspread.cli.main import describe_failure
from peakspread.cli.options import open_input, read_given, settings_of
from peakspread.errors import InputError
from peakspread.labels.ledger import Ledger
from peakspread.labels.store import LabelStore
from peakspread.progress import watching
from peakspread.sources.table import Table
from peakspread.web.app import make_app
from peakspread.web.server import serving
from peakspread.web.site import Site
from peakspread.web.workspace import Workspace

_FAREWELL_SECONDS = 3  # for a browser that is just starting to come and hear of a failure


def run(options: Namespace) -> None:
    path = _store_path(options)
    options.labels = [name for name in options.labels if Path(name).resolve() != path.resolve()]
    with scratch_folder() as scratch:
        site = Site(Path(options.input), path, scratch)
        with (
            open_input(options) as table,
            _store_of(site) as store,
            serving(make_app(site), options.port) as guard,
        ):
            _announce(guard.address, path, options)
            if not options.no_browser:
                # A browser for the terminal would not return.
                threading.Thread(target=webbrowser.open, args=[guard.one_time_address], daemon=True).start()
            site.workspace = _open(site, table, store, options)
            with suppress(KeyboardInterrupt):
                site.workspace.keep_up()
    print(f"Stopped. Your labels are in {path}.", file=sys.stderr)


def _store_path(options: Namespace) -> Path:
    if options.store:
        return Path(options.store)
    source = Path(options.input)
    if options.input == "-" or (source.exists() and not (source.is_file() or source.is_dir())):
        raise InputError("Labels are kept in a file beside the input, and a pipe has no such place.", "store")
    source = source.resolve() if source.name in ("", "..") else source
    part = re.sub(r"[^\w-]", "_", options.sheet or options.table or "")
    return source.with_name(".".join(filter(None, [source.name, part, "labels.sqlite"])))


@contextmanager
def _store_of(site: Site) -> Iterator[LabelStore]:
    """If the table never opens, a store that was made for it goes again."""
    is_new = not site.store.exists()
    try:
        with closing(LabelStore(site.store)) as store:
            yield store
    finally:
        if is_new and site.workspace is None:
            site.store.unlink(missing_ok=True)


def _announce(address: str, store: Path, options: Namespace) -> None:
    print(json.dumps({"address": address, "store": str(store)}) if options.json else address, flush=True)
    print(f"Open that address to label. Labels are saved in {store}. Ctrl-C stops.", file=sys.stderr)


def _open(site: Site, table: Table, store: LabelStore, options: Namespace) -> Workspace:
    try:
        with watching(site.report_progress):
            given = read_given(table, options)
            ledger = Ledger(store, table, given.column)
            return Workspace(table, settings_of(options, given), given.labels, given.n_rows, ledger)
    except (InputError, OSError, MemoryError) as error:
        site.fail(describe_failure(error))
        site.failure_seen.wait(0 if options.no_browser else _FAREWELL_SECONDS)
        raise
