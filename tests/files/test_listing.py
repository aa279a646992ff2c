from colorstrip.files.remote import list_objects
from colorstrip.files.urls import readable
from tests.files.server import serving

NAMES = ["Ocean's Eleven.mp4", "Tom & Jerry.mp4", "café.mp4", "http talk.mp4", "plain.mp4"]
# As Apache 2.4 escapes them, with its links for sorting and for the parent directory.
APACHE_PAGE = """<a href="?C=N;O=D">Name</a> <a href="/">Parent Directory</a>
<a href="Ocean's%20Eleven.mp4">1</a> <a href="Tom%20&amp;%20Jerry.mp4">2</a>
<a href="caf%c3%a9.mp4">3</a> <a href="http%20talk.mp4">4</a> <A HREF='/films/plain.mp4'>5</A>"""


def test_http_listing_includes_names_with_apostrophes_and_ampersands(tmp_path):
    (directory := tmp_path / "films").mkdir()
    (directory / "index.html").write_text(APACHE_PAGE)
    for name in NAMES:
        (directory / name).write_bytes(b"video")
    with serving(tmp_path) as server:
        listing = list_objects(f"{server.url}/films")
    assert sorted(readable(url).rpartition("/")[2] for url in listing) == NAMES
    assert {status.st_size for status in listing.values()} == {5}
