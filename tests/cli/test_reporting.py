import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from colorstrip.report import reported


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path.resolve() / "films").mkdir()
    return made


def add_pair(videos, name, folder):
    for video in videos.glob(f"{name}*"):
        shutil.copy(video, folder)


def groups_in(output):
    return [
        {Path(path).name for path in (group["keep"], *(copy["path"] for copy in group["copies"]))}
        for group in json.loads(output)["groups"]
    ]


def test_three_nights_report_one_none_and_one(cli, videos, folder, store_location):
    nightly = ("report", folder, "--new", "--check", "--store", store_location)
    add_pair(videos, "a", folder)
    status, output, _ = cli(*nightly, "--format", "json")
    assert (status, groups_in(output)) == (4, [{"a.mp4", "a-small.mp4"}])

    assert cli(*nightly) == (0, "", "")

    add_pair(videos, "b", folder)
    status, output, _ = cli(*nightly, "--format", "json")
    assert (status, groups_in(output)) == (4, [{"b.mp4", "b-small.mp4"}])
    assert len(groups_in(cli("report", "--store", store_location, "--format", "json")[1])) == 2


def test_a_night_with_no_change_makes_no_report(cli, videos, folder, store_location, monkeypatch):
    made, make = [], reported.checked_report
    monkeypatch.setattr(reported, "checked_report", lambda *given: made.append(1) or make(*given))
    nightly = ("report", folder, "--new", "--store", store_location)
    add_pair(videos, "a", folder)
    assert [bool(cli(*nightly)[1]) for _ in range(3)] == [True, False, False]
    assert len(made) == 1
    assert cli("keep", folder / "a-small.mp4", "--store", store_location)[0] == 0
    assert (cli(*nightly)[1], len(made)) == ("", 2)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_findings_are_told_only_by_a_new_run_whose_output_was_written(cli, videos, folder):
    add_pair(videos, "a", folder)
    assert cli("report", folder)[0] == 0
    status, _, message = cli("report", "--new", "-o", "/dev/full")
    assert status == 1 and "No space left" in message
    assert "a-small.mp4" in cli("report", "--new")[1]
    assert cli("report", "--new") == (0, "", "")


def test_every_format_and_status_with_an_unreadable_file(cli, videos, folder, tmp_path):
    # Windows forbids most odd names, and Wine cannot store half a surrogate pair.
    name, shown = (
        ("-=&b\x7f", r"-=&b\x7f") if os.name == "nt" else ("-=<b>\n\udcff", r"-=<b>\n\udcff")
    )
    odd = folder / f"{name}.mp4"
    shutil.copy(videos / "a.mp4", folder)
    shutil.copy(videos / "a-small.mp4", odd)
    (folder / "bad.mp4").write_text("no video")
    status, output, message = cli("report", folder)
    assert status == 3 and f"{shown}.mp4" in output
    assert message.startswith(f"{folder / 'bad.mp4'}: ") and message.count("\n") == 1
    assert cli("report", folder, "--check")[0] == 4

    starts = {"txt": "Group 1", "json": '{"schema": 1', "CSV": "\ufeffgroup,", "html": "<!doctype"}
    for suffix, start in starts.items():
        written = tmp_path / f"report.{suffix}"
        assert cli("report", folder, "-o", written)[:2] == (3, "")
        text = written.read_text("utf-8")
        assert text.lstrip().startswith(start) and "bad.mp4" in text
        assert r"\udcff" in text or os.name == "nt"
    cli("report", folder, "-o", tmp_path / "report.json", "--format", "text")
    assert (tmp_path / "report.json").read_text().startswith("Group 1")


def test_a_copy_deleted_outside_the_paths_leaves_the_report(cli, videos, folder, tmp_path):
    shutil.copy(videos / "a.mp4", folder)
    (outside := tmp_path / "outside").mkdir()
    for name in ("a-small.mp4", "b.mp4"):
        shutil.copy(videos / name, outside)
    cli("scan", outside)
    assert groups_in(cli("report", folder, "--format", "json")[1]) == [{"a.mp4", "a-small.mp4"}]
    (outside / "a-small.mp4").unlink()
    assert cli("report", folder, "--check") == (0, "No duplicates.\n", "")


def test_find_lists_matches_and_stores_nothing(cli, videos):
    cli("scan", videos / "a.mp4", videos / "b.mp4")
    held = cli("status")
    status, output, _ = cli("find", videos / "a-small.mp4", "--format", "json")
    best = json.loads(output)["matches"][0]
    assert (status, best["path"], best["relation"]) == (0, str(videos / "a.mp4"), "duplicate")
    assert best["segments"][0]["a"] == pytest.approx([0, 6], abs=0.5)
    assert best["similarity"].keys() == {"duplicate", "perception", "distance"}
    assert cli("status") == held
    assert "a.mp4" not in cli("find", videos / "a-small.mp4", "--offset", "1")[1]


def test_progress_is_drawn_on_a_terminal_and_not_in_a_pipe(videos, tmp_path):
    at_once = "import colorstrip.cli as c, colorstrip.runtime.progress as p; p.QUIET_SECONDS = 0"
    command = [sys.executable, "-c", f"{at_once}; c.main()", "report", videos / "a.mp4", "--store"]
    piped = subprocess.run([*command, tmp_path / "1.db"], capture_output=True, check=True)
    assert piped.stderr == b""

    termios = pytest.importorskip("termios")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    with subprocess.Popen(
        [*command, tmp_path / "2.db"], stdout=subprocess.PIPE, stderr=terminal
    ) as process:
        os.close(terminal)
        drawn = b""
        with suppress(OSError):  # how Linux says that the terminal has closed
            while chunk := os.read(screen, 4096):
                drawn += chunk
        assert process.stdout.read() == piped.stdout
    os.close(screen)
    assert b"%|" in drawn
