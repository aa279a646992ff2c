"""Made-up findings, for testing how they are written."""

from colorstrip.files.identity import this_host
from colorstrip.model.records import Facts, File
from colorstrip.results import (
    Copy,
    Coverage,
    Difference,
    Entry,
    Evidence,
    Group,
    Match,
    Problem,
    Report,
    Segment,
)

ODD_NAMES = [
    "caf\udcff.mp4",
    "a\nb\r.mp4",
    "\x1b[2J\x9b.mp4",
    "<img src=x onerror=alert(1)>\"'&.mp4",
    'x;=1+1,"y".mp4',
    "\u202egpj.mp4",
    "{{ 7 * 7 }} %03d 🎞.mp4",
]


def entry(path, film=None, seconds=30.0, size=1_000_000, **changes):
    file = File(this_host(), path, film or path.encode(errors="replace").hex(), size, 1)
    return Entry(file._replace(**changes), Facts(seconds, 1920, 1080, codec="h264"))


def segment(a, b):
    return Segment(a, b, (1, 0, 0, 0, 1, 0), Evidence(0.99, 0.98, 0.9, 5.0, 0.97))


def copy(of, differences=()):
    whole = [segment((0, 27), (0, 27))]
    return Copy(of, "duplicate", 0.99, whole, list(differences), not differences)


def report(*groups, matches=(), errors=()):
    """Each group is a list of entries, the keep first."""
    made = [Group(keep, "most detail", [copy(each) for each in rest]) for keep, *rest in groups]
    return Report(made, list(matches), [], list(errors))


def one_of_everything():
    keep, reel = entry("/v/ad.mov", size=9_000_000), entry("/v/reel.mp4", seconds=100)
    french = entry("/v/ad-fr.mp4", host="nas", catalogue_id="A-17", offline=True)
    differences = [Difference("footage", (27.0, 30.0)), Difference("sound")]
    return Report(
        [Group(keep, "most detail", [copy(entry("/v/ad-web.mp4")), copy(french, differences)])],
        [Match(reel, keep, "overlap", 0.97, [segment((41.0, 49.5), (3.0, 11.5))])],
        [Coverage(reel, 0.085, [(0.0, 41.0), (49.5, 100.0)])],
        [Problem("/v/cut-short.mp4", "the MP4 index is missing")],
    )
