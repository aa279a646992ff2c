"""The embedded store's file, under bad luck and bad arguments."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from colorstrip import StoreError
from colorstrip.store import open_store
from colorstrip.store.embedded import database
from tests.store.records import make_file, make_film


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], **options)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def path(tmp_path):
    """A store with one film."""
    with closing(open_store(tmp_path / "store.db")) as store:
        store.put_films([make_film(0)])
    return tmp_path / "store.db"


def test_the_first_write_makes_the_store(tmp_path):
    name = "50% #1.db" if sys.platform == "win32" else "50% #1?.db"
    with closing(open_store(tmp_path / "new" / name)) as store:
        assert store.files() == []
        store.put_files([])
        assert contents(tmp_path) == {}
        store.put_files([make_file("/a")])
    with closing(open_store(tmp_path / "new" / name)) as store:
        assert store.files() == [make_file("/a")]
    assert list(contents(tmp_path / "new")) == [name]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_the_stores_own_name_need_not_be_utf8(path):
    with closing(open_store(path.rename(path.with_name("\udcff.db")))) as store:
        assert len(store.film_ids()) == 1


def test_a_store_on_a_share_opens_again(path, monkeypatch):
    # On Windows this is the form of a share's URI, which SQLite refuses.
    monkeypatch.setattr(type(path), "as_uri", lambda self: f"file://nas{self.as_posix()}")
    two_slashes = f"\\\\?\\{path}" if sys.platform == "win32" else f"/{path}"
    with closing(open_store(two_slashes)) as store:
        assert len(store.film_ids()) == 1


def test_an_empty_file_becomes_a_store(tmp_path):
    (tmp_path / "made-by-mktemp").touch()
    with closing(open_store(tmp_path / "made-by-mktemp")) as store:
        assert store.notes("a") == {}
        store.put_notes("a", {"b": 1})
        assert store.notes("a") == {"b": 1}


def test_the_default_comes_from_the_environment(path, monkeypatch):
    monkeypatch.setenv("COLORSTRIP_STORE", str(path))
    with closing(open_store(None)) as store:
        assert store.location == str(path)


@pytest.mark.parametrize("content", [b"\n", b"notes\n" * 500, bytes(4096)])
def test_a_file_that_is_no_database_is_refused_untouched(tmp_path, content):
    (tmp_path / "mine").write_bytes(content)
    with pytest.raises(StoreError, match="not a colorstrip store"):
        open_store(tmp_path / "mine")
    assert contents(tmp_path) == {"mine": content}


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_another_programs_database_is_refused_untouched(tmp_path, journal):
    crash = f"""
import os, sqlite3, sys
connection = sqlite3.connect(sys.argv[1])
connection.executescript("PRAGMA journal_mode = {journal}; CREATE TABLE films (title)")
os._exit(0)"""
    python(crash, tmp_path / "theirs.db").wait()
    before = contents(tmp_path)
    with pytest.raises(StoreError, match="not a colorstrip store"):
        open_store(tmp_path / "theirs.db")
    assert contents(tmp_path) == before


def test_hopeless_locations_are_explained(path):
    with pytest.raises(StoreError, match="is not a file"):
        open_store(path.parent)
    with pytest.raises(StoreError, match="starts with http"):
        open_store("htp://user:secret@host/films")
    with pytest.raises(StoreError, match="cannot be opened"):
        open_store(path / "below-a-file.db").put_notes("a", {"b": 1})


def test_another_format_is_refused_untouched(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="has format 99"):
        open_store(path)
    assert path.read_bytes() == before


def test_a_store_cut_short_is_called_damaged(path):
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(StoreError, match="is damaged"):
        open_store(path).film_ids()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_running_out_of_space_loses_only_that_write(path):
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    films = [make_film(seed, track=bytes(100_000)) for seed in range(5)]
    with closing(open_store(path)) as store:
        resource.setrlimit(resource.RLIMIT_FSIZE, (250_000, limits[1]))
        try:
            with pytest.raises(StoreError, match="space"):
                store.put_films(films)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert [film.track for film in store.films(store.film_ids()).values()] == [
            make_film(0).track
        ]
        store.put_films(films)
        assert len(store.film_ids()) == 5


def test_a_run_killed_in_the_middle_of_a_write_leaves_the_store_as_it_was(path):
    crash = """
import os, sys
from colorstrip.store import open_store
from tests.store.records import make_film
class Fatal(list):
    def __iter__(self):
        yield from (make_film(seed, track=bytes(500_000)) for seed in range(20))
        os._exit(0)
open_store(sys.argv[1]).put_films(Fatal([None]))"""
    for store_path, survivors in ((path, 1), (path.with_name("new.db"), 0)):
        python(crash, store_path).wait()
        assert store_path.stat().st_size > 1_000_000  # half of the write did reach the file
        with closing(open_store(store_path)) as store:
            assert len(store.film_ids()) == survivors


def test_overlapping_runs_make_one_store_and_lose_nothing(tmp_path):
    script = """
import sys
from colorstrip.store import open_store
from tests.store.records import make_film
print(flush=True)
sys.stdin.read()
for seed in range(10):
    store = open_store(sys.argv[1])
    store.put_films([make_film(seed), make_film(int(sys.argv[2]) + seed)])
    assert store.near_moments(make_film(seed).moments, 1)[0][0][0] == make_film(seed).id
    store.close()"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    runs = [python(script, tmp_path / "store.db", first, **pipes) for first in (100, 200, 300)]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        run.stdin.close()
        run.stdout.close()
    assert [run.wait() for run in runs] == [0, 0, 0]
    with closing(open_store(tmp_path / "store.db")) as store:
        assert len(store.film_ids()) == 40


def test_a_store_that_stays_locked_is_explained(path, monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 0.05)
    with closing(open_store(path)) as store, closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StoreError, match="held by another program"):
            store.put_notes("a", {"b": 1})
        other.rollback()
        store.put_notes("a", {"b": 1})


def steps_of(store, work):
    """How many instructions SQLite runs for it."""
    steps = []
    store._database._connection.set_progress_handler(lambda: steps.append(1), 1)
    work()
    return len(steps)


def test_listing_a_folder_costs_the_same_however_many_files_its_machine_has(path):
    with closing(open_store(path)) as store:
        store.put_files([mine := make_file("/films/a")])
        alone = steps_of(store, lambda: store.files(mine.host, "/films"))
        store.put_files([make_file(f"/adverts/{number}") for number in range(500)])
        assert steps_of(store, lambda: store.files(mine.host, "/films")) < 2 * alone


def test_a_census_reads_indexes_and_no_whole_table(path):
    with closing(open_store(path)) as store:
        store.put_files([make_file("/films/a")])
        connection, asked = store._database._connection, []
        connection.set_trace_callback(asked.append)
        store.census()
        connection.set_trace_callback(None)
        plans = [
            row[3] for query in asked for row in connection.execute(f"EXPLAIN QUERY PLAN {query}")
        ]
    scans = [plan for plan in plans if plan.startswith(("SCAN files", "SCAN films"))]
    assert scans
    assert all("INDEX" in plan for plan in scans)


def test_commits_are_durable_across_a_power_cut(path):
    with closing(database.Database(path)) as connection:
        assert connection.read("PRAGMA synchronous") == [(3,)]  # EXTRA
