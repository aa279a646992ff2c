"""From real video files, through the command line."""

import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageColor, ImageDraw, ImageOps

from colorstrip import Library
from colorstrip.cli import run
from colorstrip.files.identity import identify
from colorstrip.fingerprint.builder import FilmBuilder
from colorstrip.fingerprint.track import SIDE
from colorstrip.media.demo.scenes import footage
from colorstrip.media.stretch import sample_stretch
from colorstrip.media.writer import write_video
from colorstrip.model.records import Facts
from colorstrip.search import colours
from colorstrip.search.results import SAME_SHOT
from tests.search.pictures import BLUE, GREEN, RED, bands, names, saved, stock

RATE = 10
FILMS = {
    "wanted.mp4": footage(1, 6, rate=RATE),
    "retake.mp4": footage(1, 6, rate=RATE, take=1),
    "other.mp4": footage(2, 6, rate=RATE),
}
FRAME = Image.fromarray(FILMS["wanted.mp4"][43])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("films")
    for name, frames in FILMS.items():
        write_video(root / name, frames, RATE)
    Image.fromarray(footage(3, 0.04)[0]).save(root / "poster.png")
    flag = np.asarray(bands(RED, GREEN, BLUE, shares=[0.5, 0.3, 0.2], size=(160, 90)))
    write_video(root / "flag.mp4", [flag] * 5, RATE)
    (root / "films.csv").write_text("path;id\nwanted.mp4;007\n")
    with Library(root / "store.db", jobs=1) as library:
        library.scan([root], images=True, manifest=root / "films.csv")
    return root


@pytest.fixture
def ask(folder, capsys, tmp_path):
    store = shutil.copy(folder / "store.db", tmp_path)

    def ask(*arguments, status=0):
        assert run([*map(str, arguments), "--store", store, "--format", "json"]) == status
        return json.loads(capsys.readouterr().out or "null")

    return ask


def subtitled(image):
    image = image.copy()
    ImageDraw.Draw(image).text(
        (20, 74), "Where were you last night?", stroke_width=1, stroke_fill=0
    )
    return image


