"""Run the server on a thread of its own, so that the page answers while the model works."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp

from peakspread.errors import InputError
from peakspread.web.guard import HOST, Guard

# A browser keeps unsaved labels for one port, so a restart should find the same one.
USUAL_PORTS = range(8765, 8785)


@contextmanager
def serving(app: ASGIApp, port: int | None) -> Iterator[Guard]:
    with _listen(port) as listener:
        guard = Guard(app, listener.getsockname()[1])
        # The access log would hold the secret.
        config = uvicorn.Config(
            guard, ws="none", lifespan="off", log_level="error", access_log=False, timeout_graceful_shutdown=2
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield guard
        finally:
            server.should_exit = True
            thread.join()


def _listen(port: int | None) -> socket.socket:
    for usual in USUAL_PORTS if port is None else ():
        with suppress(OSError):
            return _bound(usual)
    try:
        return _bound(port or 0)
    except OSError:
        raise InputError(f"Port {port} is in use, or not allowed. Choose another.", "port") from None


def _bound(port: int) -> socket.socket:
    listener = socket.create_server((HOST, port))
    # Otherwise an answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
