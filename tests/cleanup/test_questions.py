"""`check`, `versions` and `files`, on one advert in twelve versions."""

import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from colorstrip import ColorstripError, Library
from colorstrip.cli import run
from tests.cleanup.media import SOUND_RATE, film, on_disk, tune, voice, write

SIZE, SECONDS = (240, 136), 12
ENGLISH, FRENCH, GERMAN = (voice(seed, SECONDS) + tune(1, SECONDS) for seed in (1, 2, 3))
DESCRIPTIONS = {
    "advert": "the film that you asked about",
    "french": "other sound",
    "price": r"other text or graphics at 0:0[34]\.\d-0:0[56]\.\d",
    "square": "reframed to 1:1",
    "bars": "reframed to 4:3",
    "mirror": "mirrored or turned",
    "grey": "graded differently",
    "subtitled": "subtitles.*",
    "slate": r"an added opening of (3\.[89]|4\.[012]) s",
    "end-card": r"another ending of (2\.[89]|3\.[012]) s",
    "cut-7": "a 7 s cut-down",
    "cut-4": "a 4 s cut-down",
}
WITH_COPIES = ("advert", "french", "price", "slate", "cut-7")


def priced(level):
    frames = film(1, SIZE, seconds=SECONDS).copy()
    frames[100:150, 90:120, 100:140] = level
    return frames


def kept(*spans):
    frames = np.vstack([priced(255)[25 * start : 25 * end] for start, end in spans])
    return frames, np.hstack([ENGLISH[SOUND_RATE * a : SOUND_RATE * b] for a, b in spans])


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    """A folder with `library` and `incoming` in it, and the library's store."""
    root, advert = tmp_path_factory.mktemp("archive").resolve(), priced(255)
    other, card = film(2, SIZE), film(3, SIZE)
    versions = {
        "advert": (advert, ENGLISH),
        "french": (advert, FRENCH),
        "price": (priced(0), ENGLISH),
        "square": (advert[:, :, 52:188], ENGLISH),
        "bars": (advert[:, :, 30:210], ENGLISH),
        "mirror": (advert[:, :, ::-1], ENGLISH),
        "grey": (advert.mean(axis=3, keepdims=True).repeat(3, 3).astype(np.uint8), ENGLISH),
        "subtitled": (advert, ENGLISH),
        "slate": (np.vstack([card[:100], advert]), np.hstack([np.zeros(4 * SOUND_RATE), ENGLISH])),
        "end-card": (np.vstack([advert[:225], film(4, SIZE)[:75]]), ENGLISH),
        "cut-7": kept((0, 4), (9, 12)),
        "cut-4": kept((4, 8)),
    }
    for name, (frames, sound) in versions.items():
        lines = [["Hello"]] * (name == "subtitled")
        path = root / "library" / f"{name}.{'mkv' if lines else 'mp4'}"
        write(path, frames, 16 + 2 * (name != "advert"), sounds=[sound], subtitles=lines)
        if name in WITH_COPIES:
            write(path.with_stem(f"{name}-small"), frames, 25, sounds=[sound])
    write(root / "library/=other.mp4", other)
    write(root / "library/reel.mp4", np.vstack([other, advert]))
    write(root / "incoming/held.mp4", advert, 27, sounds=[FRENCH])
    shutil.copy(root / "library/advert.mp4", root / "incoming/held-identical.mp4")
    write(root / "incoming/better.mp4", advert, 6, sounds=[ENGLISH])
    write(root / "incoming/version-dub.mp4", advert, 18, sounds=[GERMAN])
    write(root / "incoming/version-price.mp4", priced(110), 18, sounds=[ENGLISH])
    write(root / "incoming/part.mp4", advert[10:90], 18)
    write(root / "incoming/new.mp4", film(5, SIZE))
    (root / "ids.csv").write_text("path,id\nlibrary/advert.mp4,AD-1\n")
    with Library(root / "store.db") as library:
        library.scan(root / "library", manifest=root / "ids.csv")
    return root


@pytest.fixture
def stored(archive, tmp_path):
    with Library(shutil.copy(archive / "store.db", tmp_path)) as library:
        yield library


def stem(entry):
    return Path(entry.file.path).stem


