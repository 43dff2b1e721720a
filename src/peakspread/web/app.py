"""The page's requests. Each one that does work runs on a thread of its own, so none holds up another."""

import json
import mimetypes
import threading
from collections.abc import Awaitable, Callable, Mapping
from importlib.resources import files
from typing import Any, get_args

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from peakspread.atomic import atomic_path
from peakspread.errors import InputError
from peakspread.report.cards import picture
from peakspread.report.map import Map
from peakspread.web import downloads, listings, views
from peakspread.web.listings import read_number
from peakspread.web.messages import (
    Card,
    Download,
    MapView,
    OpeningState,
    Page,
    ProgressView,
    ReadyState,
    Reason,
    Selection,
)
from peakspread.web.questions import FULL_COLUMNS, make_cards
from peakspread.web.site import Site
from peakspread.web.steps import read_name, read_rows, read_step
from peakspread.web.workspace import Workspace

Parameters = dict[str, Any]  # from the path, the query and the body, and not yet checked
VIEWS = ("state", "card", "similar", "rows", "map", "progress")  # the routes that answer a GET with JSON
_PICTURE_SIDES = {"small": 320, "large": 1200}
# Python would take these from Windows' registry, where a program may have left scripts as plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def make_app(site: Site) -> Starlette:
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    api = Api(site)
    style = str(files("peakspread.report") / "style.css")
    routes = [
        *(Route(f"/api/{name}", _endpoint(getattr(api, name))) for name in VIEWS),
        Route("/api/picture", _endpoint(api.picture)),
        Route("/api/steps", _endpoint(api.steps), methods=["POST"]),
        Route("/api/selection", _endpoint(api.selection), methods=["POST"]),
        Route("/api/downloads/{kind}", _endpoint(api.write_download), methods=["POST"]),
        Route("/api/downloads/{kind}", _endpoint(api.download)),
        Route("/style.css", lambda request: FileResponse(style)),
        Mount("/", StaticFiles(packages=[("peakspread.web", "static")], html=True)),
    ]
    return Starlette(
        routes=routes, exception_handlers={InputError: _refuse, OSError: _refuse, 500: _apologize}
    )


def _endpoint(
    answer: Callable[[Parameters], Response | Mapping[str, object]],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        try:
            parameters = {
                **request.query_params,
                **json.loads(await request.body() or "{}"),
                **request.path_params,
            }
        except (ValueError, TypeError, RecursionError):
            raise InputError("The request's body is not a JSON object.") from None
        result = await run_in_threadpool(answer, parameters)
        return result if isinstance(result, Response) else JSONResponse(result)

    return endpoint


def _refuse(request: Request, error: Exception) -> Response:
    """The page drops a step that gets 400, and tries again after any other failure."""
    if isinstance(error, OSError):
        return PlainTextResponse(f"{error.strerror or error}.".encode(errors="replace"), 507)
    return PlainTextResponse(str(error).encode(errors="replace"), 400)


def _apologize(request: Request, error: Exception) -> Response:
    return PlainTextResponse("peakspread met a fault of its own. Its terminal shows the details.", 500)


class Api:
    """A method for each route. Its return type is what the page gets."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._map: Map | None = None
        self._mapping = threading.Lock()
        self._writing = threading.Lock()

    @property
    def _workspace(self) -> Workspace:
        if self._site.workspace is None:
            raise HTTPException(503, "The table is still being opened.")
        return self._site.workspace

    def state(self, asked: Parameters) -> OpeningState | ReadyState | Response:
        """The answer is empty if the page has seen the latest state."""
        site = self._site
        if site.workspace is None:
            if site.opening["phase"] == "failed":
                site.failure_seen.set()
            return {**site.identity(), **site.opening}
        if asked.get("seen") == views.stamp(site.workspace):
            return Response(status_code=204)
        return views.ready_state(site.workspace, site.identity())

    def steps(self, step: Parameters) -> dict[str, object]:
        workspace = self._workspace
        if step.get("table") != self._site.fingerprint:
            raise InputError("An answer from before the table changed, since its row may have moved.")
        if step.get("action") == "undo":
            workspace.undo(read_name(step, "target"))
        elif entries := read_step(step, workspace.model.job.n_rows, workspace.state.overlay.labels.rows):
            workspace.record(entries)
        return {}

    def card(self, asked: Parameters) -> Card:
        job = self._workspace.current_job()
        row = self._row(asked)
        reason: Reason = "audit" if row in job.labels.audited else asked.get("asked", "chosen")
        if reason not in get_args(Reason):
            raise InputError(f"A row cannot be asked as {reason!r}.")
        return make_cards(job, self._workspace.display, np.array([row]), FULL_COLUMNS, reason)[0]

    def similar(self, asked: Parameters) -> Page:
        return listings.similar(self._workspace, read_number(asked.get("page", "0")))

    def rows(self, asked: Parameters) -> Page:
        return listings.search(self._workspace, asked, read_number(asked.get("page", "0")))

    def selection(self, asked: Parameters) -> Selection:
        rows = read_rows(asked.get("rows"), self._workspace.model.job.n_rows)
        return listings.selection(self._workspace, rows)

    def progress(self, asked: Parameters) -> ProgressView:
        return views.progress(self._workspace)

    def map(self, asked: Parameters) -> MapView:
        with self._mapping:
            self._map = self._map or Map(self._workspace.model.job)
        job = self._workspace.current_job()
        return views.points(self._map.draw(job), job, self._workspace.state)

    def picture(self, asked: Parameters) -> Response:
        """A request names a cell and never a path, and what it gets has been decoded as a picture."""
        workspace = self._workspace
        column = asked.get("column", "")
        side = _PICTURE_SIDES.get(asked.get("size", ""))
        jpeg = None
        if side and workspace.display.kinds.get(column) == "picture":
            jpeg = picture(workspace.model.job, self._row(asked), column, side)
        if not jpeg:
            raise HTTPException(404, "That cell holds no picture.")
        return Response(jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=600"})

    def write_download(self, asked: Parameters) -> Download:
        kind = self._kind(asked)
        workspace = self._workspace
        if self._site.has_changed():
            raise InputError(
                "The input has changed since it was opened. Start peakspread again; no label is lost."
            )
        with self._writing, atomic_path(self._site.scratch / kind) as path:
            downloads.write_download(kind, workspace, path)
        return {"name": downloads.download_name(kind, workspace.model.job)}

    def download(self, asked: Parameters) -> Response:
        path = self._site.scratch / self._kind(asked)
        if not path.exists():
            raise HTTPException(404, "That file has not been written.")
        return FileResponse(path, filename=downloads.download_name(path.name, self._workspace.model.job))

    def _kind(self, asked: Parameters) -> str:
        if asked["kind"] not in downloads.KINDS:
            raise HTTPException(404)
        return str(asked["kind"])

    def _row(self, asked: Parameters) -> int:
        return read_rows([read_number(asked.get("row", ""))], self._workspace.model.job.n_rows)[0]
