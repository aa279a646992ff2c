"""What each release stored opens whole.

`format1/` and `format2/` each hold a store and its export, which releases 0.1 and 0.2 wrote on a
machine called `nas` from the demo videos in /srv/videos, after one of each decision and one
`resolve --apply`.
"""

import gzip
import io
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest

from colorstrip import ColorstripError, Library
from colorstrip.cli import run
from colorstrip.fingerprint import METHOD

ROOT = "/srv/videos"


class Release(NamedTuple):
    format_version: int
    run: str  # that moved one file to quarantine
    decisions: tuple[tuple[str, str], ...] = ()  # besides those that every release has

    def read_fixture(self, name):
        path = Path(__file__).with_name(f"format{self.format_version}") / f"{name}.gz"
        return gzip.decompress(path.read_bytes())


FIRST_RELEASE = Release(1, "20270102-131144-1400c1")
SECOND_RELEASE = Release(
    2, "20270110-111806-17e17e", (("discard", f"{ROOT}/web/evening-flight-fr.mp4"),)
)


@pytest.fixture(params=[FIRST_RELEASE, SECOND_RELEASE], ids=["format1", "format2"])
def release(request):
    return request.param


@pytest.fixture(autouse=True)
def _on_that_machine(monkeypatch):
    monkeypatch.setenv("COLORSTRIP_HOST", "nas")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo").resolve()
    assert run(["demo", str(folder)]) == 0
    return folder


@pytest.fixture(params=["store", "export"])
def open_released(request, release, tmp_path):
    """Opens the released data, as though its videos had been under `root`."""

    def opened(root=ROOT):
        path = tmp_path / "store.db"

        def moved(text, is_json):
            def there(found):
                path = str(root / found[1].lstrip("/"))
                return json.dumps(path)[1:-1] if is_json else path

            return text if root == ROOT else re.sub(f'{ROOT}([^"]*)', there, text)

        if request.param == "export":
            data = moved(release.read_fixture("export.jsonl").decode(), True).encode()
            library = Library(path)
            library.import_files([io.BytesIO(data)])
            return library
        path.write_bytes(release.read_fixture("store.db"))
        with closing(sqlite3.connect(path)) as database, database:
            database.create_function("moved", 2, moved)
            database.execute("UPDATE files SET path = CAST(moved(CAST(path AS TEXT), 0) AS BLOB)")
            database.execute(
                "UPDATE notes SET value = moved(value, 1),"
                " key = CAST(moved(CAST(key AS TEXT), 0) AS BLOB)"
            )
        return Library(path)

    return opened


def assert_decisions_hold(library, release):
    assert {(each.kind, each.places[0][1]) for each in library.decisions()} == {
        ("keep", f"{ROOT}/masters/Green valley (copy).mov"),
        ("distinct", f"{ROOT}/masters/Green valley.mov"),
        ("protect", f"{ROOT}/archive"),
        *release.decisions,
    }
    groups = {Path(group.keep.file.path).name: group for group in library.match().groups}
    chosen = groups["Green valley (copy).mov"]
    assert chosen.reason == "you chose it"
    assert [Path(each.entry.file.path).name for each in chosen.copies] == ["Green valley.mov"]
    assert "COAST-1" in {file.catalogue_id for file in library.store.files()}
    assert [entry.run for entry in library.quarantine()] == [release.run]


def test_decisions_hold(open_released, release):
    with open_released() as library:
        assert_decisions_hold(library, release)


def test_the_export_loads_into_either_store(store_location, release):
    with Library(store_location) as library:
        library.import_files([io.BytesIO(release.read_fixture("export.jsonl"))])
        assert_decisions_hold(library, release)


def test_nothing_is_told_again(open_released):
    with open_released() as library:
        assert library.report().groups
        news = library.report(new=True)
        assert (news.groups, news.matches) == ([], [])


def test_undo_puts_the_file_back(open_released, release, tmp_path):
    root = tmp_path.resolve() / "videos"
    held = root / "web/.colorstrip-quarantine" / release.run / "evening-flight-small.mp4"
    held.parent.mkdir(parents=True)
    held.write_bytes(b"the moved copy")
    with open_released(root) as library:
        outcome = library.undo()
        assert (len(outcome.done), outcome.errors, library.quarantine()) == (1, [], [])
    assert (root / "web/evening-flight-small.mp4").read_bytes() == b"the moved copy"


def test_an_offline_film_still_matches(open_released, demo):
    with open_released() as library:
        found = library.find(demo / "web/evening-flight-small.mp4")
    assert (f"{ROOT}/masters/Evening flight.mov", "duplicate") in {
        (match.b.file.path, match.relation) for match in found
    }


@pytest.mark.parametrize("release", [FIRST_RELEASE])  # format 2 has the current method
def test_an_old_fingerprint_is_made_again_once_its_file_is_at_hand(open_released, demo):
    with open_released(demo) as library:
        assert library.scan(demo).fingerprinted == 10
        facts = library.store.facts({file.film for file in library.store.files()})
        assert {each.method for each in facts.values()} == {METHOD}
        assert library.scan(demo).fingerprinted == 0


def test_reading_leaves_the_old_store_as_it_was(release, tmp_path):
    (path := tmp_path / "store.db").write_bytes(release.read_fixture("store.db"))
    with Library(path) as library:
        library.status()
        library.decisions()
    assert path.read_bytes() == release.read_fixture("store.db")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ("UPDATE parts SET track = substr(track, 1, 40)", "damaged"),
        ("UPDATE parts SET vectors = substr(vectors, 1, 7)", "damaged"),
        ("UPDATE films SET facts = '{\"duration\": []}'", "damaged"),
        ("UPDATE notes SET value = '{\"place\": 3}' WHERE kind = 'chosen'", "damaged chosen"),
        ("UPDATE notes SET value = '{' WHERE kind = 'distinct'", "damaged"),
    ],
)
@pytest.mark.parametrize("release", [FIRST_RELEASE])
def test_a_damaged_record_gives_one_line(release, tmp_path, damage, cause):
    (path := tmp_path / "store.db").write_bytes(release.read_fixture("store.db"))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(damage)
    with Library(path) as library, pytest.raises(ColorstripError, match=cause) as raised:
        library.match()
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("value", [None, 3, [], {"place": "nowhere"}])
@pytest.mark.parametrize("release", [FIRST_RELEASE])
def test_a_bad_note_in_an_import_is_named_by_its_line(release, tmp_path, value):
    lines = list(map(json.loads, release.read_fixture("export.jsonl").splitlines()))
    number = next(at for at, line in enumerate(lines, 1) if line.get("kind") == "chosen")
    lines[number - 1]["value"] = value
    data = "".join(json.dumps(line) + "\n" for line in lines).encode()
    with Library(tmp_path / "new.db") as library:
        with pytest.raises(ColorstripError, match=f"line {number}"):
            library.import_files([io.BytesIO(data)])
        assert not library.store.film_ids()