def test_twelve_versions_are_each_rightly_described(stored):
    found = stored.versions("AD-1")
    described = {
        Path(r["path"]).stem: r["description"] for r in found.rows() if r["relation"] == "version"
    }
    assert described.keys() == DESCRIPTIONS.keys()
    wrong = {
        name: text for name, text in described.items() if not re.fullmatch(DESCRIPTIONS[name], text)
    }
    assert wrong == {}
    copies = {
        stem(each.entry): list(map(stem, each.copies)) for each in found.versions if each.copies
    }
    assert copies == {name: [f"{name}-small"] for name in WITH_COPIES}
    # Two stills for the price, the slate, the end card and each of four edits of the picture.
    assert stored.html(found).count("<figure>\n      <img") == 14


def test_each_kind_of_incoming_file_gets_its_verdict_and_nothing_is_stored(archive, stored):
    before = Path(stored.store.location).read_bytes()
    found = {stem(each.entry): each for each in stored.check(archive / "incoming").files}
    assert len(found) == 7
    assert {name: each.verdict for name, each in found.items()} == {
        n: n.split("-")[0] for n in found
    }
    assert stem(found["held"].of[0].b).startswith("french")
    assert {"advert", "advert-small", "french", "reel"} <= {stem(m.b) for m in found["part"].of}
    assert Path(stored.store.location).read_bytes() == before


def test_only_a_file_that_is_still_in_the_library_holds_another(library, videos, put):
    keep, download = put("library/ad.mp4"), put("downloads/ad.mp4", "poor")
    put("downloads/ad (1).mp4", "poor")
    put("library/other.mp4", seed=2)
    library.scan(videos)
    assert [each.verdict for each in library.check(download.parent).files] == ["held"] * 2
    keep.unlink()
    assert [each.verdict for each in library.check(download.parent).files] == ["new"] * 2


def test_file_of_another_host_holds_a_copy_only_if_it_can_be_read_here(
    store_location, videos, put, monkeypatch
):
    put("library/ad.mp4")
    incoming = [put("in/poorer.mp4", "poor"), put("in/same.mp4")]
    with Library(store_location) as library:
        monkeypatch.setenv("COLORSTRIP_HOST", "nas")
        library.scan(videos / "library")
        monkeypatch.delenv("COLORSTRIP_HOST")
        assert [arrival.verdict for arrival in library.check(incoming).files] == ["held"] * 2
        (videos / "library").rename(videos / "unmounted")
        assert [arrival.verdict for arrival in library.check(incoming).files] == ["unverified"] * 2


def test_one_side_of_a_check_may_lie_inside_the_other(library, videos, put):
    put("train/ad.mp4"), put("test/ad-small.mp4", "poor")
    for paths, against in ((videos, videos / "train"), (videos / "test", videos)):
        [found] = library.check(paths, against=against).files
        assert (stem(found.entry), found.verdict) == ("ad-small", "held")


def test_an_empty_store_does_not_call_everything_new(library, put):
    with pytest.raises(ColorstripError, match="holds no films"):
        library.check(put("ad.mp4"))


def test_files_follows_the_library_and_the_decisions(store_location, videos, put):
    best, poor, _ = put("best.mp4"), put("poor.mp4", "poor"), put("unique.mp4", seed=2)
    (videos / "ids.csv").write_text("path,id\npoor.mp4,007\n")
    with Library(store_location) as library:

        def rows():
            return {Path(r.path).stem: (r.group, r.keep, r.redundant) for r in library.files()}

        library.scan(videos, manifest=videos / "ids.csv")
        expected = {
            "best": (1, str(best), False),
            "poor": (1, str(best), True),
            "unique": (None, None, False),
        }
        assert rows() == rows() == expected
        assert [len(page) for page in library.store.file_pages(2)] == [2, 1]
        assert stem(library.versions("007").versions[0].entry) == "poor"
        library.protect(poor)
        assert not rows()["poor"][2]
        library.protect(poor, remove=True)
        assert rows() == expected
        best.unlink()
        assert not rows()["poor"][2]


