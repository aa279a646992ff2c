import http.client
import json
import os
import re
import signal
import subprocess
import sys
from urllib.parse import urlsplit

from colorstrip import Library


class Review:
    """A running `colorstrip review`. With no folder it shows the whole store."""

    def __init__(self, folder, store):
        self.folder, self.store = folder, store
        command = [sys.executable, "-m", "colorstrip", "review", *filter(None, [folder])]
        self.process = subprocess.Popen(
            [*command, "--store", store, "--port", "0", "--jobs", "1"],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        self.port, self.token = urlsplit(self.url).port, urlsplit(self.url).path.strip("/")
        self.origin = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
        assert os.name == "nt" or self.process.returncode == 0

    def ask(self, path, method="GET", body=None, **headers):
        """(status, headers, body), once it is ready. A relative path goes under the token."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        target = path if path.startswith("/") else f"/{self.token}/{path}"
        connection.request(method, target, body, headers)
        response = connection.getresponse()
        answer = response.status, response.headers, response.read()
        connection.close()
        return self.ask(path, method, body, **headers) if answer[0] == 202 else answer

    def get(self, path):
        return json.loads(self.ask(path)[2])

    def post(self, path, body=None):
        return json.loads(self.ask(path, "POST", json.dumps(body), Origin=self.origin)[2])

    def finish(self, path, body=None):
        """(status, body) of a slow action's outcome."""
        return self.ask(f"tasks/{self.post(path, body)['task']}")[::2]

    def address(self, name):
        return re.search(r'data-key="(.+?)"', self.ask(f"list/library?q={name}")[2].decode())[1]

    def decisions(self):
        """As the store has them: the kind, and the names of the files."""
        with Library(self.store) as library:
            made = library.decisions()
        return [(each.kind, *(os.path.split(path)[1] for _, path in each.places)) for each in made]
