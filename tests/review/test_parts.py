"""The parts of the page that need no browser."""

import threading
import time
import unicodedata

import cv2
import numpy as np
import pytest

from colorstrip import Library
from colorstrip.files.identity import identify
from colorstrip.media.demo.scenes import footage
from colorstrip.model.errors import ColorstripError
from colorstrip.report.cards import make_cards
from colorstrip.review.names import natural, with_words
from colorstrip.review.outline import changes, fit_placement, outline, warp
from colorstrip.review.scope import Scope
from colorstrip.review.session import Session
from colorstrip.review.tasks import NotYetError, Tasks
from colorstrip.runtime.progress import Progress, progress_bar
from colorstrip.store import decisions

PLACEMENTS = {
    "whole": (1, 0, 0, 0, 1, 0),
    "mirrored": (-1, 0, 1, 0, 1, 0),
    "cropped": (1.4, 0, -0.25, 0, 1.4, -0.1),
    "letterboxed": (1, 0, 0, 0, 0.75, 0.125),
}


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    ("name", "typed"),
    [
        ("Zürich", "zürich"),
        ("Café", "cafe"),
        ("Straße", "STRASSE"),
        ("Łódź", "lodz"),
        ("がぎ", "ぎ"),
    ],
)
def test_words_are_found_however_they_are_written(form, name, typed):
    texts = [unicodedata.normalize(form, f"/v/{name} 2.mp4")]
    assert with_words(f"mp4 {typed}")(texts) and not with_words(f"mp5 {typed}")(texts)


def test_numbers_sort_by_value_and_folders_stay_together():
    paths = ["/v/Éa", "/v/Ep 2", "/v/ep 010", "/v/Ep 11", "/v/S1/b", "/v/S1 extras/a", "/v/S12/a"]
    assert sorted(set(paths), key=natural) == paths


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", PLACEMENTS)
def test_a_patch_is_outlined_and_compression_is_not(seed, name):
    random, placement = np.random.default_rng(seed), np.float32(PLACEMENTS[name]).reshape(2, 3)
    head = footage(seed, 0.04, size=(480, 270))[0]
    copy = (warp(head, placement, (320, 180)) * random.uniform(0.8, 1)).astype(np.uint8)
    guess = placement + np.float32([[0, 0, 0.012], [0, 0, -0.012]])

    def outlined(picture):
        lossy = cv2.imdecode(cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 40])[1], 1)
        return outline(changes(lossy, head, fit_placement(head, lossy, guess), True))

    assert outlined(copy) == []
    x, y = random.integers(30, 250), random.integers(40, 120)
    copy[y : y + 12, x : x + 30] += 128
    [box] = outlined(copy)
    assert np.multiply(box, (320, 180) * 2) == pytest.approx((x, y, x + 30, y + 12), abs=10)


def test_reverting_any_run_of_decisions_leaves_what_was_there(store_location, tmp_path):
    for name, content in (("a", "one"), ("twin", "one"), ("b", "two")):
        (tmp_path / name).write_text(content)
    files, random = [identify(str(path)) for path in tmp_path.iterdir()], np.random.default_rng(1)
    with Library(store_location) as library:
        history = []
        for _ in range(14):
            (a, b, _), wanted = [files[at] for at in random.permutation(3)], random.random() < 0.8
            mark, *named = [
                (decisions.mark_keep, a),
                (decisions.mark_discard, a),
                (decisions.mark_distinct, a, b),
            ][random.integers(3)]
            history.append((library.decisions(), mark(library.store, *named, wanted)))
        for before, changed in reversed(history):
            decisions.revert(library.store, changed)
            assert library.decisions() == before


def test_after_any_decisions_the_cards_are_those_of_a_whole_match(scanned, own_store):
    def shown(cards):
        return sorted([(row.entry.file.path, row.remark) for row in card.rows] for card in cards)

    random, made = np.random.default_rng(3), []
    with Library(own_store, jobs=1) as library, Session(library, Scope(str(own_store))) as session:
        findings = session.findings
        files = [
            entry.file for entry in max(findings.report.groups, key=lambda g: len(g.copies)).entries
        ]
        for _ in range(16):
            a, b = (files[at] for at in random.permutation(len(files))[:2])
            if (action := random.integers(4)) == 3 and made:
                session.undo(made.pop())
            else:
                made.append(
                    session.distinct(a, b)
                    if action == 2
                    else (session.keep, session.discard)[action % 2](a)
                )
            while findings.settled < findings.noticed:
                assert not findings.fault
                time.sleep(0.01)
            shelves = findings.shelf("duplicates"), findings.shelf("shared")
            cards = [
                c for each in shelves for key, c in each.cards.items() if key not in each.dissolved
            ]
            assert shown(cards) == shown(make_cards(library.match()))


def test_a_task_tells_its_progress_and_can_be_stopped():
    tasks, halfway, go_on = Tasks(), threading.Event(), threading.Event()

    def work():
        with progress_bar(False, "Reading", 4, "") as bar:
            bar.advance(2)
            halfway.set()
            go_on.wait()
            bar.advance(2)
        return "read"

    with pytest.raises(NotYetError):
        tasks.answer("question", "Starting", work)
    halfway.wait()
    assert tasks.progress == Progress("Reading", 0.5)
    tasks.stop()
    go_on.set()
    tasks.close()
    with pytest.raises(ColorstripError, match="stopped"):
        tasks.answer("question", "Starting", work)