@pytest.fixture
def formula(videos, put, tmp_path, monkeypatch):
    """A store in which a catalogue id, which is the only cell that a user starts, is a formula."""
    put("=1+1.mp4"), put("=2+2.mp4", "poor")
    (tmp_path / "ids.csv").write_text(
        "path,id\nvideos/=1+1.mp4,=SUM(A1)\nvideos/=2+2.mp4,=SUM(A2)\n"
    )
    monkeypatch.setenv("COLORSTRIP_STORE", str(tmp_path / "store.db"))
    monkeypatch.chdir(videos)
    assert run(["scan", ".", "--manifest", "../ids.csv"]) == 0


@pytest.mark.parametrize(
    "command", ["files", "find =1+1.mp4", "versions =1+1.mp4", "check =2+2.mp4"]
)
def test_no_table_holds_a_formula(formula, tmp_path, command):
    assert run([*command.split(), "-o", str(tmp_path / "out.csv")]) in (0, 4)
    cells = [
        cell
        for row in csv.reader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig")))
        for cell in row
    ]
    assert any(cell.startswith("'=SUM") for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


def test_every_form_of_files_has_the_same_typed_rows(formula, tmp_path):
    for suffix in ("json", "jsonl", "parquet", "csv"):
        assert run(["files", "-o", str(tmp_path / f"out.{suffix}")]) == 0
    rows = json.loads((tmp_path / "out.json").read_text())["files"]
    assert rows == list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    for table in (pd.read_parquet(tmp_path / "out.parquet"), pd.read_csv(tmp_path / "out.csv")):
        for column, values in (
            ("redundant", [False, True]),
            ("width", [96, 96]),
            ("duration", [6.0, 6.0]),
        ):
            assert table[column].tolist() == [row[column] for row in rows] == values


def test_find_and_explain_show_a_dub(archive, stored):
    advert, french = archive / "library/advert.mp4", archive / "library/french.mp4"
    [match] = [each for each in stored.find(advert) if stem(each.b) == "french"]
    for found in (match, stored.explain(advert, french)):
        assert {each.kind for each in found.differences} == {"sound"}


@pytest.fixture
def recipe(archive, tmp_path):
    """Runs the commands under a heading of the manual, on a small part of the archive."""
    for name in (
        "library/advert",
        "library/french",
        "incoming/held",
        "incoming/version-dub",
        "incoming/new",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(archive / f"{name}.mp4", tmp_path / f"{name}.mp4")
    page = (Path(__file__).parents[2] / "docs/recipes.md").read_text("utf-8")
    if os.name == "nt":
        pytest.skip("needs a POSIX shell")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLORSTRIP_STORE": str(tmp_path / "store.db")}

    def follow(heading):
        script = re.search(r"```sh\n(.*?)```", page.partition(f"# {heading}")[2], re.S)[1]
        done = subprocess.run(
            ["sh", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.stderr == ""
        return done.stdout

    return follow


def test_the_ingest_recipe(recipe):
    assert recipe("An ingest check").splitlines()[1:] == [
        "reject incoming/held.mp4",
        "accept incoming/new.mp4",
        "accept incoming/version-dub.mp4",
    ]


def test_the_download_recipe(recipe, tmp_path):
    shutil.copy2(tmp_path / "library/advert.mp4", tmp_path / "incoming/a.mp4")
    before = on_disk(tmp_path / "library")
    recipe("Clearing a download folder")
    assert sorted(path.stem for path in tmp_path.glob("incoming/*.mp4")) == ["new", "version-dub"]
    assert on_disk(tmp_path / "library") == before


def test_the_leakage_recipe(recipe, tmp_path):
    recipe("Finding leakage")
    leaks = pd.read_csv(tmp_path / "leaks.csv").query("verdict != 'new'")
    assert {(Path(a).stem, Path(b).stem) for a, b in zip(leaks.path, leaks.other, strict=True)} == {
        (test, training) for test in ("held", "version-dub") for training in ("advert", "french")
    }
    assert not (tmp_path / "store.db").exists()


def test_the_other_recipes(recipe, tmp_path):
    recipe("Which versions"), recipe("Which of my clips"), recipe("What is in this")
    assert pd.read_csv(tmp_path / "airings.csv").clock.tolist() == ["18:00:00"]
    assert "2 versions" in (tmp_path / "versions.html").read_text("utf-8")
    assert len(pd.read_parquet(tmp_path / "files.parquet")) == 2
