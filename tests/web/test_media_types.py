import mimetypes
from pathlib import Path

from starlette.testclient import TestClient

from peakspread.web.app import make_app
from peakspread.web.site import Site

EXPECTED = {
    "/": "text/html",
    "/main.js": "text/javascript",
    "/page.css": "text/css",
    "/icon.svg": "image/svg+xml",
}


def test_the_page_has_its_media_types_whatever_the_system_says(tmp_path):
    for suffix in (".html", ".js", ".css", ".svg"):
        mimetypes.add_type("text/plain", suffix)
    client = TestClient(make_app(Site(Path(__file__), tmp_path / "store", tmp_path)))
    assert {path: client.get(path).headers["content-type"].split(";")[0] for path in EXPECTED} == EXPECTED
