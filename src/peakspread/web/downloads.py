"""Write the files that the Finish screen offers."""

from collections.abc import Callable
from pathlib import Path

from peakspread.errors import InputError
from peakspread.job import Job
from peakspread.job.output import Output
from peakspread.labels.snapshot import make_snapshot
from peakspread.model_file import write_model
from peakspread.report import write_report
from peakspread.sources.files import format_of, write_form
from peakspread.sources.files.text_file import split_suffix
from peakspread.web.workspace import Workspace

_NOTHING = "There is nothing to download yet. Label a few rows first."
_WRITERS: dict[str, Callable[[Path, str, Job], object]] = {
    "table": lambda path, name, job: Output.of(job).write(path, name),
    "model": lambda path, name, job: write_model(path, job.saved_model()),
    "report": lambda path, name, job: write_report(path, job, Output.of(job).count()),
}
KINDS = (*_WRITERS, "labels")


def download_name(kind: str, job: Job) -> str:
    """The table keeps the input's format, if that is one that can be written."""
    source = Path(job.table.name).name
    ending = "".join(split_suffix(source))
    stem = source[: len(source) - len(ending)] or "table"
    try:
        format_of(source)
    except InputError:
        ending = ""
    endings = {"table": f"labeled{ending or '.csv'}", "labels": "labels.csv", "model": "model.npz"}
    return f"{stem}-{endings.get(kind, 'report.html')}"


def write_download(kind: str, workspace: Workspace, path: Path) -> None:
    name = download_name(kind, workspace.model.job)
    if kind == "labels":  # they need no model, so a failed refit must not hold them back
        state = workspace.state
        if not len(state.overlay.labels.rows):
            raise InputError(_NOTHING)
        cells_of = workspace.model.job.cells
        write_form(path, name, make_snapshot(state.overlay, state.entries, workspace.ledger.keyed, cells_of))
    else:
        job = workspace.current_job()
        if job.fit is None:
            raise InputError(_NOTHING)
        _WRITERS[kind](path, name, job)
