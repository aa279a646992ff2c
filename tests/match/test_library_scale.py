"""Whole libraries, made straight from frames: order, cost, and what is remembered."""

import random

import numpy as np
import pytest

from colorstrip import Library
from colorstrip.fingerprint.fields import FIELDS
from colorstrip.graph import judging
from colorstrip.graph.verifier import PAIRS
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from colorstrip.store.tables import SHORTLISTS
from tests.match.edits import fingerprint, groups_of, join, links_of, part, put


def small(seed, seconds):
    return footage(seed, seconds, (64, 36))


def grainy(frames, seed):
    return frames.clip(0, 250) + np.random.default_rng(seed).integers(0, 5, frames.shape, np.uint8)


@pytest.fixture(scope="module")
def mixed():
    a, b, c, ident = (small(seed, seconds) for seed, seconds in enumerate((12, 9, 6, 3)))
    frames = {
        "a": a,
        "a_mirrored": a[:, :, ::-1],
        "a_trimmed": part(a, 0.7, 12),
        "a_clip": part(a, 4.1, 9),
        "b": b,
        "b_cropped": b[:, 3:-3, 5:-5],
        "reel": join(part(b, 2, 6), small(20, 4), part(a, 0.3, 3)),
        "c": c,
        "c_shown": join(ident, c),
        **{f"shown{seed}": join(ident, small(seed, 5)) for seed in (30, 31, 32)},
    }
    return {name: fingerprint(each) for name, each in frames.items()}


def outline(report):
    return groups_of(report), [(m.a.file, m.b.file, m.relation, m.segments) for m in report.matches]


@pytest.mark.parametrize("seed", range(3))
def test_the_answer_does_not_depend_on_the_order_of_adding(mixed, library, tmp_path, seed):
    put(library.store, mixed)
    at_once = library.match()
    assert groups_of(at_once) == [
        ["a", "a_mirrored", "a_trimmed"],
        ["b", "b_cropped"],
        ["c", "c_shown"],
    ]
    assert sorted(links_of(at_once).values()) == ["clip", "overlap", "overlap"]
    with Library(tmp_path / "other.db", jobs=1) as one_by_one:
        for name in random.Random(seed).sample(sorted(mixed), len(mixed)):
            put(one_by_one.store, {name: mixed[name]})
            gradually = one_by_one.match()
    assert outline(gradually) == outline(at_once)


def test_a_second_run_compares_nothing(mixed, store_location, monkeypatch):
    with Library(store_location, jobs=1) as library:
        put(library.store, mixed)
        first = library.match()
        assert len(first.groups) == 3
        monkeypatch.setattr(judging, "compare", None)
        assert library.match() == first


def test_fields_and_min_confidence_leave_the_verdicts_alone(mixed, library, tmp_path):
    put(library.store, mixed)
    with Library(tmp_path / "other.db", jobs=1) as other:
        put(other.store, mixed)
        assert outline(other.match(fields=["ob"])) == outline(library.match())
    assert outline(library.match(min_confidence=1)) == ([], [])


def test_many_copies_cost_comparisons_in_proportion_and_hide_nothing(library):
    advert = small(1, 4)
    put(
        library.store,
        {"recording": fingerprint(grainy(join(small(2, 5), advert)[:, 2:-2, 3:-3], 0))},
    )
    library.match()
    put(library.store, {f"copy{n}": fingerprint(grainy(advert, n)) for n in range(60)})
    report = library.match()
    assert [len(group) for group in groups_of(report)] == [60]
    assert list(links_of(report).values()) == ["clip"]
    assert len(PAIRS.read(library.store)) < 5 * 60


def test_an_advert_is_a_clip_of_every_recording_that_holds_it(library):
    advert = small(100, 3)
    recordings = {
        f"r{n}": fingerprint(join(small(n, 2), advert, small(50 + n, 2))) for n in range(24)
    }
    late = {"r23": recordings.pop("r23")}
    put(library.store, recordings | {"advert": fingerprint(advert[:, 2:-2, 3:-3])})
    library.match()
    put(library.store, late)
    assert links_of(library.match()) == {(f"r{n}", "advert"): "clip" for n in range(24)}


def test_a_film_and_its_clip_do_not_make_an_excerpt_recur(library):
    film = small(1, 20)
    frames = {
        "film": film,
        "first": part(film, 0, 9),
        "second": part(film, 11, 20),
        "reel": join(part(film, 1.7, 10.7), small(2, 6)),
    }
    put(library.store, {name: fingerprint(each) for name, each in frames.items()})
    report = library.match()
    assert report.groups == []
    assert sorted(links_of(report).values()) == ["clip", "clip", "clip", "overlap"]


def test_a_report_on_a_folder_reads_only_the_films_that_it_concerns(library, tmp_path, monkeypatch):
    others = {f"other{seed}": fingerprint(small(seed, 4)) for seed in range(100, 140)}
    put(library.store, others)
    library.match()
    (folder := tmp_path / "new").mkdir()
    write_video(folder / "copy.mp4", small(100, 4))
    library.scan(folder)
    store, read = type(library.store), set()
    facts, files = store.facts, store.files
    monkeypatch.setattr(store, "facts", lambda self, ids: read.update(ids) or facts(self, ids))
    monkeypatch.setattr(store, "files", lambda self, host, under: files(self, host, under))
    monkeypatch.setattr(store, "film_ids", None)
    assert groups_of(library.report(folder)) == [["copy", "other100"]]
    assert len(read) < len(others) / 2


def test_a_later_report_on_the_store_reads_only_films_with_relatives(mixed, library, monkeypatch):
    lone = {f"lone{seed}": fingerprint(small(seed, 3)) for seed in (70, 71)}
    put(library.store, {name: mixed[name] for name in ("b", "b_cropped")} | lone)
    put(library.store, {"twin": lone["lone70"]})
    first, listed, files_of = library.match(), set(), library.store.files_of
    monkeypatch.setattr(library.store, "files_of", lambda ids: listed.update(ids) or files_of(ids))
    for everything in ("files", "film_ids"):
        monkeypatch.setattr(library.store, everything, None)
    assert outline(library.match()) == outline(first)
    assert {group.keep.file.film for group in first.groups} <= listed
    assert len(first.groups) == 2 and lone["lone71"].id not in listed


def test_films_are_searched_for_again_after_a_report_with_other_fields(mixed, library):
    put(library.store, {name: mixed[name] for name in ("b", "c")})
    for fields in (FIELDS, ("r",), FIELDS):
        library.match(fields=fields)
        assert {note.fields for note in SHORTLISTS.read(library.store).values()} == {fields}
