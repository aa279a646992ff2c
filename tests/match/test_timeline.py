"""A recording with adverts in it, some of them shown more than once."""

import json

import numpy as np
import pytest

from colorstrip import Library
from colorstrip.cli import run
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video

# In seconds. The last showing lies across two windows.
SHOWINGS = [("short", 6), ("short", 12), ("long", 18), ("cut-down", 36), ("short", 55)]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded").resolve()
    films = {"short": footage(1, 6), "long": footage(2, 12)}
    films["cut-down"] = films["long"][150:]
    frames = np.vstack([footage(seed, 11) for seed in range(10, 16)])
    for name, film in films.items():
        write_video(folder / f"{name}.mp4", film)
    for name, second in SHOWINGS:
        frames[25 * second :][: len(films[name])] = films[name]
    write_video(folder / "recording.mp4", frames)
    write_video(folder / "recording-copy.mp4", frames, crf="26")
    with Library(folder / "store.db") as library:
        library.scan(folder)
    return folder


def timeline(recorded, output, *options):
    command = ["timeline", recorded / "recording.mp4", "--store", recorded / "store.db"]
    assert run([*map(str, command), "-o", str(output), *options]) == 0
    return output.read_text("utf-8")


def test_every_showing_goes_to_the_film_that_explains_it_best(recorded, tmp_path):
    found = json.loads(timeline(recorded, tmp_path / "out.json", "--start", "23:59:50"))
    assert [(each["path"], round(each["at"][0])) for each in found["entries"]] == [
        (str(recorded / f"{name}.mp4"), second) for name, second in SHOWINGS
    ]
    assert np.round(found["unmatched"]).tolist() == [[0, 6], [30, 36], [42, 55], [61, 66]]
    assert found["entries"][1]["clock"] == ["00:00:02", "00:00:08"]


@pytest.mark.parametrize("suffix", ["edl", "otio"])
def test_an_edit_list_reads_back_with_each_film_in_its_place(recorded, tmp_path, suffix):
    otio = pytest.importorskip("opentimelineio", reason="the extra `edl` takes minutes to compile")
    timeline(recorded, path := tmp_path / f"out.{suffix}")
    read = otio.adapters.read_from_file(str(path), **({"rate": 25} if suffix == "edl" else {}))
    clips = list(read.find_clips())
    assert [clip.name for clip in clips] == [f"{name}.mp4" for name, _ in SHOWINGS]
    starts = [clip.range_in_parent().start_time.to_seconds() for clip in clips]
    assert np.diff(starts).round().tolist() == [6, 6, 18, 19]


def test_find_and_report_give_every_showing_too(recorded):
    with Library(recorded / "store.db") as library:
        found = next(m for m in library.find(recorded / "short.mp4") if m.relation == "clip")
        report = library.match()
    assert sorted(round(segment.b[0]) for segment in found.segments) == [6, 12, 55]
    [coverage] = report.coverage
    assert np.round(coverage.found_nowhere_else).tolist() == [[0, 6], [30, 36], [42, 55], [61, 66]]
