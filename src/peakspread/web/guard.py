"""Keep the page private: only this machine's browser, at the printed address, gets past here."""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1_000_000  # ten times what a lasso around the whole map sends

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


class Guard:
    """Serves `app` under a secret path. A cookie would also be sent to every other port of this machine."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{HOST}:{port}", f"localhost:{port}"}
        self._secret = secrets.token_urlsafe(24)
        self._tickets = [secrets.token_urlsafe(24)]
        self.address = f"http://{HOST}:{port}/{self._secret}/"
        # Other users can read a browser's command line, so it gets an address that works only once.
        self.one_time_address = f"http://{HOST}:{port}/{self._tickets[0]}/"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._refusal(scope) or self._app
        await app({**scope, "root_path": f"/{self._secret}"}, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("peakspread answers only its own page, on this machine.", 403)
        given, slash, _ = scope["path"][1:].partition("/")
        if self._tickets and _same(given, self._tickets[0]):
            self._tickets.clear()
            return RedirectResponse(f"/{self._secret}/")
        if not _same(given, self._secret):
            return PlainTextResponse("Open the address that peakspread printed. Each run has a new one.", 403)
        if not slash:
            return RedirectResponse(f"/{self._secret}/")
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            return PlainTextResponse(
                f"A request must state its size, of at most {MAX_REQUEST_BYTES:,} bytes.", 413
            )
        return None


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())
