"""Listens on loopback."""

import errno
import logging
import secrets
import socket

from waitress.server import create_server

from colorstrip.model.errors import ColorstripError
from colorstrip.review.app import MAX_UPLOAD_BYTES, make_app
from colorstrip.review.session import Session

HOST = "127.0.0.1"
USUAL_PORT = 8256
THREADS = 24  # so that requests which wait for a decoder leave some for decisions


def listen(port: int | None = None) -> socket.socket:
    """Take the port: by default the usual one, or any other if that is in use."""
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((HOST, 0))
        cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
        raise ColorstripError(f"cannot listen on port {port}: {cause}; try another") from error


class Server:
    def __init__(self, session: Session, listener: socket.socket) -> None:
        token = secrets.token_urlsafe(24)
        self.url = f"http://{HOST}:{listener.getsockname()[1]}/{token}/"
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
        self._server = create_server(
            make_app(session, token),
            sockets=[listener],
            threads=THREADS,
            max_request_body_size=MAX_UPLOAD_BYTES,
        )

    def run(self) -> None:
        """Answer requests until the process is interrupted."""
        self._server.run()
