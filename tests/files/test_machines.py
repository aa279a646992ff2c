"""A machine keeps its name, and two machines keep theirs apart."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from colorstrip import ColorstripError, Library, cli
from colorstrip.files import machine
from colorstrip.store import machines
from colorstrip.store.machines import MACHINES
from tests.cleanup.media import in_library


@pytest.fixture
def boot(monkeypatch):
    """Starts a process on a machine."""

    def boot(network_name, system="mac", hardware="board"):
        monkeypatch.setattr(machine, "network_name", lambda: network_name)
        monkeypatch.setattr(machine, "marks", lambda: (system, hardware))
        monkeypatch.setattr(machine, "_settled", "")

    return boot


@pytest.fixture
def cleaned(videos, put):
    """Fills a store, in which a copy was moved and one of each decision made."""

    def clean(location, before_marks=False):
        put("ad.mp4"), put("ad-small.mp4", "poor")
        two, poor, three = put("2.mp4", seed=2), put("2p.mp4", "poor", 2), put("3.mp4", seed=3)
        with Library(location) as library:
            library.scan(videos)
            library.mark_distinct(two, poor)
            library.mark_keep(two)
            library.discard(three)
            assert len(library.resolve(videos, apply=True).moves) == 1
            if before_marks:
                MACHINES.drop(library.store, list(MACHINES.read(library.store)))
        return location

    return clean


def assert_all_is_known(location, folder, name):
    with Library(location) as library:
        assert library.status().hosts == {name: 4}
        assert [{host for host, _ in each.places} for each in library.decisions()] == [{name}] * 3
        assert library.report(folder).groups == []
        assert len(library.undo().done) == 1
    assert "ad-small.mp4" in in_library(folder)


def test_the_name_outlasts_the_network(store_location, videos, boot, cleaned):
    boot("home")
    cleaned(store_location)
    boot("dhcp-7")
    assert_all_is_known(store_location, videos, "home")


@pytest.mark.parametrize("hardware", ["board", ""])
def test_an_own_store_from_before_is_known_by_its_files(tmp_path, videos, boot, cleaned, hardware):
    boot("home", hardware=hardware)
    location = cleaned(tmp_path / "store.db", before_marks=bool(hardware))
    boot("dhcp-7", hardware=hardware)
    assert_all_is_known(location, videos, "home")


def test_files_that_were_stored_under_two_names_become_one(tmp_path, videos, boot, cleaned):
    boot("home")
    location = cleaned(tmp_path / "store.db", before_marks=True)
    with Library(location) as library:
        library.store.put_files([f._replace(host="work") for f in library.store.files()])
        library.store.put_notes("root", {f"work:{videos}": True})
    boot("work")
    assert_all_is_known(location, videos, "work")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("a", "image", "board"), ("b", "image", "another board")),  # clones
        (("a", "image", ""), ("b", "image", "")),  # containers
        (("a", "one", "board"), ("b", "two", "board")),
    ],
)
def test_machines_that_share_a_store_and_files_stay_two(
    tmp_path, videos, put, boot, monkeypatch, first, second
):
    monkeypatch.setattr(machines, "_is_private", lambda _: False)
    put("ad.mp4")
    for marks in (first, second, first):
        boot(*marks)
        with Library(tmp_path / "store.db") as library:
            library.scan(videos)
            status = library.status()
    assert (status.machine, status.hosts) == ("a", {"a": 1, "b": 1})


def test_two_machines_of_one_name_do_not_drop_each_others_files(
    tmp_path, videos, put, boot, monkeypatch
):
    monkeypatch.setattr(machines, "_is_private", lambda _: False)
    for hardware, name in (("aaaaaaa", "a.mp4"), ("bbbbbbb", "b.mp4")):
        shutil.rmtree(videos)
        put(name)
        boot("MacBook", hardware, hardware)
        with Library(tmp_path / "store.db") as library:
            assert library.scan(videos).removed == 0
            hosts = library.status().hosts
    assert hosts == {"MacBook": 1, "MacBook-bbbbbb": 1}


def test_looking_stores_no_name(tmp_path, videos, put):
    put("ad.mp4")
    with Library(tmp_path / "store.db") as library:
        library.scan(videos, dry_run=True)
        library.undo()
    assert not (tmp_path / "store.db").exists()


def test_another_machines_entries_are_named_and_can_be_adopted(
    store_location, videos, boot, cleaned, monkeypatch, caplog, capsys
):
    def run(*words):
        caplog.clear()
        status = cli.run([*map(str, words), "--store", store_location, "--format", "json"])
        return status, json.loads(capsys.readouterr().out or "{}").get("other_machines")

    boot("desk")
    with monkeypatch.context() as patch:
        patch.setenv("COLORSTRIP_HOST", "old name")
        cleaned(store_location)
    for status, *words in ((3, "undo"), (0, "quarantine"), (0, "purge", "--older-than", 0)):
        assert run(*words) == (status, {"old name": 1})
        assert "passed over 1 quarantined file of another machine" in caplog.text
    for words in (("forget", videos), ("discard", videos / "ad.mp4")):
        assert run(*words)[0] == 1 and "colorstrip adopt 'old name'" in caplog.text
    with Library(store_location) as library, pytest.raises(ColorstripError, match="nothing of"):
        library.adopt("typo")
    assert run("adopt", "old name")[0] == 0
    assert_all_is_known(store_location, videos, "desk")


def test_the_marks_are_the_same_in_the_bare_environment_of_a_scheduled_job():
    show = "from colorstrip.files.machine import marks; print(marks())"
    bare = {name: value for name, value in os.environ.items() if name == "SYSTEMROOT"}
    shown = subprocess.run([sys.executable, "-c", show], env=bare, capture_output=True, text=True)
    assert shown.stdout.strip() == str(machine.marks())