EDITS = {
    "scaled": lambda image: image.resize((400, 225)),
    "squeezed": lambda image: image.resize((120, 90)),
    "bars": lambda image: ImageOps.expand(image, (0, 17), "black"),
    "subtitles": subtitled,
    "crop": lambda image: image.crop((45, 4, 155, 70)),
    "square crop": lambda image: image.crop((10, 0, 100, 90)),
    "washed out": lambda image: image.point(lambda level: 16 + level * 0.86),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_screenshot_gives_its_film_and_second(ask, folder, tmp_path, edit):
    EDITS[edit](FRAME).save(tmp_path / "shot.jpg", quality=60)
    best = ask("search", tmp_path / "shot.jpg")["matches"][0]
    assert (best["path"], best["id"]) == (str(folder / "wanted.mp4"), "007")
    assert best["time"] == pytest.approx(4.3, abs=0.25)
    assert best["score"] >= SAME_SHOT


def test_a_screenshot_from_elsewhere_is_said_to_be_unsure(folder, tmp_path, capsys):
    Image.fromarray(footage(9, 0.04)[0]).save(tmp_path / "shot.png")
    assert run(["search", str(tmp_path / "shot.png"), "--store", str(folder / "store.db")]) == 0
    assert "None of these is sure" in capsys.readouterr().err


def test_a_scanned_picture_is_found_and_has_no_time(ask, folder):
    best = ask("search", folder / "poster.png")["matches"][0]
    assert best["path"] == str(folder / "poster.png") and "time" not in best


def test_a_sparse_film_is_decoded_around_the_moment_while_at_hand(library, tmp_path):
    frames = footage(4, 24, rate=RATE, shot_seconds=8)
    write_video(tmp_path / "long.mp4", frames, RATE, g="40", sc_threshold="0")
    file, builder = identify(str(tmp_path / "long.mp4")), FilmBuilder()
    keys = [np.asarray(Image.fromarray(frame).resize((SIDE, SIDE))) for frame in frames[::40]]
    builder.add(zip(range(0, 24, 4), keys, strict=True))
    library.store.put_films([builder.finish(file.film, Facts(24.0, 160, 90, plan="key"), b"")])
    library.store.put_files([file])
    shot = saved(Image.fromarray(frames[138]))
    [best] = library.search(shot)
    assert best.time == pytest.approx(13.8, abs=0.25) and best.score >= SAME_SHOT
    (tmp_path / "long.mp4").unlink()
    assert library.search(shot)[0].time in (8, 12)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_a_stretch_is_timed_from_the_first_frame(tmp_path, suffix):
    clock = [np.full((16, 16, 3), 4 * n, np.uint8) for n in range(60)]
    write_video(path := tmp_path / f"clock.{suffix}", clock, RATE, g="20", sc_threshold="0", bf="1")
    samples = list(sample_stretch(str(path), 2.5, 4.5))
    assert samples[0][0] < 2.7 and samples[-1][0] > 4.3
    for time, picture in samples:
        assert picture.mean() / 4 / RATE == pytest.approx(time, abs=0.09)


def test_the_palette_of_a_video_is_listed_and_drawn(ask, folder, tmp_path):
    listed = ask("palette", folder / "flag.mp4", "-o", tmp_path / "swatches.png")["colors"]
    assert [colour["share"] for colour in listed] == pytest.approx([0.5, 0.3, 0.2], abs=0.035)
    found = [ImageColor.getrgb(colour["hex"]) for colour in listed]
    np.testing.assert_allclose(found, [RED, GREEN, BLUE], atol=16)
    with Image.open(tmp_path / "swatches.png") as drawn:
        assert [drawn.getpixel((int(768 * at), 5)) for at in (0.4, 0.6, 0.9)] == found


def test_a_drawn_strip_finds_its_film_and_is_found_unverified(ask, folder, tmp_path):
    strip, film = tmp_path / "strip.png", str(folder / "wanted.mp4")
    ask("strip", film, "-o", strip)
    (tmp_path / "ids.csv").write_text("id,path\nS-1,strip.png\n")
    ask("import", strip, "--manifest", tmp_path / "ids.csv")
    first = ask("find", strip)["matches"][0]
    assert (first["path"], first["verified"]) == (film, False)
    [found] = [match for match in ask("find", film)["matches"] if match["path"] == str(strip)]
    assert (found["id"], found["verified"]) == ("S-1", False)


def test_a_strip_of_any_size_gives_the_films_fields(each_library, folder, tmp_path):
    with Library(folder / "store.db") as scanned:
        film = scanned.fingerprint(folder / "wanted.mp4")[1]
    columns = Image.fromarray(film.strip[None])
    columns.resize((256, 1)).save(tmp_path / "thin.png")
    columns.resize((1000, 300), Image.Resampling.NEAREST).save(tmp_path / "wide.jpg", quality=80)
    shutil.copy(tmp_path / "thin.png", tmp_path / "twin.png")
    FRAME.save(tmp_path / "photo.png")
    result = each_library.import_files([tmp_path]).strips
    assert [(problem.path, problem.reason[:17]) for problem in result.errors] == [
        (str(tmp_path / "photo.png"), "it is not a strip")
    ]
    files = each_library.store.files()
    assert result.fingerprinted == len(files) == 3
    for stored in each_library.store.films({file.film for file in files}).values():
        assert stored.facts.kind == "strip"
        for name in ("r", "g", "b", "ol", "ref0"):
            np.testing.assert_allclose(stored.vectors[name], film.vectors[name], atol=0.02)
    assert each_library.report().groups == []


def test_strips_are_found_by_mean_and_crowd_no_film_out(library, tmp_path, monkeypatch):
    monkeypatch.setattr(colours, "SHORTLIST", 1)
    for number in range(3):
        bands((200, 40, 40 + number)).save(tmp_path / f"strip{number}.png")
    library.import_files(tmp_path)
    stock(library, {"film": bands(RED, BLUE)})
    assert names(library.search(saved(bands(RED)), by="colors", limit=1)) == ["film"]
    assert names(library.search(saved(bands(RED)), by="mean", limit=1)) == ["strip0.png"]


def test_a_rescan_leaves_imported_strips_as_they_are(library, tmp_path):
    bands(RED).save(strip := tmp_path / "strip.png")
    library.import_files(strip)
    strip.chmod(0o600)
    library.scan([tmp_path])
    [file] = library.store.files()
    assert library.store.facts([file.film])[file.film].kind == "strip"


def test_find_and_frame_search_load_no_scientific_library(folder):
    script = (
        "import sys; from colorstrip import Library; library = Library(sys.argv[1]);"
        "library.find(sys.argv[2]); library.search(sys.argv[3]); library.search(color='red');"
        "print({'scipy', 'sklearn', 'colour'} & set(sys.modules))"
    )
    arguments = [folder / name for name in ("store.db", "wanted.mp4", "poster.png")]
    assert subprocess.check_output([sys.executable, "-c", script, *arguments]).strip() == b"set()"
