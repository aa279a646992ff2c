"""Hangs, crashes, interruptions and full disks."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from colorstrip import Library
from colorstrip.files.identity import identify
from colorstrip.scan import intake
from tests.scan import faults
from tests.scan.media import encode, frames

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and resource limits")


@pytest.fixture
def faulty(monkeypatch):
    monkeypatch.setattr(intake, "make_film", faults.misbehave)


def test_a_hang_is_ended_and_slow_progress_is_not(library, videos, film, faulty, monkeypatch):
    library.scan(film(videos / "warm-up.mp4", 3))
    monkeypatch.setattr("colorstrip.runtime.pool.PATIENCE_SECONDS", 2.0)
    assert library.scan(film(videos / "slow.mp4")).fingerprinted == 1
    assert (
        library.scan(film(videos / "hang.mp4", 2)).errors[0].reason
        == "reading it made no progress for 2 s"
    )


def test_a_crash_costs_only_its_file_and_is_remembered_the_second_time(
    library, videos, film, faulty, monkeypatch
):
    film(videos / "crash.mp4")
    film(videos / "good.mp4", 2)
    first = library.scan(videos)
    assert first.fingerprinted == 1
    assert "crashed" in first.errors[0].reason
    assert library.status().unreadable == []
    assert library.scan(videos).errors == library.status().unreadable == first.errors
    monkeypatch.setattr(intake, "make_film", faults.refuse)
    (videos / "crash.mp4").rename(videos / "mended.mp4")
    assert len(library.scan(videos).errors) == 1
    monkeypatch.setattr(intake, "make_film", faults.misbehave)
    assert library.scan(videos, retry=True).fingerprinted == 1
    assert library.status().unreadable == []


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("hungry", "memory"),
        ("grow", "changed while"),
        pytest.param("killed", "killed", marks=linux),
    ],
)
def test_a_passing_failure_is_tried_again(library, videos, film, monkeypatch, fault, reason):
    film(videos / f"{fault}.mp4")
    with monkeypatch.context() as patch:
        patch.setattr(intake, "make_film", faults.misbehave)
        for _ in range(2):
            assert reason in library.scan(videos).errors[0].reason
    assert library.scan(videos).fingerprinted == 1


def test_a_file_that_vanishes_is_listed(library, videos, film, faulty):
    film(videos / "vanish.mp4")
    film(videos / "good.mp4", 2)
    result = library.scan(videos)
    assert (result.fingerprinted, result.errors[0].reason) == (1, "it is no longer there")
    assert len(library.store.files()) == 1


# Scans like `colorstrip scan`, but hangs on a file named so.
HANGING_SCAN = """
import sys
from colorstrip.cli import main
from colorstrip.scan import intake
from tests.scan.faults import misbehave
intake.make_film = misbehave
main()
"""


def start(*arguments, program=("-m", "colorstrip"), **options):
    return subprocess.Popen(
        [sys.executable, *program, "scan", "--jobs", "1", *map(str, arguments)],
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@linux
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_a_stopped_scan_keeps_its_work_and_leaves_no_process(store_location, videos, film, how):
    film(videos / "good.mp4")
    encode(videos / "hang.mp4", frames(2)[:5])  # the smaller, so it comes last
    scan = start(
        videos,
        "--store",
        store_location,
        program=("-c", HANGING_SCAN),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    with Library(store_location) as library:
        try:
            wait_for(library.store.files)
            tasks = Path(f"/proc/{scan.pid}/task").iterdir()
            workers = [pid for task in tasks for pid in (task / "children").read_text().split()]
            scan.send_signal(getattr(signal, how))
            _, messages = scan.communicate(timeout=30)
        finally:
            scan.kill()
        assert scan.returncode == (130 if how == "SIGINT" else -9)
        assert "Traceback" not in messages
        assert workers
        wait_for(lambda: not any(map(is_running, workers)))
        result = library.scan(videos)
    assert (result.fingerprinted, result.unchanged) == (1, 1)


@pytest.mark.parametrize("writes", range(8))
def test_a_scan_may_end_between_any_two_writes(library, videos, film, monkeypatch, writes):
    for number in range(3):
        film(videos / f"{number}.mp4", number)
    library.scan(videos)
    (videos / "0.mp4").rename(videos / "moved.mp4")
    film(videos / "1.mp4", 3)
    film(videos / "copy.mp4", 2)
    left = iter(range(writes))

    def dying(write):
        def write_or_die(*arguments):
            if next(left, None) is None:
                raise SystemExit
            write(*arguments)

        return write_or_die

    with monkeypatch.context() as patch, suppress(SystemExit):
        for name in ("put_films", "put_files", "put_notes", "drop_files", "drop_notes"):
            patch.setattr(library.store, name, dying(getattr(library.store, name)))
        library.scan(videos)
    assert library.scan(videos).fingerprinted <= 1
    assert sorted(library.store.files()) == sorted(identify(str(path)) for path in videos.iterdir())
    assert library.status().films == 3


def test_two_scans_at_once(store_location, videos, film):
    for number in range(6):
        film(videos / f"{number}.mp4", number % 3)
    scans = [start(videos, "--store", store_location) for _ in range(2)]
    assert [(scan.communicate()[1], scan.returncode) for scan in scans] == [("", 0)] * 2
    with Library(store_location) as library:
        assert (library.scan(videos).unchanged, library.status().films) == (6, 3)


@linux
def test_a_full_disk_damages_nothing(videos, film, tmp_path):
    import resource

    with Library(store := tmp_path / "store.db") as library:
        library.scan(film(videos / "0.mp4", 0))
    for number in range(1, 4):
        film(videos / f"{number}.mp4", number)
    room = (store.stat().st_size // 2, resource.RLIM_INFINITY)
    scan = start(
        videos, "--store", store, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room)
    )
    _, messages = scan.communicate()
    assert (scan.returncode, len(messages.splitlines())) == (1, 1)
    with Library(store) as library:
        result = library.scan(videos)
    assert result.unchanged >= 1
    assert (result.fingerprinted + result.unchanged, result.errors) == (4, [])


def test_a_script_needs_no_main_guard(videos, film, tmp_path):
    film(videos / "a.mp4")
    (script := tmp_path / "script.py").write_text(
        "import multiprocessing, sys, colorstrip\n"
        "multiprocessing.set_start_method('spawn')\n"
        "print(colorstrip.Library(sys.argv[1]).scan(sys.argv[2]).fingerprinted)\n"
        "print(sorted({'av', 'colour', 'PIL', 'scipy', 'tqdm'} & set(sys.modules)))\n"
    )
    command = [sys.executable, script, tmp_path / "store.db", videos]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    assert subprocess.check_output(command, text=True, env=environment).split() == ["1", "[]"]
