"""Libraries on a server and in tars, from the scan to the clean-up."""

import base64
import io
import logging
import os
import subprocess
import sys
import tarfile
import traceback

import fsspec
import pytest
from PIL import Image

from colorstrip import ColorstripError, Library, cli
from colorstrip.files import ranges
from colorstrip.media import plan
from colorstrip.scan import inside, intake
from colorstrip.scan.decode import fingerprint_video
from tests.cleanup.media import on_disk
from tests.scan import faults
from tests.scan.media import encode, frames


@pytest.fixture
def films(encodes):
    named = {"best": (1, "best"), "poor": (1, "poor"), "other": (2, "best"), "third": (3, "best")}
    return {name: encodes[key].read_bytes() for name, key in named.items()}


def write_tar(path, members, mode="w"):
    with tarfile.open(path, mode) as archive:
        for name, data in members.items():
            (member := tarfile.TarInfo(name)).size = len(data)
            archive.addfile(member, io.BytesIO(data))


def picture(*colours):
    first, *rest = (Image.new("RGB", (32, 32), colour) for colour in colours)
    first.save(saved := io.BytesIO(), "PNG", save_all=True, append_images=rest, duration=500)
    return saved.getvalue()


def names(library, top):
    return sorted(
        f.path.removeprefix(str(top))[1:].replace(os.sep, "/") for f in library.store.files()
    )


@pytest.fixture(params=["tar", "server", "tar on a server"])
def place(request, served, server):
    """Puts files there, in place of the earlier ones, and gives the path of their folder."""

    def put(files):
        if request.param != "server":
            write_tar(served / "0.tar", files)
            os.utime(served / "0.tar", (0, next(dates)))
            return str(served / "0.tar") if request.param == "tar" else f"{server.url}/0.tar"
        for path in [path for path in served.rglob("*") if path.is_file()]:
            if path.read_bytes() != files.get(path.relative_to(served).as_posix()):
                path.unlink()
        for name, data in files.items():
            if not (served / name).exists():
                (served / name).parent.mkdir(parents=True, exist_ok=True)
                (served / name).write_bytes(data)
        return server.url

    dates = iter(range(10**9, 2 * 10**9, 10))
    return put


def test_the_same_files_are_taken_as_from_a_folder_and_none_is_opened_again(
    store_location, place, server, films, monkeypatch
):
    taken = {"a.mp4": films["best"], "in/unnamed": films["other"], "b.png": picture("red", "blue")}
    left = {"c.png": picture("red"), "d.txt": b"x", "e.cls": b"7", "._a.mp4": b"x"}
    left |= {"@eaDir/f.mp4": films["third"], "raw é/g.mp4": films["third"]}
    top = place(taken | left)
    with Library(store_location) as library:
        first = library.scan(top, exclude="raw é")
        assert (first.fingerprinted, first.errors, names(library, top)) == (3, [], sorted(taken))
        server.opened()
        monkeypatch.setattr(inside, "_inspect", faults.refuse)
        monkeypatch.setattr(intake, "identify", faults.refuse)
        assert library.scan(top, exclude="raw é").unchanged == library.scan().unchanged == 3
        assert server.opened() == []


def test_a_rescan_follows_what_changed(library, place, films):
    top = place({"a.mp4": films["best"], "b.mp4": films["other"], "c.mp4": films["third"]})
    library.scan(top)
    place({"renamed.mp4": films["best"], "b.mp4": films["poor"], "c.mp4": films["third"]})
    result = library.scan(top)
    assert (result.fingerprinted, result.unchanged, result.removed, result.errors) == (1, 2, 1, [])
    assert names(library, top) == ["b.mp4", "c.mp4", "renamed.mp4"]
    assert len(library.forget(top).files) == 3


def test_copies_there_are_proved_and_never_moved(library, place, films, served, tmp_path):
    top = place({"best.mp4": films["best"], "poor.mp4": films["poor"], "same.mp4": films["other"]})
    (disk := tmp_path / "disk").mkdir()
    (disk / "poor.mp4").write_bytes(films["poor"])
    (disk / "other.mp4").write_bytes(films["other"])
    before = on_disk(disk), on_disk(served)
    groups = library.report([top, disk], thorough=True).groups
    assert {os.path.split(g.keep.file.path)[1] for g in groups} == {"best.mp4", "other.mp4"}
    assert [copy.proof for group in groups for copy in group.copies] == ["proved"] * 3
    library.discard(f"{top}/poor.mp4")
    done = library.resolve([top, disk], apply=True, versions=True)
    assert (done.moves, done.errors, len(done.stays)) == ([], [], 3)
    assert all("only for files on a disk" in stay.reason for stay in done.stays)
    assert (on_disk(disk), on_disk(served)) == before


