"""The page's application. Most requests are answered with HTML, which the script puts in place."""

from pathlib import Path

from flask import Blueprint, Flask, Response
from werkzeug.exceptions import HTTPException

from colorstrip.model.errors import ColorstripError
from colorstrip.model.kinds import DIFFERENCE_WORDS, EDIT_WORDS
from colorstrip.report.cards import count_findings
from colorstrip.report.words import printable, size
from colorstrip.review.guard import guard
from colorstrip.review.session import Session
from colorstrip.review.tasks import NotYetError
from colorstrip.review.views import cleaning, deciding, details, lists
from colorstrip.review.views.common import render, session
from colorstrip.search.results import METHODS

MAX_UPLOAD_BYTES = 200_000_000

routes = Blueprint("page", __name__)


def make_app(opened: Session, token: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = MAX_UPLOAD_BYTES
    app.extensions["session"] = opened
    guard(app, token)
    for each in (routes, lists.routes, details.routes, deciding.routes, cleaning.routes):
        app.register_blueprint(each, url_prefix=f"/{token}")
    for failure in (HTTPException, ColorstripError, OSError):
        app.register_error_handler(failure, _one_line)
    app.register_error_handler(NotYetError, lambda _: Response(status=202))
    return app


@routes.get("/")
def index() -> str:
    return render(
        "index.html",
        modules=[path.name for path in Path(__file__).with_name("static").glob("*.js")],
        methods=METHODS,
        store=session().store.location,
        edits=EDIT_WORDS,
        differences=DIFFERENCE_WORDS,
    )


@routes.get("/cards.css")
def shared_style() -> Response:
    return Response(render("cards.css"), mimetype="text/css")


@routes.get("/status")
def status() -> dict[str, object]:
    """Every tab asks for this again and again, and so learns of what the others did."""
    findings, progress = session().findings, session().tasks.progress
    with findings.lock:
        return {
            "epoch": findings.epoch,
            "revision": findings.revision,
            "stamp": session().stamp,
            "settling": findings.settled < findings.noticed,
            "fault": printable(findings.fault),
            "progress": progress and progress._asdict(),
            "counts": count_findings(findings.report),
            "space": size(findings.reclaimable_bytes),
        }


@routes.post("/rescan")
def rescan() -> dict[str, int]:
    return {"task": session().rescan()}


@routes.get("/tasks/<int:number>")
def outcome(number: int) -> dict[str, object]:
    message, problems = session().tasks.outcome(number)
    return {"message": message, "problems": [list(map(printable, each)) for each in problems]}


@routes.post("/stop")
def stop() -> dict[str, int]:
    session().tasks.stop()
    return {}


def _one_line(error: Exception) -> Response:
    refused = isinstance(error, HTTPException)
    message = str(getattr(error, "description", None) if refused else error)
    status = getattr(error, "code", 500) if refused else 422
    if message[:1].islower():  # the library words its errors to follow "colorstrip:"
        message = f"{message[0].upper()}{message[1:]}."
    return Response(printable(message), status, mimetype="text/plain")
