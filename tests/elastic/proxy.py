"""A reverse proxy on loopback, in front of the real server, that can check a key and misbehave."""

import http.client
import json
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

PREFIX = "/search/team"


class Proxy(ThreadingHTTPServer):
    """`intercept(path, body)` may give (status, JSON) in the server's place, and
    `alter(path, answer)` may change the server's answer."""

    def __init__(self, store_url):
        super().__init__(("127.0.0.1", 0), _Handler)
        parts = urlsplit(store_url)
        self.upstream = parts.netloc
        self.url = f"http://127.0.0.1:{self.server_port}{PREFIX}{parts.path}"
        self.authorization = None
        self.intercept = lambda path, body: None
        self.alter = lambda path, answer: None
        self.requests = []

    def answer(self, method, path, headers, body):
        self.requests.append((path, body))
        if not path.startswith(f"{PREFIX}/"):
            return 404, "no such page"
        if (given := headers.get("Authorization")) != self.authorization:
            return 401, error("security_exception", f"unable to authenticate with {given}")
        if answer := self.intercept(path, body):
            return answer
        with closing(http.client.HTTPConnection(self.upstream, timeout=120)) as upstream:
            kept = {name: headers[name] for name in ("Accept", "Content-Type") if name in headers}
            upstream.request(method, path.removeprefix(PREFIX), body, kept)
            response = upstream.getresponse()
            answer = json.load(response)
        self.alter(path, answer)
        return response.status, answer


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status, answer = self.server.answer(self.command, self.path, self.headers, body)
        page = isinstance(answer, str)
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if page else "application/json")
        if not page:
            self.send_header("X-Elastic-Product", "Elasticsearch")
        self.end_headers()
        self.wfile.write((answer if page else json.dumps(answer)).encode())

    do_GET = do_POST = do_PUT = do_DELETE = forward

    def log_message(self, *_):
        pass


def error(kind, reason):
    return {"error": {"type": kind, "reason": reason}}


@contextmanager
def proxy_for(store_url):
    with Proxy(store_url) as proxy:
        thread = threading.Thread(target=proxy.serve_forever, args=[0.01])
        thread.start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
            thread.join()
