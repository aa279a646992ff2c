"""The embedded store's index must give right answers whatever happens to its files."""

import itertools
import os
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from colorstrip.store import open_store
from colorstrip.store.embedded import approximate, cache, exact, neighbours
from colorstrip.store.embedded.database import Database
from tests.store.records import make_film, random_moments

FILMS = [make_film(seed, 20) for seed in range(300)]


@pytest.fixture(autouse=True)
def _small_limits(monkeypatch):
    monkeypatch.setattr(neighbours, "MAX_EXACT", {"moments": 1000, "vectors": 50})
    monkeypatch.setattr(neighbours, "MAX_WAITING", {"moments": 500, "vectors": 25})
    monkeypatch.setattr(cache, "MAX_DROPS", 30)


@pytest.fixture
def path(tmp_path):
    """A store of 80 films, with its indexes made."""
    path = tmp_path / "st\u00f6re [1].db"
    with closing(open_store(path)) as store:
        store.put_films(FILMS[:80])
        assert_exact(store, FILMS[:80])
    return path


def index_files(path):
    return sorted(Path(f"{path}.index").iterdir())


def assert_exact(store, films):
    """Stores this small have so few lists that a search reads them all."""
    assert store.film_ids() == {film.id for film in films}
    asked = FILMS[::7]
    queries = np.vstack([film.moments[:1] for film in asked])
    best = np.sort(queries.astype(int) @ np.vstack([film.moments for film in films]).T)[:, :-6:-1]
    near = store.near_moments(queries, 5)
    assert [[score for _, score in hits] for hits in near] == (best / 127**2).tolist()
    held = {film.id: film for film in films}
    for query, hits in zip(queries.astype(int), near, strict=True):
        assert all(round(score * 127**2) in held[film].moments @ query for film, score in hits)
    for film, found in zip(
        asked,
        store.near_vectors([{"ol": film.vectors["ol"]} for film in asked], 1, 10),
        strict=True,
    ):
        nearest = min(films, key=lambda f: np.linalg.norm(f.vectors["ol"] - film.vectors["ol"]))
        assert found == {nearest.id}


def check_afresh(path, films):
    with closing(open_store(path)) as store:
        assert_exact(store, films)


def test_an_index_is_made_once_and_outlasts_small_changes(path):
    before = index_files(path)
    assert len(before) == 2
    with closing(open_store(path)) as store:
        replaced = make_film(999, 20, id=FILMS[7].id)
        store.put_films([*FILMS[80:90], replaced])
        store.drop_films([FILMS[0].id, FILMS[84].id])
    check_afresh(path, [replaced, *(FILMS[n] for n in range(90) if n not in (0, 7, 84))])
    assert index_files(path) == before


def test_two_openings_that_add_and_drop_at_random(path):
    rng = np.random.default_rng(0)
    held = set(range(80))
    seen = set(index_files(path))
    with closing(open_store(path)) as one, closing(open_store(path)) as other:
        for _ in range(15):
            writer, reader = rng.choice([one, other], 2)
            added, dropped = rng.choice(300, rng.integers(90)), rng.choice(300, rng.integers(15))
            writer.put_films([FILMS[number] for number in added])
            writer.drop_films([FILMS[number].id for number in dropped])
            held = (held | set(added)) - set(dropped)
            assert_exact(reader, [FILMS[number] for number in held])
            seen |= set(index_files(path))
    assert len(seen) > 6
    # Windows keeps an index that is mapped until a later save.
    assert len(index_files(path)) in ((2, 4) if os.name == "nt" else (2,))