def test_one_file_there_can_be_asked_about(library, place, films, tmp_path):
    top = place({"in/best.mp4": films["best"], "poor.mp4": films["poor"]})
    assert library.scan(f"{top}/in").fingerprinted == 1
    assert [match.relation for match in library.find(f"{top}/poor.mp4")] == ["duplicate"]
    assert [each.verdict for each in library.check(f"{top}/poor.mp4").files] == ["held"]
    with pytest.raises(ColorstripError, match="check the path"):
        library.find(f"{top}/none.mp4")


def test_a_playlist_there_opens_nothing_else(library, place, server, films):
    playlist = (
        f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{server.url}/bait.txt\n#EXT-X-ENDLIST\n"
    )
    script = "ffconcat version 1.0\nfile bait.txt\n"
    top = place({"a.mp4": playlist.encode(), "b.mp4": script.encode(), "bait.txt": films["best"]})
    result = library.scan(top)
    assert (result.fingerprinted, len(result.errors)) == (0, 2)
    assert "/bait.txt" not in server.opened()


def test_any_file_system_of_fsspec_is_read(library, films, monkeypatch):
    memory = fsspec.filesystem("memory")
    monkeypatch.setattr(type(memory), "store", {})
    memory.pipe(
        {"/films/a.mp4": films["best"], "/films/in/b.mp4": films["poor"], "/films2/d.mp4": b""}
    )
    [group] = library.report("memory://films").groups
    assert [each.file.path for each in group.entries] == [
        "memory://films/a.mp4",
        "memory://films/in/b.mp4",
    ]
    monkeypatch.setattr(type(memory), "find", fsspec.AbstractFileSystem.find)  # folder by folder
    ls = type(memory).ls

    def refusing(self, path, **options):
        if path.endswith("/in"):
            raise PermissionError
        return ls(self, path, **options)

    monkeypatch.setattr(type(memory), "ls", refusing)
    result = library.scan("memory://films")
    assert (result.removed, [each.reason for each in result.errors]) == (
        0,
        ["it cannot be read: access was denied"],
    )


def test_a_url_is_one_file_on_every_machine(library, served, server, films, monkeypatch):
    (served / "a.mp4").write_bytes(films["best"])
    for host in ("desk", "nas"):
        monkeypatch.setenv("COLORSTRIP_HOST", host)
        server.opened()
        assert library.report(server.url).groups == []
    assert (server.opened(), library.status().hosts) == ([], {server.url: 1})


@pytest.mark.parametrize("status", [403, 404, 503])
def test_a_server_that_fails_loses_nothing_and_blames_no_file(
    library, served, server, films, status
):
    (served / "a.mp4").write_bytes(films["best"])
    server.fault = lambda request: status if request.headers["Range"] else None
    assert (len(library.scan(server.url).errors), library.store.files()) == (1, [])
    server.fault = lambda _: None
    assert library.scan(server.url).fingerprinted == 1
    server.fault = lambda _: status
    away = library.scan(server.url)
    assert (away.offline, away.removed, len(away.errors)) == (1, 0, 1)
    server.fault = lambda _: None
    assert (library.scan(server.url).unchanged, library.status().offline) == (1, 0)


@pytest.mark.parametrize("suffix", ["mp4", "avi"])
def test_a_long_film_is_read_by_its_key_frames(library, served, server, monkeypatch, suffix):
    monkeypatch.setattr(plan, "CHEAP_PIXELS", 0)
    monkeypatch.setattr(plan, "MIN_SPARSE_KEYS", 3)
    monkeypatch.setattr(ranges, "WHOLE_BYTES", 0)
    monkeypatch.setattr(ranges, "FIRST_BYTES", 1000)
    options = {"g": "100", "sc_threshold": "0", "crf": "1"}
    path = encode(served / f"a.{suffix}", list(frames(1)) * 16, options=options)
    remote = fingerprint_video(f"{server.url}/{path.name}", "a")
    assert (remote.facts.plan, remote.track) == ("key", fingerprint_video(str(path), "a").track)
    assert sum(request.size for request in server.log) < path.stat().st_size / 3


