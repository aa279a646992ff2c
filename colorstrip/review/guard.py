"""Who may talk to the page: its own tab in the user's browser, and no other site or user.

The token is the first part of every path. A cookie would not do, because browsers send it to every
port of the machine.
"""

import hmac
import re

from flask import Flask, Response, abort, request

# Any port, because an SSH tunnel may change it. Any other name may be DNS rebinding.
LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def guard(app: Flask, token: str) -> None:
    @app.before_request
    def refuse_strangers() -> None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not LOOPBACK_HOST.fullmatch(host):
            abort(403, "This page answers only as localhost or 127.0.0.1.")
        reads_only = request.method in ("GET", "HEAD")
        if origin != f"http://{host}" and not (reads_only and origin is None):
            abort(403, "This request did not come from the review page.")
        offered = request.path.split("/")[1]
        if not hmac.compare_digest(offered.encode(), token.encode()):
            abort(403, "Open the whole address that `colorstrip review` printed.")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(HEADERS)
        return response
