"""`scan`, `strip`, `status` and `forget`."""

import json

import numpy as np
import pytest
from PIL import Image

from colorstrip.cli import run
from colorstrip.files.identity import this_host
from colorstrip.fingerprint.fields import FIELDS
from tests.scan import faults
from tests.scan.media import frames


@pytest.fixture
def command(library, capsys):
    def call(*arguments, status=0, form="json"):
        words = [*map(str, arguments), "--store", library.store.location, "--format", form]
        assert run(words) == status
        out, err = capsys.readouterr()
        return (json.loads(out) if form == "json" and out else out), err

    return call


def test_scan_lists_a_bad_file_and_goes_on(command, videos, film):
    film(videos / "a.mp4")
    (videos / "bad.mp4").touch()
    result, messages = command("scan", videos, status=3)
    assert (result["fingerprinted"], result["unchanged"]) == (1, 0)
    assert result["errors"] == [{"path": str(videos / "bad.mp4"), "reason": "it is empty"}]
    assert messages == f"{videos / 'bad.mp4'}: it is empty\n"
    text, _ = command("scan", videos, status=3, form="text")
    assert text == "0 files fingerprinted, 1 unchanged, 1 unreadable.\n"


@pytest.mark.parametrize("name", ["scan", "strip", "forget"])
def test_a_missing_path_gets_one_line(command, videos, name):
    out, messages = command(name, videos / "typo.mp4", status=1)
    assert (out, messages.count("\n"), "typo.mp4" in messages) == ("", 1, True)


@pytest.mark.parametrize("name", ["scan", "forget"])
def test_something_must_be_named(command, name):
    command(name, status=2)


def test_a_dry_run_stores_nothing(command, videos, film, tmp_path):
    film(videos / "a.mp4")
    assert command("scan", videos, "--dry-run")[0]["fingerprinted"] == 1
    assert not (tmp_path / "store.db").exists()


def test_exact_replaces_a_fast_fingerprint_once(command, videos, film):
    film(videos / "a.mp4")
    runs = [(), ("--exact",), ("--exact",), ()]
    assert [command("scan", videos, *flags)[0]["fingerprinted"] for flags in runs] == [1, 1, 0, 0]


def test_pictures_and_catalogue_ids_last(command, library, videos, film, tmp_path):
    film(videos / "a.mp4")
    Image.fromarray(frames(1)[0]).save(videos / "b.png")
    (manifest := tmp_path / "films.csv").write_text(f"path,id\n{videos / 'a.mp4'},AD-1\n")
    assert command("scan", videos)[0]["fingerprinted"] == 1
    assert command("scan", videos, "--images", "--manifest", manifest)[0]["fingerprinted"] == 1
    (videos / "a.mp4").rename(videos / "a2.mp4")
    command("scan", videos)
    assert [file.catalogue_id for file in sorted(library.store.files())] == ["AD-1", ""]


def test_a_manifest_alone_names_the_files(command, videos, film):
    film(videos / "a.mp4")
    (manifest := videos / "films.csv").write_text(f"path,id\n{videos}/a.mp4,1\n{videos}/b.mp4,2\n")
    result, _ = command("scan", "--manifest", manifest, status=3)
    assert result["fingerprinted"] == 1
    assert [error["path"] for error in result["errors"]] == [str(videos / "b.mp4")]


def test_strip(command, library, videos, film, tmp_path):
    path = film(videos / "a.mp4")
    result, _ = command("strip", path)
    assert result["duration"] == 4.0
    assert {name: len(values) for name, values in result["fields"].items()} == dict.fromkeys(
        FIELDS, 64
    )
    assert np.abs(np.mean(result["strip"], axis=0) - frames(1).mean(axis=(0, 1, 2))).max() < 3
    command("strip", path, "-o", tmp_path / "strip.png", form="text")
    drawn = np.array(Image.open(tmp_path / "strip.png"))
    assert drawn.shape == (75, 768, 3)
    assert drawn[40, ::3].tolist() == result["strip"]
    assert command("strip", path, form="text")[0].startswith("0:04.0, 160 x 90, h264\n")
    assert library.store.files() == []


def test_a_stored_film_is_not_decoded_for_a_lookup(library, videos, film, tmp_path, monkeypatch):
    library.scan(path := film(videos / "a.mp4"))
    monkeypatch.setattr("colorstrip.scan.tasks.make_film", faults.refuse)
    file, stored = library.fingerprint(path)
    assert library.fingerprint(film(tmp_path / "copy.mp4"))[1].id == stored.id
    path.unlink()
    assert library.fingerprint(path)[0] == file._replace(offline=True)


def test_status_and_forget(command, videos, film):
    for name, seed in {"a.mp4": 1, "sub/same.mp4": 1, "sub/b.mp4": 2, "subway.mp4": 3}.items():
        film(videos / name, seed)
    (videos / "bad.mp4").touch()
    command("scan", videos, status=3)
    held, _ = command("status")
    assert (held["files"], held["films"], held["seconds"]) == (5, 3, 12.0)
    assert (held["hosts"], len(held["errors"])) == ({this_host(): 5}, 1)
    assert "Films: 3 (0:12.0)" in command("status", form="text")[0]
    assert (
        command("forget", videos / "sub", form="text")[0] == "Forgot 2 files and 1 fingerprint.\n"
    )
    assert len(command("forget", "--unreadable")[0]["files"]) == 1
    (videos / "a.mp4").unlink()
    assert command("forget", "--missing")[0]["films"] == 1
    assert command("status")[0]["files"] == 1
    assert (videos / "sub" / "b.mp4").exists()
    assert command("forget", "--host", this_host())[0]["films"] == 1
