"""A web server for a folder, on loopback. It lists what it was asked, and can misbehave."""

import re
import threading
from contextlib import contextmanager, suppress
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple


class Request(NamedTuple):
    method: str
    path: str
    start: int = 0
    size: int = 0


class Handler(SimpleHTTPRequestHandler):
    def answer(self):
        server, path = self.server, Path(self.translate_path(self.path))
        fault = server.fault(self)
        if isinstance(fault, int):
            server.log.append(Request(self.command, self.path))
            # Servers do quote credentials when they refuse them.
            self.send_error(fault, f"refused {self.path} {self.headers['Authorization']}")
        elif not path.is_file():
            server.log.append(Request("LIST", self.path))
            getattr(super(), f"do_{self.command}")()
        else:
            self.send_file(path, fault)

    do_GET = do_HEAD = answer

    def send_file(self, path, fault):
        status = path.stat()
        start, stop = 0, status.st_size
        asked = fault != "no ranges" and re.match(r"bytes=(\d+)-(\d+)", self.headers["Range"] or "")
        if asked:
            start, stop = int(asked[1]), min(int(asked[2]) + 1, stop)
        size = stop - start if self.command == "GET" else 0
        self.server.log.append(Request(self.command, self.path, start, size))
        self.send_response(206 if asked else 200)
        self.send_header("Content-Length", str(stop - start))
        if fault != "no versions":
            self.send_header("ETag", f'"{status.st_mtime_ns}"')
            self.send_header("Last-Modified", self.date_time_string(status.st_mtime))
        self.end_headers()
        with path.open("rb") as file, suppress(ConnectionError):
            file.seek(start)
            self.wfile.write(file.read(size // 2 if fault == "cut" else size))

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), lambda *given: Handler(*given, directory=folder))
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.log = []
        self.fault = lambda request: None  # gives a status, or the name of a fault

    def opened(self):
        """The paths whose bytes were asked for since the last call."""
        log, self.log = self.log, []
        return [request.path for request in log if request.method == "GET"]


@contextmanager
def serving(folder):
    with Server(folder) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
