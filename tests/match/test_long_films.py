"""Films that are scanned by their key frames, at a size that a test can afford."""

import shutil
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from colorstrip import Library
from colorstrip.align.compare import compare
from colorstrip.align.confidence import weigh
from colorstrip.align.footage import Footage
from colorstrip.align.key_frames import straighten
from colorstrip.align.shared import SharedFootage
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.graph.closeups import Closeups
from colorstrip.media import plan
from colorstrip.media.demo.scenes import footage
from colorstrip.media.seeking import Seeker
from colorstrip.media.stretch import Stretches
from colorstrip.report.text import report_lines
from colorstrip.scan.decode import fingerprint_video
from tests.cleanup.media import SOUND_RATE, film, voice, write
from tests.match.edits import fingerprint, groups_of, join, name_of, part
from tests.scan.media import encode

SIZE, SECONDS, FRAME = (96, 54), 300, 0.04
# Where the film is left, and the adverts that follow. The cut-down is the long one's second half.
BREAKS = {61.2: ("short", "short", "long"), 140.0: ("cut-down", "long"), 222.4: ("long", "short")}


def gop(frames):
    return {"g": str(frames), "sc_threshold": "0", "preset": "superfast"}


@pytest.fixture(scope="module")
def long_film():
    return join(*(footage(100 + seed, 20, SIZE, shot_seconds=5) for seed in range(SECONDS // 20)))


@pytest.fixture(scope="module")
def scanned(tmp_path_factory, long_film):
    """The folder, and where each advert begins in the recording."""
    folder = tmp_path_factory.mktemp("long").resolve() / "films"
    folder.mkdir()
    adverts = {"short": footage(1, 6, SIZE), "long": footage(2, 14, SIZE)}
    adverts["cut-down"] = adverts["long"][175:]
    parts, showings, left = [], {name: [] for name in adverts}, 0
    for time, names in BREAKS.items():
        parts.append(part(long_film, left, time))
        for name in names:
            showings[name].append(sum(map(len, parts)) * FRAME)
            parts.append(adverts[name])
        left = time
    parts.append(part(long_film, left, SECONDS))
    encode(folder / "master.mkv", long_film, options=gop(70) | {"crf": "16"})
    encode(folder / "late.mp4", long_film[33:], options=gop(60))
    cut = join(part(long_film, 0, 101.2), part(long_film, 131.6, SECONDS))
    encode(folder / "short-cut.mp4", cut, options=gop(45))
    encode(folder / "recording.ts", join(*parts), options=gop(50))
    for name, frames in adverts.items():
        encode(folder / f"{name}.mp4", frames)
    with Library(folder.parent / "store.db") as library, pytest.MonkeyPatch.context() as patch:
        library.scan(folder)
        patch.setattr(plan, "CHEAP_PIXELS", 1e7)
        files = [file for file in library.store.files() if file.size > 200_000]
        films = [fingerprint_video(file.path, file.film) for file in files]
        assert [each.facts.plan for each in films] == ["key"] * 4
        library.store.put_films(films)
    shutil.copy(folder.parent / "store.db", folder.parent / "offline.db")
    return folder, showings


@pytest.fixture(scope="module")
def report(scanned):
    with Library(scanned[0].parent / "store.db") as library:
        return library.match()


def starts(report, advert):
    found = [m for m in report.matches if (name_of(m.a), name_of(m.b)) == ("recording.ts", advert)]
    return [segment.a[0] - segment.b[0] for match in found for segment in match.segments]


def test_rips_are_copies_of_the_master_with_no_footage_of_their_own(report):
    [group] = report.groups
    assert name_of(group.keep) == "master.mkv"
    copies = {name_of(copy.entry): copy for copy in group.copies}
    assert {name: copy.kinds for name, copy in copies.items()} == {"late": [], "short-cut": ["cut"]}
    ends = [(*segment.a, *segment.b) for segment in copies["short-cut"].segments]
    wanted = [(0, 101.2, 0, 101.2), (131.6, SECONDS, 101.2, SECONDS - 30.4)]
    assert np.array(ends) == pytest.approx(np.array(wanted), abs=2 * FRAME)


def test_a_recording_with_breaks_holds_the_film_and_is_no_copy_of_it(report):
    [match] = [m for m in report.matches if name_of(m.b) == "master.mkv"]
    assert (name_of(match.a), match.relation) == ("recording.ts", "clip")
    ends = [segment.b[1] for segment in match.segments]
    assert ends == pytest.approx([*BREAKS, SECONDS], abs=2 * FRAME)


@pytest.mark.parametrize("advert", ["short", "long", "cut-down"])
def test_every_showing_goes_to_the_advert_that_explains_it_best(scanned, report, advert):
    folder, showings = scanned
    assert starts(report, advert) == pytest.approx(showings[advert], abs=2 * FRAME)
    with Library(folder.parent / "store.db") as library:
        matches = library.find(folder / f"{advert}.mp4")
    [found] = [match for match in matches if name_of(match.b) == "recording.ts"]
    assert sorted(each.b[0] for each in found.segments) == pytest.approx(showings[advert], abs=0.1)


def test_offline_a_doubt_is_no_difference_and_is_settled_once_the_files_are_back(scanned):
    folder, showings = scanned
    with Library(folder.parent / "offline.db") as library:
        files = list(library.store.files())
        library.store.put_files([file._replace(offline=file.size > 200_000) for file in files])
        report = library.match()
        assert groups_of(report) == [["late", "master.mkv", "short-cut"]]
        assert not any(copy.differences for copy in report.groups[0].copies)
        assert "not yet checked" in "".join(report_lines(report))
        library.store.put_files(files)
        assert starts(library.match(), "short") == pytest.approx(showings["short"], abs=2 * FRAME)


def key_frames(frames, every, first=0):
    return Footage(unpack_track(fingerprint(frames, every, first).track))


def test_key_frames_that_find_no_counterpart_are_unchecked_and_do_not_break_a_line(long_film):
    other = long_film.copy()
    part(other, 100, 116)[:] = footage(7, 16, SIZE)
    [segment] = compare(key_frames(long_film, 100), key_frames(other, 75, 30)).segments
    assert segment.a == pytest.approx((0, SECONDS), abs=3)
    assert any(start < 108 < end for start, end in segment.unchecked)


def test_a_fit_on_key_frames_of_other_instants_does_not_make_a_crop_of_a_rip(long_film):
    x, y = key_frames(long_film, 100), key_frames(long_film, 75, 30)
    misfit = (1.0, 0.0, 0.0, 0.0, 1.07, -0.02)
    [segment] = straighten(x, y, [replace(s, transform=misfit) for s in compare(x, y).segments])
    assert segment.transform == pytest.approx((1, 0, 0, 0, 1, 0), abs=0.02)


@pytest.mark.parametrize("first", [30, 45, 60])
def test_a_line_is_as_sure_as_all_its_key_frames_and_not_as_the_few_that_began_it(long_film, first):
    x, y = key_frames(long_film, 100), key_frames(long_film, 75, first)
    whole = max(compare(x, y).segments, key=lambda each: each.a[1] - each.a[0])
    meagre = weigh(replace(whole.evidence, scenes=0, share=0.03, moving_seconds=1.0, timing=0.8))
    piece = replace(whole, a=(100, 112), b=whole.time_map.span((100, 112)), evidence=meagre)
    assert meagre.confidence < 0.8
    link = SharedFootage.of(straighten(x, y, [piece]), x, y).link([], [])
    assert link.relation == "duplicate"


def test_a_key_frame_in_fast_action_is_not_taken_for_a_seek_gone_astray(tmp_path, monkeypatch):
    flicker = join(*(footage(seed, FRAME, SIZE) for seed in range(50)))
    path = encode(tmp_path / "a.mp4", join(*[flicker] * 60), options=gop(27))
    monkeypatch.setattr(plan, "CHEAP_PIXELS", 1e6)
    film = Footage(unpack_track(fingerprint_video(str(path), "a").track))
    with closing(Closeups(film, str(path))) as closeups:
        assert film.sparse and all(closeups.excerpt((at, at + 2)) for at in (20.1, 41.3, 77.7))


def test_a_shared_opening_does_not_vouch_for_two_takes_from_one_camera(long_film):
    takes = [footage(5, 240, SIZE, shot_seconds=240, take=take, camera=0) for take in (0, 1)]
    first, second = (join(part(long_film, 0, 60), take) for take in takes)
    segments = compare(key_frames(first, 100), key_frames(second, 100)).segments
    assert 50 < sum(each.a[1] - each.a[0] for each in segments) < 90


def test_a_still_picture_is_found_by_its_key_frames_and_is_no_duplicate_by_itself():
    cover = footage(6, 0.04, SIZE).repeat(25 * 100, axis=0)
    a, b = key_frames(cover, 100), key_frames(cover, 75)
    shared = SharedFootage.of(compare(a, b).segments, a, b)
    assert (shared.is_still, shared.link([], []).relation) == (True, "clip")


def test_a_stretch_of_a_recording_whose_stamps_jump_is_found_by_the_scans_clock(tmp_path):
    halves = [footage(seed, 20, SIZE) for seed in (3, 4)]
    files = [encode(tmp_path / f"{at}.ts", each, options=gop(25)) for at, each in enumerate(halves)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(each.read_bytes() for each in files))
    track = unpack_track(fingerprint_video(str(path), "a").track)
    with Seeker(str(path), duration=track.duration) as seeker:
        for time in (33.0, 8.0, 25.0):
            row = np.searchsorted(track.times, time)
            picture = Stretches(seeker).between(track.times[row] - 0.02, time + 1)[0][1]
            seen = picture @ (0.299, 0.587, 0.114)
            assert np.corrcoef(seen.ravel(), track.luma[row].ravel())[0, 1] > 0.9


@pytest.mark.parametrize(("seed", "kinds"), [(1, ["speed"]), (2, ["sound", "speed"])])
def test_film_at_24_and_25_frames_is_one_film_and_so_is_its_sound(tmp_path, library, seed, kinds):
    sound = voice(seed, 13)[: round(12.5 * SOUND_RATE)]
    faster = np.interp(np.arange(12 * SOUND_RATE) * 25 / 24, np.arange(len(sound)), sound)
    frames = film(1, seconds=12)
    write(tmp_path / "cinema.mp4", frames, 16, 24, [voice(1, 13)[: len(sound)]])
    write(tmp_path / "pal.mp4", frames, 26, 25, [faster])
    [group] = library.report(tmp_path, thorough=True).groups
    assert [copy.kinds for copy in group.copies] == [kinds]
