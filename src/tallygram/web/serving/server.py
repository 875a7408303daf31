"""Listening on this machine only."""

import errno
import os
import secrets
import socket
import sys
from urllib.parse import quote

import uvicorn
from starlette.types import ASGIApp

from tallygram.core.errors import OptionError, first_line
from tallygram.web.serving.guard import SECRET_VARIABLE

HOST = "127.0.0.1"
# While an analysis runs, each request waits this long for Python's lock several times over; the default is 5 ms.
_SWITCH_SECONDS = 0.0005


def listen(port: int) -> socket.socket:
    """Take the port, before any long reading. Port 0 stands for any free one."""
    if not 0 <= port <= 65535:
        raise OptionError(f"There is no port {port}; give one from 1024 to 65535, or 0 for any free one.")
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else first_line(error).partition(" (")[0].lower()
        raise OptionError(f"Cannot listen on port {port}: {cause}; choose another with --port.") from error
    # Connections inherit this. Without it, each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def new_secret() -> str:
    """Scripts set it in the environment, since other users can read a command's arguments."""
    return os.environ.get(SECRET_VARIABLE, "").strip() or secrets.token_hex(24)


def address_of(listener: socket.socket, secret: str) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/?token={quote(secret, safe='')}"


def server_for(app: ASGIApp) -> uvicorn.Server:
    # There is no access log, since addresses hold what users search for and type.
    config = uvicorn.Config(
        app,
        log_level="error",
        access_log=False,
        lifespan="off",
        ws="none",
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=1,
    )
    return uvicorn.Server(config)


def run(app: ASGIApp, listener: socket.socket) -> None:
    """Serve until Ctrl-C."""
    sys.setswitchinterval(_SWITCH_SECONDS)
    server_for(app).run([listener])
