"""What every store must do. Each test runs against each store."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest

from colorstrip.model.records import Facts, File
from colorstrip.store import open_store
from colorstrip.store.encoding import pack_vectors, unpack_vectors
from tests.store.records import assert_same_film, make_file, make_film, random_moments

ODD_NAMES = [
    "/v/\udcff\udcfe.mp4",
    "/v/\udcfe\udcff.mp4",
    "/v/quo'te\"s %03d *?[a]_\\.mp4",
    "/v/new\nline: \u2028.mp4",
    "/v/caf\u00e9 \U0001f3ac.mp4",
    "/v/cafe\u0301 \U0001f3ac.mp4",
    "/v/A.MP4",
    "/v/a.mp4",
    "/v/" + "long/" * 800 + "x.mp4",
]


@pytest.fixture
def store(store_location):
    with closing(open_store(store_location)) as store:
        yield store


def paths(files):
    return sorted(file.path for file in files)


def test_a_new_store_is_empty_and_takes_empty_batches(store):
    for write in (store.put_films, store.drop_films, store.put_files, store.drop_files):
        write([])
    store.put_notes("pair", {})
    store.drop_notes("pair", [])
    film = make_film(0)
    assert store.film_ids() == store.note_kinds() == set()
    assert store.files() == store.files_of([film.id]) == store.files_of([]) == []
    assert store.films([film.id]) == store.facts([film.id]) == store.vectors([film.id]) == {}
    assert store.films([]) == store.notes("pair") == store.notes("pair", ["a"]) == {}
    assert store.near_vectors([film.vectors], 3, 10) == [set()]
    assert store.near_moments(film.moments[:2], 3) == [[], []]
    assert store.near_vectors([], 3, 10) == store.near_moments(film.moments[:0], 3) == []


def test_films_come_back_whole_after_reopening(store, store_location):
    strip = make_film(1, 0, track=b"", thumbnail=b"", facts=Facts(0.0, 768, 75, kind="strip"))
    films = [make_film(0), strip, make_film(2, 2000, track=bytes(range(256)) * 3000)]
    store.put_films(films)
    with closing(open_store(store_location)) as again:
        ids = [film.id for film in films]
        assert again.film_ids() == set(ids)
        found, vectors = again.films([*ids, ids[0], "00"]), again.vectors([*ids, "00"])
        assert set(found) == set(vectors) == set(ids)
        assert again.facts([*ids, "00"]) == {film.id: film.facts for film in films}
    for film in films:
        assert_same_film(found[film.id], film)
        # To the last bit, so that scores do not depend on the kind of store.
        np.testing.assert_equal(vectors[film.id], unpack_vectors(pack_vectors(film.vectors)))
        np.testing.assert_equal(found[film.id].vectors, vectors[film.id])


def test_a_replaced_or_dropped_film_leaves_nothing_behind(store):
    old, other = make_film(0, 9), make_film(1)
    new = make_film(2, 3, id=old.id)
    store.put_films([old, other])
    assert store.near_moments(old.moments[8:], 1)[0][0][0] == old.id
    store.put_films([new])
    store.put_films([new])
    assert_same_film(store.films([old.id])[old.id], new)
    for hits in store.near_moments(old.moments, 20):
        assert len(hits) == 3 + 5
        assert hits[0][1] < 0.7

    store.drop_films([old.id, "00"])
    store.drop_films([old.id])
    assert store.film_ids() == {other.id}
    assert store.near_vectors([new.vectors], 5, 10) == [{other.id}]
    assert {film for hits in store.near_moments(new.moments, 20) for film, _ in hits} == {other.id}


def test_files_keep_every_value(store):
    files = [make_file(path) for path in ODD_NAMES] + [
        make_file("/w/all", host="b\u00fcro", size=2**42, inode="1:2", digest="ff", offline=True),
        make_file("/w/bad", failure="cannot read \udcff", catalogue_id="007 \u00e9"),
        make_file("/w/from-1601", modified_ns=-11_644_473_600 * 10**9, changed_ns=2**63 + 1),
    ]
    store.put_files(files)
    assert sorted(store.files()) == sorted(files)
    for file in files:
        assert store.files(file.host, file.path) == [file]
    store.drop_files(files[:1])
    assert sorted(store.files()) == sorted(files[1:])


def test_a_file_is_known_by_host_and_path(store):
    here, there = make_file("/v/a.mp4", "aa"), make_file("/v/a.mp4", "aa", host="there")
    store.put_files([here, there])
    edited = here._replace(film="bb", size=5)
    store.put_files([edited])
    assert store.files("here") == store.files_of(["bb"]) == [edited]
    assert store.files("there") == store.files_of(["aa", "cc", "aa"]) == [there]
    store.drop_files([here, make_file("/never/there")])
    assert store.files() == [there]


def test_repeated_films_are_those_with_several_files(store):
    assert store.repeated_films() == set()
    store.put_files([make_file(f"/v/{n}.mp4", f"{n:04x}") for n in range(10_010)])
    store.put_files([make_file("/v/0.mp4", "0000", "there"), make_file("/w.mp4", f"{10_009:04x}")])
    assert store.repeated_films() == {"0000", f"{10_009:04x}"}


@pytest.mark.parametrize("count", [0, 3, 430])
def test_added_films_are_all_there_at_once(store, count, monkeypatch):
    monkeypatch.setenv("COLORSTRIP_ES_LOCAL_MOMENTS", "0")
    films = [make_film(seed, 1) for seed in range(count)]
    store.add_films(iter(films))
    assert store.film_ids() == {film.id for film in films}
    for film in films[::100]:
        assert_same_film(store.films([film.id])[film.id], film)
        assert store.near_moments(film.moments, 1)[0][0][0] == film.id


def test_under_takes_whole_folder_names(store):
    inside = ["/v/ads/a.mp4", "/v/ads/deep/\udcff.mp4", "/v/ads/\U0001f3ac.mp4"]
    outside = ["/v/ads 2/a.mp4", "/v/ads.mp4", "/v/ads0", "/v/Ads/a.mp4", "/v/\udcff/a.mp4"]
    store.put_files([make_file(path) for path in inside + outside])
    store.put_files([make_file("/v/ads/b.mp4", host="there")])
    assert paths(store.files("here", "/v/ads")) == sorted(inside)
    assert paths(store.files("here", "/v/ads/")) == sorted(inside)
    assert paths(store.files(under="/v/ads")) == sorted([*inside, "/v/ads/b.mp4"])
    assert paths(store.files("here", "/")) == sorted(inside + outside)
    assert paths(store.files(under="/v/\udcff")) == ["/v/\udcff/a.mp4"]
    assert store.files(under="/v/a") == store.files(under="/v/a%") == []
    assert store.files(under="/v/a*") == []


def test_notes_keep_any_json_under_any_key(store):
    values = [None, True, 0, 2**70, 0.1 + 0.2, "", "\udcff", [1, "a", []], {"a.b": {"": [None]}}]
    notes = dict(zip(ODD_NAMES, values, strict=True))
    store.put_notes("pair", notes)
    store.put_notes("told", {ODD_NAMES[0]: 1, "": 2})
    assert store.notes("pair") == notes
    assert store.notes("pair", iter([ODD_NAMES[0], "absent"])) == {ODD_NAMES[0]: None}
    assert store.notes("pair", []) == {}
    assert store.note_kinds() == {"pair", "told"}

    store.put_notes("told", {"": {"new": 3}})
    store.drop_notes("pair", [*notes, "absent"])
    assert store.notes("told") == {ODD_NAMES[0]: 1, "": {"new": 3}}
    assert store.note_kinds() == {"told"}


def test_more_records_than_one_request_holds(store):
    files = [make_file(f"/v/{number}.mp4", f"{number:x}") for number in range(10_050)]
    notes = {file.film: file.path for file in files}
    store.put_files(files)
    store.put_notes("searched", notes)
    assert sorted(store.files()) == sorted(store.files_of(notes)) == sorted(files)
    assert store.notes("searched") == store.notes("searched", notes) == notes


def test_near_vectors_is_the_union_of_each_fields_nearest(store):
    films = [make_film(seed, 1) for seed in range(40)]
    store.put_films(films)

    def nearest(name, vector):
        ranked = sorted(films, key=lambda film: np.linalg.norm(film.vectors[name] - vector))
        return {film.id for film in ranked[:4]}

    asked = make_film(99).vectors
    queries = [asked, {"ol": asked["ol"]}, {}, {"tones": asked["r"], "b": films[3].vectors["b"]}]
    wanted = [set().union(*map(nearest, query, query.values(), strict=True)) for query in queries]
    assert len(wanted[0]) > 10
    assert store.near_vectors(queries, 4, 100) == wanted
    assert store.near_vectors([{"r": asked["r"]}], 50, 100) == [store.film_ids()]


def test_near_moments_ranks_by_dot_product(store):
    rng = np.random.default_rng(0)
    films = [make_film(seed, 6) for seed in range(15)]
    films.append(make_film(15, films[0].moments[[0, 0]]))
    store.put_films(films)
    queries = np.vstack([films[0].moments[:2], random_moments(rng, 5)])
    for query, hits in zip(queries.astype(int), store.near_moments(queries, 12), strict=True):
        every = [(film.id, dot / 127**2) for film in films for dot in film.moments @ query]
        best = sorted((score for _, score in every), reverse=True)[:12]
        assert [score for _, score in hits] == best
        assert set(hits) <= set(every)

    strong = store.near_moments(queries, 12, floor=0.7)
    assert sorted(film for film, _ in strong[0]) == sorted([films[0].id, *[films[15].id] * 2])
    assert [len(hits) for hits in strong[1:]] == [1, 0, 0, 0, 0, 0]


def test_a_crowd_of_equal_moments_hides_no_others(store):
    rng = np.random.default_rng(1)
    crowd = random_moments(rng, 1).repeat(1000, axis=0)
    films = [make_film(seed, 10) for seed in range(20)]
    store.put_films([*films[:10], make_film(50, crowd), make_film(51, crowd), *films[10:]])
    hits = store.near_moments(np.vstack([film.moments[:1] for film in films]), 5)
    assert [best[0][0] for best in hits] == [film.id for film in films]


def test_one_opening_sees_what_another_writes(store, store_location):
    first, second = make_film(0), make_film(1)
    with closing(open_store(store_location)) as other:
        for film in (first, second):
            assert store.near_moments(film.moments[:1], 1, floor=0.9) == [[]]
            assert store.near_vectors([film.vectors], 1, 10) != [{film.id}]
            other.put_films([film])
            assert store.near_moments(film.moments[:1], 1)[0][0][0] == film.id
            assert store.near_vectors([film.vectors], 1, 10) == [{film.id}]
        other.drop_films([second.id])
        assert store.near_vectors([second.vectors], 1, 10) == [{first.id}]


def test_threads_may_share_a_store(store):
    def add_and_find(seed):
        film = make_film(seed)
        store.put_films([film])
        return store.near_moments(film.moments[:1], 1)[0][0][0] == film.id

    with ThreadPoolExecutor(4) as threads:
        assert all(threads.map(add_and_find, range(8)))
    assert len(store.film_ids()) == 8


def test_a_census_adds_up_what_is_there_and_any_write_changes_the_revision(store):
    assert (store.census().films, store.film_count(), store.note_count("pair")) == (0, 0, 0)
    films = [
        make_film(0, facts=Facts(10.0, 64, 36)),
        make_film(1, facts=Facts(2.5, 64, 36, damaged=True)),
        make_film(2, facts=Facts(7.0, 64, 36, kind="image")),
    ]
    files = [
        File("nas", "/v/a.mp4", films[0].id, 100, 0),
        File("nas", "/v/b.mp4", films[1].id, 20, 0, offline=True),
        File("laptop", "/v/c.mp4", "ff", 3, 0, failure="it is empty"),
    ]
    revisions = [store.revision()]
    for write, records in (
        (store.put_films, films),
        (store.put_files, files),
        (store.put_films, films[:1]),
        (store.drop_files, files[:1]),
        (store.put_files, files[:1]),
    ):
        write(records)
        revisions.append(store.revision())
    store.put_notes("pair", {"a": 1, "b": None})
    assert len(set(revisions)) == len(revisions) and store.revision() == revisions[-1]
    places, damaged = {"nas": 2, "laptop": 1}, {films[1].id}
    assert store.census() == (places, 123, 1, files[2:], 3, 12.5, damaged)
    assert (store.film_count(), store.note_count("pair")) == (3, 2)