@pytest.mark.parametrize("count", [30, 80, 90, 160], ids=["exact", "indexed", "waiting", "stale"])
def test_a_film_that_another_run_rewrites_during_a_search_is_found_once(path, monkeypatch, count):
    films = FILMS[:count]
    film, read = films[-1], Database.read
    with closing(open_store(path)) as writer:
        writer.drop_films([other.id for other in FILMS[count:80]])
        writer.put_films(films[80:])
    folder = path.parent / "copies"

    def search_with_a_rewrite_before(turn, search):
        shutil.rmtree(folder, ignore_errors=True)
        shutil.copytree(f"{path}.index", folder / "store.db.index")
        copy, turns = shutil.copy(path, folder / "store.db"), itertools.count()
        with closing(open_store(copy)) as reader, closing(open_store(copy)) as writer:

            def rewrite_and_read(*arguments):
                if next(turns) == turn:
                    writer.put_films([film])
                return read(*arguments)

            with monkeypatch.context() as patch:
                patch.setattr(Database, "read", rewrite_and_read)
                found = search(reader)
            assert search(reader) == found
        return found, next(turns)

    for search in (
        lambda store: store.near_moments(film.moments[:3], 2),
        lambda store: store.near_vectors([{"ol": film.vectors["ol"]}], 2, 10),
    ):
        undisturbed, reads = search_with_a_rewrite_before(None, search)
        assert film.id in str(undisturbed)
        assert reads > 2
        for turn in range(reads):
            assert search_with_a_rewrite_before(turn, search)[0] == undisturbed, turn


@pytest.mark.parametrize("harm", ["deleted", "emptied", "cut short", "overwritten", "blocked"])
def test_a_harmed_index_is_made_again(path, harm):
    for file in index_files(path):
        whole = file.read_bytes()
        left = {"cut short": whole[:-100], "overwritten": bytes(len(whole))}
        file.write_bytes(left.get(harm, b""))
    if harm in ("deleted", "blocked"):
        shutil.rmtree(f"{path}.index")
    if harm == "blocked":
        Path(f"{path}.index").write_text("no folder can be made here")
    check_afresh(path, FILMS[:80])


def test_a_restored_backup_does_not_use_a_newer_index(path):
    backup = path.read_bytes()
    with closing(open_store(path)) as store:
        store.put_films(FILMS[80:160])
        assert_exact(store, FILMS[:160])
    path.write_bytes(backup)
    with closing(open_store(path)) as store:
        store.put_films(FILMS[200:210])  # under serials that the newer index gives to other films
    check_afresh(path, FILMS[:80] + FILMS[200:210])


def test_an_interrupted_update_is_not_used(path, monkeypatch):
    add = approximate.InvertedIndex.add

    def add_and_stop(index, rows):
        add(index, rows)
        raise KeyboardInterrupt

    with closing(open_store(path)) as store:
        store.put_films(FILMS[80:120])
        assert_exact(store, FILMS[:120])
        store.put_films(FILMS[120:160])
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(approximate.InvertedIndex, "add", add_and_stop)
            store.near_moments(FILMS[0].moments, 1)
        assert_exact(store, FILMS[:160])


def test_thousands_of_near_identical_moments_hide_no_others(tmp_path):
    rng = np.random.default_rng(0)
    card = random_moments(rng, 1)
    crowds = [
        make_film(1000 + seed, (card + rng.integers(-1, 2, (500, 64)) * (seed % 2)).astype("i1"))
        for seed in range(60)
    ]
    with closing(open_store(tmp_path / "store.db")) as store:
        store.put_films(crowds + FILMS)
        moments = np.vstack([film.moments[:4] for film in FILMS])
        copies = np.rint(0.95 * moments + 0.3 * random_moments(rng, len(moments))).astype(np.int8)
        near = store.near_moments(copies, 3, floor=0.7)
    found = [bool(hits) and hits[0][0] == FILMS[at // 4].id for at, hits in enumerate(near)]
    assert np.mean(found) > 0.98


@pytest.mark.parametrize("seed", range(20))
def test_block_search_agrees_with_sorting_everything(seed, monkeypatch):
    monkeypatch.setattr(exact, "QUERIES_PER_BLOCK", 7)
    monkeypatch.setattr(exact, "ROWS_PER_BLOCK", 13)
    rng = np.random.default_rng(seed)
    queries, rows = (rng.integers(-2, 3, (rng.integers(1, n), 4)).astype("f4") for n in (30, 200))
    k, floor = int(rng.integers(1, 20)), rng.choice([-np.inf, 0, 5])
    wanted = [
        (query, row, scores[row])
        for query, scores in enumerate(queries @ rows.T)
        for row in np.argsort(-scores, kind="stable")[:k]
        if scores[row] >= floor
    ]
    assert list(zip(*exact.largest_products(queries, rows, k, floor), strict=True)) == wanted