@pytest.mark.parametrize("form", ["login", "signature"])
def test_credentials_reach_the_workers_and_nothing_else(
    real_workers,
    served,
    server,
    films,
    tmp_path,
    capsys,
    caplog,
    form,
):
    caplog.set_level(logging.DEBUG)
    (served / "a.mp4").write_bytes(films["best"])
    secret, token = "hunter2", base64.b64encode(b"me:hunter2").decode()
    url = f"{server.url}/a.mp4"
    typed = url.replace("//", f"//me:{secret}@") if form == "login" else f"{url}?sig={secret}"
    server.fault = lambda r: None if secret in r.path or token in str(r.headers) else 401
    with Library(tmp_path / "store.db", jobs=1) as library:
        assert library.scan(typed).fingerprinted == 1
        library.protect(typed)
        server.fault = lambda _: 400
        with pytest.raises(ColorstripError, match="HTTP 400") as raised:
            library.scan(typed.replace("a.mp4", "b.mp4"))
    for words in (
        ["report", typed],
        ["status", typed],
        ["import", typed],
        ["versions", typed + "1"],
    ):
        cli.run([*words, "--store", str(tmp_path / "store.db")])
    said = "".join([*capsys.readouterr(), caplog.text, *traceback.format_exception(raised.value)])
    kept = said + (tmp_path / "store.db").read_bytes().decode("latin-1")
    assert url in said and secret not in kept and token not in kept


def test_without_the_extra_one_line_says_what_to_install(tmp_path):
    plain = "import sys; sys.modules['fsspec'] = None; from colorstrip.cli import main; main()"
    command = [sys.executable, "-c", plain, "report", "s3://films", "--store", tmp_path / "s.db"]
    done = subprocess.run(command, capture_output=True, text=True)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and 'pip install ".[remote]"' in line


def test_odd_members_stay_inside_their_tar(library, served, films):
    members = {"../../up.mp4": films["best"], "/abs.mp4": films["other"], "twice.mp4": b"old"}
    write_tar(served / "0.tar", members)
    write_tar(served / "0.tar", {"./twice.mp4": films["third"]}, "a")
    with tarfile.open(served / "0.tar", "a") as archive:
        link = tarfile.TarInfo("link.mp4")
        link.type, link.linkname = tarfile.SYMTYPE, "../outside.mp4"
        archive.addfile(link)
    (served / "folder.tar").mkdir()
    (served / "folder.tar/a.mp4").write_bytes(films["poor"])
    assert library.scan(served).errors == []
    expected = ["0.tar/abs.mp4", "0.tar/twice.mp4", "0.tar/up.mp4", "folder.tar/a.mp4"]
    assert names(library, served) == expected


@pytest.mark.parametrize("damage", ["cut", "ruined header"])
def test_a_damaged_tar_gives_its_whole_members_and_says_so(library, served, films, damage):
    write_tar(served / "0.tar", {"a.mp4": films["best"], "b.mp4": films["other"]})
    data = (served / "0.tar").read_bytes()
    at = data.index(b"b.mp4")
    (served / "0.tar").write_bytes(
        data[: at + 999] if damage == "cut" else data.replace(b"b.mp4", b"?????")
    )
    for _ in range(2):
        [problem] = library.scan(served).errors
        assert "damaged" in problem.reason and names(library, served) == ["0.tar/a.mp4"]


@pytest.mark.parametrize("name", ["0.tar", "0.tar.gz"])
def test_a_compressed_tar_is_refused_only_when_it_is_named(library, served, films, name):
    write_tar(served / name, {"a.mp4": films["best"]}, "w:gz")
    assert library.scan(served).errors == []
    assert "uncompressed tar" in library.scan(served / name).errors[0].reason


def test_members_leave_with_their_tar(library, served, films):
    write_tar(served / "0.tar", {"a.mp4": films["best"]})
    (served / "b.mp4").write_bytes(films["other"])
    library.scan(served)
    served.rename(served.with_name("away"))
    assert library.scan(served).offline == 2
    served.with_name("away").rename(served)
    (served / "0.tar").unlink()
    assert (library.scan(served).removed, names(library, served)) == (1, ["b.mp4"])
