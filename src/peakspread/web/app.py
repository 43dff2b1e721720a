"""The page's requests. Each one that does work runs on a thread of its own, so none holds up another."""

import json
import mimetypes
import threading
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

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
from peakspread.web.questions import FULL_COLUMNS, make_cards
from peakspread.web.site import Site
from peakspread.web.steps import read_name, read_rows, read_step
from peakspread.web.views import View
from peakspread.web.workspace import Workspace

Parameters = dict[str, Any]  # from the path, the query and the body
_PICTURE_SIDES = {"small": 320, "large": 1200}
# Python would take these from Windows' registry, where a program may have left scripts as plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def make_app(site: Site) -> Starlette:
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    api = _Api(site)
    style = str(files("peakspread.report") / "style.css")
    gets = (api.state, api.card, api.similar, api.rows, api.map, api.progress, api.picture)
    routes = [
        *(Route(f"/api/{get.__name__}", _endpoint(get)) for get in gets),
        *(
            Route(f"/api/{post.__name__}", _endpoint(post), methods=["POST"])
            for post in (api.steps, api.selection)
        ),
        Route("/api/downloads/{kind}", _endpoint(api.write_download), methods=["POST"]),
        Route("/api/downloads/{kind}", _endpoint(api.download)),
        Route("/style.css", lambda request: FileResponse(style)),
        Mount("/", StaticFiles(packages=[("peakspread.web", "static")], html=True)),
    ]
    return Starlette(
        routes=routes, exception_handlers={InputError: _refuse, OSError: _refuse, 500: _apologize}
    )


def _endpoint(answer: Callable[[Parameters], Response | View]) -> Callable[[Request], Awaitable[Response]]:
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


class _Api:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._map: Map | None = None
        self._mapping, self._writing = threading.Lock(), threading.Lock()

    @property
    def _workspace(self) -> Workspace:
        if self._site.workspace is None:
            raise HTTPException(503, "The table is still being opened.")
        return self._site.workspace

    def state(self, asked: Parameters) -> Response | View:
        site = self._site
        if site.workspace is None:
            if site.opening["phase"] == "failed":
                site.failure_seen.set()
            return site.identity() | site.opening
        stamp = views.stamp(site.workspace)
        if asked.get("seen") == stamp:
            return Response(status_code=204)
        return {**site.identity(), "phase": "ready", "stamp": stamp, **views.state(site.workspace)}

    def steps(self, step: Parameters) -> View:
        workspace = self._workspace
        if step.get("table") != self._site.fingerprint:
            raise InputError("An answer from before the table changed, since its row may have moved.")
        if step.get("action") == "undo":
            workspace.undo(read_name(step, "target"))
        elif entries := read_step(step, workspace.model.job.n_rows, workspace.standing.overlay.labels.rows):
            workspace.record(entries)
        return {}

    def card(self, asked: Parameters) -> View:
        job, row = self._workspace.current_job(), self._row(asked)
        reason = "audit" if row in job.labels.audited else asked.get("asked", "chosen")
        return make_cards(job, self._workspace.display, np.array([row]), FULL_COLUMNS, reason)[0]

    def similar(self, asked: Parameters) -> View:
        return listings.similar(self._workspace, read_number(asked.get("page", "0")))

    def rows(self, asked: Parameters) -> View:
        return listings.search(self._workspace, asked, read_number(asked.get("page", "0")))

    def selection(self, asked: Parameters) -> View:
        return listings.selection(
            self._workspace, read_rows(asked.get("rows"), self._workspace.model.job.n_rows)
        )

    def progress(self, asked: Parameters) -> View:
        return views.progress(self._workspace)

    def map(self, asked: Parameters) -> View:
        with self._mapping:
            self._map = self._map or Map(self._workspace.model.job)
        job = self._workspace.current_job()
        return views.points(self._map.draw(job), job, self._workspace.standing)

    def picture(self, asked: Parameters) -> Response:
        """A request names a cell and never a path, and what it gets has been decoded as a picture."""
        workspace, column, side = (
            self._workspace,
            asked.get("column", ""),
            _PICTURE_SIDES.get(asked.get("size", "")),
        )
        is_picture = side and workspace.display.kinds.get(column) == "picture"
        jpeg = side and is_picture and picture(workspace.model.job, self._row(asked), column, side)
        if not jpeg:
            raise HTTPException(404, "That cell holds no picture.")
        return Response(jpeg, media_type="image/jpeg", headers={"cache-control": "private, max-age=600"})

    def write_download(self, asked: Parameters) -> View:
        kind, workspace = self._kind(asked), self._workspace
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
