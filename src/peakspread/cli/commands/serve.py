"""`peakspread serve`: label a table in the browser."""

import json
import re
import sys
import threading
import webbrowser
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from peakspread.atomic import scratch_folder
from peakspread.cli.main import describe_failure
from peakspread.cli.options import open_input, read_given, settings_of
from peakspread.errors import InputError
from peakspread.labels.ledger import Ledger
from peakspread.labels.store import LabelStore, check_store_path, class_names, is_store
from peakspread.progress import watching
from peakspread.web.app import make_app
from peakspread.web.server import serving
from peakspread.web.site import Site
from peakspread.web.workspace import Workspace

_FAREWELL_SECONDS = 3  # for a browser that is just starting to come and hear of a failure


def run(options: Namespace) -> None:
    path = _store_path(options)
    options.labels = [name for name in options.labels if Path(name).resolve() != path.resolve()]
    with ExitStack() as stack:
        site = Site(Path(options.input), path, stack.enter_context(scratch_folder()))
        table = stack.enter_context(open_input(options))
        check_store_path(path)
        with serving(make_app(site), options.port) as guard:
            _announce(guard.address, path, options)
            if not options.no_browser:
                # A browser for the terminal would not return.
                threading.Thread(target=webbrowser.open, args=[guard.one_time_address], daemon=True).start()
            with _telling_the_page(site, options):
                given = read_given(table, options, page_classes=_class_names(path))
                ledger = Ledger(stack.enter_context(closing(LabelStore(path))), given.keyed)
                ledger.renew_keys()
                site.workspace = Workspace(settings_of(options, given), given.labels, ledger)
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


def _class_names(path: Path) -> set[str]:
    """The classes that the page has used in earlier runs."""
    if not is_store(path):
        return set()
    with closing(LabelStore(path, read_only=True)) as store:
        return class_names(store.entries())


def _announce(address: str, store: Path, options: Namespace) -> None:
    print(json.dumps({"address": address, "store": str(store)}) if options.json else address, flush=True)
    print(f"Open that address to label. Labels are saved in {store}. Ctrl-C stops.", file=sys.stderr)


@contextmanager
def _telling_the_page(site: Site, options: Namespace) -> Iterator[None]:
    """Show in the page how far opening the table has come, or why it failed."""
    try:
        with watching(site.report_progress):
            yield
    except (InputError, OSError, MemoryError) as error:
        site.fail(describe_failure(error))
        site.failure_seen.wait(0 if options.no_browser else _FAREWELL_SECONDS)
        raise
