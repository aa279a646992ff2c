import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from colorstrip import ColorstripError, Library
from colorstrip.cli import run
from colorstrip.fingerprint import METHOD
from colorstrip.fingerprint.strip import draw_strip
from colorstrip.store.tables import REPLACED, SHORTLISTS
from tests.match.edits import drifting_shapes, fingerprint
from tests.store.records import assert_same_film, make_file, make_film

FILMS = [
    replace(film, facts=replace(film.facts, method=METHOD))
    for film in (
        make_film(0, track=fingerprint(drifting_shapes(1, 1)).track),
        make_film(1, 0, track=b"", thumbnail=b""),
    )
]
FILES = [
    make_file("/v/\udcff\n\u2028\u00e9.mp4", FILMS[0].id, catalogue_id="007"),
    make_file(os.path.realpath("/v/b.mp4"), FILMS[1].id, host="nas", offline=True),
    make_file("/v/bad.mp4", failure="no picture"),
]
NOTES = {
    SHORTLISTS.kind: {film.id: [] for film in FILMS},
    "told": {"c0ffee": ""},
    "distinct": {"aa:bb": {"places": [["here", "/v/\udcff"], ["nas", "/v/b"]]}},
}


def exported(library):
    stream = io.BytesIO()
    library.export(stream)
    return stream.getvalue()


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    with Library(tmp_path_factory.mktemp("source") / "store.db") as library:
        library.store.put_films(FILMS)
        library.store.put_files(FILES)
        for kind, notes in NOTES.items():
            library.store.put_notes(kind, notes)
        return exported(library)


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "store.db") as library:
        yield library


def rewritten(backup, change=lambda record: None, **style):
    records = [json.loads(line) for line in backup.splitlines()]
    for record in records:
        change(record)
    return "".join(json.dumps(record, **style) + "\n" for record in records).encode()


def as_doubles(line):
    """As JavaScript would read it and write it again."""
    return json.dumps(json.loads(line, parse_int=lambda digits: int(float(digits)))).encode()


def changed(backup, kind, **values):
    return rewritten(backup, lambda record: record["type"] == kind and record.update(values))


def test_everything_survives_the_trip_and_a_second_import_changes_nothing(backup, store_location):
    with Library(store_location) as library:
        for _ in range(2):
            added = library.import_files([io.BytesIO(backup)])
            assert (added.films, added.files, added.notes) == (2, 3, 4)
            assert exported(library) == backup
        store = library.store
        assert sorted(store.files()) == sorted(FILES)
        assert {kind: store.notes(kind) for kind in store.note_kinds()} == NOTES
        for film in FILMS:
            assert_same_film(store.films([film.id])[film.id], film)


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: b"\n" + data.replace(b"\n", b" \n\n").rstrip(),
        lambda data: rewritten(data, sort_keys=True).replace(b"\\u2028", "\u2028".encode()),
        lambda data: b"".join(as_doubles(line) + b"\n" for line in data.splitlines()),
    ],
)
def test_a_file_saved_by_another_program_gives_the_same_store(backup, library, resave):
    library.import_files([io.BytesIO(resave(backup))])
    assert sorted(library.store.files()) == sorted(FILES)
    assert_same_film(library.store.films([FILMS[0].id])[FILMS[0].id], FILMS[0])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda data: b"", "it is empty"),
        (lambda data: b"path,id\n", "line 1: it is not the start"),
        (lambda data: data.decode().encode("utf-16"), "not UTF-8"),
        (lambda data: data[:3000], "line 2: it is not one whole JSON object"),
        (lambda data: data[: data.rindex(b'{"type":"end"')], "cut short after line 10"),
        (lambda data: data + data, "line 12: it follows the end"),
        (lambda data: b"\n".join(np.delete(data.split(b"\n"), 4)), "counts 3 files"),
        (lambda data: changed(data, "header", version=3), "it has version 3"),
        (lambda data: changed(data, "film", strip="AAAA"), "line 2: the fingerprint is damaged"),
        (lambda data: data.replace(b"30.1", b"NaN"), "length or picture size"),
        (lambda data: data.replace(b"1080,", b"0,"), "length or picture size"),
        (lambda data: changed(data, "file", size="5"), r"line 4: Expected `int`.*\$.size"),
        (lambda data: changed(data, "file", size=2**64), r"line 4: Expected `int`.*\$.size"),
        (lambda data: changed(data, "file", colour=1), "unknown field `colour`"),
        (lambda data: data.replace(b'"host":"nas",', b""), "missing required field `host`"),
        (lambda data: changed(data, "note", value=7), "line 7: Expected `object`"),
        (lambda data: changed(data, "note", type="poem"), "the type 'poem' is unknown"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_written(backup, library, tmp_path, spoil, cause):
    (tmp_path / "bad.jsonl").write_bytes(spoil(backup))
    with pytest.raises(ColorstripError, match=f"bad.jsonl.*{cause}"):
        library.import_files([io.BytesIO(backup), tmp_path / "bad.jsonl"])
    assert not (tmp_path / "store.db").exists()


def test_films_from_two_stores_will_be_searched_against_each_other(backup, library):
    own = make_film(5)
    library.store.put_films([own])
    library.store.put_notes(SHORTLISTS.kind, {own.id: []})
    library.import_files([io.BytesIO(backup)])
    assert set(library.store.notes(SHORTLISTS.kind)) == {own.id}
    assert library.store.notes("distinct") == NOTES["distinct"]


def test_matches_of_a_replaced_fingerprint_are_forgotten(backup, library):
    library.store.put_films([make_film(7, id=FILMS[0].id), FILMS[1]])
    library.import_files([io.BytesIO(backup)])
    assert set(REPLACED.read(library.store)) == {FILMS[0].id}


def test_commands_pipe_into_each_other(backup, tmp_path):
    store = ["--store", str(tmp_path / "store.db")]
    command = [sys.executable, "-c", "from colorstrip.cli import main; main()"]
    done = subprocess.run(
        [*command, "import", "-", "--format", "json", *store], input=backup, capture_output=True
    )
    assert (done.returncode, done.stderr, json.loads(done.stdout)["films"]) == (0, b"", 2)
    assert run(["export", "-o", str(tmp_path / "again.jsonl"), *store]) == 0
    assert (tmp_path / "again.jsonl").read_bytes() == backup


def test_a_mistyped_store_does_not_replace_a_backup(backup, tmp_path, capsys):
    (tmp_path / "backup.jsonl").write_bytes(backup)
    assert run(["export", "--store", f"{tmp_path}/typo.db", "-o", f"{tmp_path}/backup.jsonl"]) == 1
    assert "nothing to export" in capsys.readouterr().err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [backup]


def test_one_import_takes_exports_strips_and_a_manifest(backup, library, tmp_path, capsys):
    (tmp_path / "backup.jsonl").write_bytes(backup)
    Image.fromarray(draw_strip(FILMS[0].strip)).save(tmp_path / "strip.PNG")
    (tmp_path / "broken.png").write_text("no picture")
    (tmp_path / "ids.csv").write_text(f"path,id\nstrip.PNG,S1\n{FILES[1].path},B2\n")
    names = [str(tmp_path / name) for name in ("backup.jsonl", "strip.PNG", "broken.png")]
    options = ["--manifest", f"{tmp_path}/ids.csv", "--store", library.store.location]
    assert run(["import", *names, *options, "--format", "json"]) == 3
    result = json.loads(capsys.readouterr().out)
    assert (result["films"], result["fingerprinted"], len(result["errors"])) == (2, 1, 1)
    assert {file.catalogue_id for file in library.store.files()} == {"007", "S1", "B2", ""}
