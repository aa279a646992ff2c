"""What was computed follows the method and the options, and never outlives them."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import colorstrip
from colorstrip import Library
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video


def test_another_matcher_weight_gives_an_old_store_the_new_answer(videos, tmp_path):
    package = tmp_path / "colorstrip"
    shutil.copytree(Path(colorstrip.__file__).parent, package, ignore=lambda *_: ["__pycache__"])

    def groups():
        command = [sys.executable, "-c", "from colorstrip.cli import main; main()", "report"]
        command += [videos, "--store", "store.db", "--format", "json"]
        return json.loads(subprocess.check_output(command, cwd=tmp_path))["groups"]

    assert len(groups()) == 2
    weights = package / "align/weights.py"
    with weights.open("a") as source:
        source.write('WEIGHTS["dense"]["bias"] = -500.0\n')
    assert all(copy["confidence"] < 0.9 for group in groups() for copy in group["copies"])


def test_a_least_confidence_of_zero_lists_every_family(cli, tmp_path):
    frames = footage(1, 4)
    write_video(tmp_path / "dark.mp4", frames // 4)
    write_video(tmp_path / "light.mp4", 192 + footage(2, 4) // 4)

    def families(*options):
        return json.loads(cli("report", tmp_path, "--families", "--format", "json", *options)[1])

    assert families()["matches"] == []
    [match] = families("--min-confidence", "0")["matches"]
    assert match["relation"] == "family" and match["confidence"] < 0.5


def test_other_fields_search_again_for_films_that_were_searched(videos, tmp_path, monkeypatch):
    with Library(tmp_path / "store.db") as library:
        library.report(videos)
        asked, near_vectors = [], library.store.near_vectors

        def noting(queries, *rest):
            asked.extend(map(set, queries))
            return near_vectors(queries, *rest)

        monkeypatch.setattr(library.store, "near_vectors", noting)
        library.match()
        assert asked == []
        library.match(fields=["ol"])
        assert asked == [{"ol"}] * 4


def test_an_exact_scan_reads_no_computed_note(videos, tmp_path, monkeypatch):
    with Library(tmp_path / "store.db") as library:
        library.report(videos)
        read, notes = set(), library.store.notes

        def noting(kind, *keys):
            read.add(kind)
            return notes(kind, *keys)

        monkeypatch.setattr(library.store, "notes", noting)
        assert library.scan(videos, exact=True).fingerprinted == 4
    assert read and not any("@" in kind for kind in read)
