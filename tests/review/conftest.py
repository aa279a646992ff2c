import os
import shutil

import numpy as np
import pytest
from PIL import Image

from colorstrip import Library
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from colorstrip.store.decisions import take_back
from tests.review.browser import open_chromium, watched_page
from tests.review.running import Review

ODD_NAME = (
    "&lt;b&gt; & ' é #%.avi" if os.name == "nt" else "<img src=x onerror=alert(1)>'\udcff.avi"
)
PATCH = (110, 60, 140, 76)  # left, top, right and bottom, in pixels
PATCHED = (5.0, 8.0)  # seconds
PAIRS = 46  # more than one answer holds


def shrunk(frames):
    return [np.asarray(Image.fromarray(frame).resize((96, 54))) for frame in frames]


def patched(frames):
    (left, top, right, bottom), (first, last) = PATCH, (round(25 * time) for time in PATCHED)
    frames = frames.copy()
    frames[first:last, top:bottom, left:right] = (255, 0, 255)
    return frames


@pytest.fixture(scope="session")
def scanned(tmp_path_factory):
    """(folder, store). `a` has a plain copy, a patched one and a clip. `b` has a copy that no
    browser plays. The reel holds a part of each."""
    root = tmp_path_factory.mktemp("review").resolve()
    (folder := root / "films").mkdir()
    a, b = footage(1, 12), footage(2, 12)
    write_video(folder / "a.mp4", a, crf="15")
    write_video(folder / "a-small.mp4", shrunk(a), crf="27")
    write_video(folder / "a-patched.mp4", patched(a), crf="24")
    write_video(folder / "a-clip.mp4", a[150:275])
    write_video(folder / "b.mp4", b, crf="15")
    write_video(folder / ODD_NAME, shrunk(b), codec="mpeg4", b="40k")
    write_video(folder / "reel.mp4", [*b[40:165], *footage(3, 4), *a[10:135]])
    (folder / "notes.mp4").write_text("private words")
    with Library(root / "store.db") as library:
        library.report(folder)
    return folder, root / "store.db"


@pytest.fixture(scope="session")
def _running(scanned):
    with Review(*scanned) as running:
        yield running


@pytest.fixture(scope="session")
def _running_on_pairs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pairs").resolve()
    names = ["Zu\u0308rich", "Caf\u00e9", *(f"Ep {number}" for number in range(1, PAIRS - 1))]
    for seed, name in enumerate(names):
        noise = np.random.default_rng(seed).integers(0, 255, (6, 4, 4, 3), np.uint8)
        write_video(
            folder / f"{name}.mp4", noise.repeat(8, 1).repeat(8, 2), crf=str(10 + seed % 20)
        )
        shutil.copy2(folder / f"{name}.mp4", folder / f"{name} copy.mp4")
    with Review(folder, tmp_path_factory.mktemp("store") / "store.db") as running:
        yield running


def _left_undecided(running):
    before = running.get("status")["stamp"]
    yield running
    with Library(running.store) as library:
        made = [take_back(library.store, decision) for decision in library.decisions()]
    if made or running.get("status")["stamp"] != before:
        running.finish("rescan")


@pytest.fixture
def review(_running):
    yield from _left_undecided(_running)


@pytest.fixture
def pairs(_running_on_pairs):
    """Tiny films, each with an identical copy."""
    yield from _left_undecided(_running_on_pairs)


@pytest.fixture
def own_store(scanned, tmp_path):
    return shutil.copy(scanned[1], tmp_path)


@pytest.fixture(scope="module")
def browser():
    with open_chromium() as opened:
        yield opened


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened
