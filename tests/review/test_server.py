import json
import shutil
import socket

import pytest

from colorstrip.files.identity import identify
from colorstrip.model.errors import ColorstripError
from colorstrip.review.names import address
from colorstrip.review.server import listen
from tests.files.server import serving
from tests.review.running import Review


def test_it_listens_on_loopback_only():
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (host, taken.family) == ("127.0.0.1", socket.AF_INET)
        with pytest.raises(ColorstripError, match="in use"):
            listen(port)


def test_every_request_needs_the_token(review):
    film = review.address("a.mp4")
    for path in ("", "static/review.js", "status", "list/duplicates", f"media/{film}"):
        assert review.ask(path)[0] == 200
        for prefix in ("/", f"/{review.token[:-1]}/", "/%C3%A9/"):
            assert review.ask(prefix + path)[0] == 403


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9000", 200), ("[::1]:1", 200), ("films.example", 403), ("localhost.example", 403)],
)
def test_host_is_checked(review, host, status):
    assert review.ask("status", Host=host)[0] == status


def test_origin_is_checked(review):
    keep = json.dumps({"action": "keep", "file": review.address("a-small")})
    for origin in ("http://films.example", "null", f"http://127.0.0.1:{review.port + 1}"):
        assert review.ask("decisions", "POST", keep, Origin=origin)[0] == 403
        assert review.ask("status", Origin=origin)[0] == 403
    assert review.ask("decisions", "POST", keep)[0] == 403
    assert review.decisions() == []


def test_only_videos_in_the_store_are_served(review, tmp_path):
    outside = str(shutil.copy(review.folder / "a.mp4", tmp_path))
    unreadable = address(identify(str(review.folder / "notes.mp4")))
    for name in (address(identify(outside)), unreadable, outside, outside.replace("/", "%2F")):
        assert review.ask(f"media/{name}")[0] == 404
        assert review.ask(f"media/{name}/0")[0] == 404
        assert review.ask(f"still/{name}")[0] == 404
    assert review.ask("static/../app.py")[0] == 404


def test_a_file_replaced_since_the_scan_is_not_served(scanned, tmp_path):
    (folder := tmp_path / "films").mkdir()
    video = folder / "a.mp4"
    shutil.copy2(scanned[0] / "a.mp4", video)
    with Review(folder, tmp_path / "store.db") as review:
        media = f"media/{review.address('a.mp4')}"
        assert review.ask(media)[0] == 200
        video.symlink_to(video.rename(tmp_path / "outside.mp4"))
        assert review.ask(media)[::2] == (404, b"It has changed since the scan.")


def test_players_can_ask_for_ranges(review):
    media, whole = f"media/{review.address('a.mp4')}", (review.folder / "a.mp4").read_bytes()
    assert review.ask(media)[2] == whole
    status, headers, part = review.ask(media, Range="bytes=100-199")
    assert (status, part) == (206, whole[100:200])
    assert headers["Content-Range"] == f"bytes 100-199/{len(whole)}"
    assert review.ask(media, Range="bytes=-10")[2] == whole[-10:]
    assert review.ask(media, Range=f"bytes={len(whole)}-")[0] == 416


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("list/library", "no picture", 422, "picture"),
        ("decisions", '{"action": "purge", "file": "x"}', 400, "purge"),
        ("decisions", '{"action": "keep", "file": "x"}', 404, "no longer in the store"),
        ("undo/9999", "", 422, "no such decision"),
        ("apply", "{}", 400, "digest"),
        ("apply", '{"digest": "0", "also": ["colour"]}', 422, "Unknown kind"),
    ],
)
def test_a_bad_request_gets_one_line(review, path, body, status, cause):
    answer, headers, line = review.ask(path, "POST", body, Origin=review.origin)
    assert (answer, headers.get_content_type()) == (status, "text/plain")
    assert cause.encode() in line and b"\n" not in line


def test_a_remote_file_is_played_and_can_be_kept(scanned, tmp_path):
    whole = (scanned[0] / "a.mp4").read_bytes()
    with serving(scanned[0]) as web, Review(f"{web.url}/a.mp4", tmp_path / "store.db") as review:
        film = review.address("a.mp4")
        assert review.ask(f"media/{film}")[2] == whole
        assert review.ask(f"media/{film}", Range="bytes=100-199")[::2] == (206, whole[100:200])
        assert review.ask(f"still/{film}?time=2")[2].startswith(b"\x89PNG")
        review.post("decisions", {"action": "keep", "file": film})
        assert review.decisions() == [("keep", "a.mp4")]
