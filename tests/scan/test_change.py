"""Files that move, change, multiply and go away."""

import os
import random
import shutil
import time

import pytest

from colorstrip import Library
from colorstrip.files.identity import READ_WHOLE_BYTES, identify
from colorstrip.scan import intake
from colorstrip.scan import writer as writer
from tests.scan import faults
from tests.scan.media import pad

LARGE = READ_WHOLE_BYTES + 100_000
UNSAMPLED = 300_000


@pytest.fixture(params=["small", "large"])
def video(request, film):
    """A large file's id comes from samples, so more has to be proved about it."""
    return film if request.param == "small" else lambda *where: pad(film(*where), LARGE)


def stored(library):
    return {os.path.basename(file.path): file for file in library.store.files()}  # noqa: PTH119


def poke(path, value=1):
    """Changes one byte that the sample misses."""
    sampled = identify(str(path)).film
    with path.open("r+b") as file:
        file.seek(UNSAMPLED)
        file.write(bytes([value]))
    assert identify(str(path)).film == sampled
    return path


def redate(path):
    os.utime(path, ns=(0, path.stat().st_mtime_ns + random.randrange(1, 10**6) * 10**9))
    return path


def test_a_second_scan_opens_no_video(library, videos, video, monkeypatch):
    video(videos / "a.mp4")
    video(videos / "same.mp4")
    (videos / "bad.mp4").write_text("text")
    first = library.scan(videos)
    for step in ("identify", "digest_file", "make_film"):
        monkeypatch.setattr(intake, step, faults.refuse)
    second = library.scan(videos)
    assert (first.fingerprinted, second.fingerprinted, second.unchanged) == (1, 0, 2)
    assert len(second.errors) == 1
    assert second.errors == first.errors


def test_a_record_has_the_change_time_that_a_walk_will_see(videos, film, monkeypatch):
    """From Python 3.12 on Windows, `fstat` and `stat` give different ones."""
    path, fstat = film(videos / "a.mp4"), os.fstat
    monkeypatch.setattr(os, "fstat", lambda fd: os.stat_result(fstat(fd), {"st_ctime_ns": 1}))
    [entry] = os.scandir(videos)
    assert identify(str(path)).changed_ns == entry.stat().st_ctime_ns


def test_a_lone_large_file_is_not_read_whole(library, videos, film, monkeypatch):
    monkeypatch.setattr(intake, "digest_file", faults.refuse)
    pad(film(videos / "a.mp4"), LARGE)
    pad(film(videos / "same-size.mp4", 2), LARGE)
    (videos / "link.mp4").hardlink_to(videos / "a.mp4")
    assert library.scan(videos).fingerprinted == 2
    (videos / "a.mp4").rename(videos / "b.mp4")
    assert library.scan(videos).fingerprinted == 0


@pytest.mark.parametrize("order", ["together", "new first", "old first"])
def test_a_moved_file_is_not_decoded_again(library, tmp_path, video, order):
    old, new = tmp_path / "old", tmp_path / "new"
    video(old / "a.mp4")
    video(old / "stays.mp4", 2)
    library.scan(old)
    new.mkdir()
    shutil.copy2(old / "a.mp4", new / "b.mp4")  # as a move between drives does
    (old / "a.mp4").unlink()
    for roots in {"together": [[old, new]], "new first": [new], "old first": [old, new]}[order]:
        assert library.scan(roots).fingerprinted == 0
    assert set(stored(library)) == {"b.mp4", "stays.mp4"}


def test_swapped_names(library, videos, video):
    a, b = video(videos / "a.mp4"), video(videos / "b.mp4", 2)
    library.scan(videos)
    before = stored(library)
    a.rename(videos / "c"), b.rename(a), (videos / "c").rename(b)
    assert library.scan(videos).fingerprinted == 0
    assert stored(library)["a.mp4"].film == before["b.mp4"].film


def test_moving_everything_out_of_a_folder_leaves_no_offline_twin(library, tmp_path, video):
    inbox = video(tmp_path / "inbox" / "a.mp4").parent
    library.scan(inbox)
    (tmp_path / "done").mkdir()
    (inbox / "a.mp4").rename(tmp_path / "done" / "b.mp4")
    assert library.scan([inbox, tmp_path / "done"]).fingerprinted == 0
    assert set(stored(library)) == {"b.mp4"}


def test_a_later_copy_is_proved_identical_without_decoding(library, tmp_path, video):
    library.scan(video(tmp_path / "one" / "a.mp4"))
    assert library.scan(redate(video(tmp_path / "two" / "b.mp4"))).fingerprinted == 0
    a, b = library.store.files()
    assert (a.film, a.digest) == (b.film, b.digest)
    assert a.digest


def test_identical_undecodable_files_are_a_group_and_empty_ones_are_not(library, videos):
    for name in ("a", "b"):
        (videos / f"{name}.mp4").write_bytes(b"junk" * (LARGE // 4))
        (videos / f"empty-{name}.mp4").touch()
    report = library.report(videos)
    assert len(report.errors) == 4
    assert [[copy.relation for copy in group.copies] for group in report.groups] == [["identical"]]
    assert report.groups[0].keep.file.size


@pytest.mark.parametrize("together", [False, True])
def test_files_that_differ_only_between_the_samples(library, videos, film, together):
    first = pad(film(videos / "a.mp4"), LARGE)
    decoded = 0 if together else library.scan(videos).fingerprinted
    poke(shutil.copy2(first, videos / "b.mp4"))
    shutil.copystat(first, videos / "b.mp4")
    assert decoded + library.scan(videos).fingerprinted == 2
    shutil.copyfile(videos / "b.mp4", videos / "c.mp4")
    assert library.scan(videos).fingerprinted == 0
    a, b, c = (stored(library)[name] for name in ("a.mp4", "b.mp4", "c.mp4"))
    assert a.film != b.film == c.film
    assert a.digest != b.digest == c.digest


def test_a_replaced_file_is_decoded_again(library, videos, video):
    path = video(videos / "a.mp4")
    library.scan(videos)
    before = library.fingerprint(path)[1]
    redate(video(path, 2))
    assert library.scan(videos).fingerprinted == 1
    assert (library.fingerprint(path)[1].strip != before.strip).any()


def test_an_edit_between_the_samples_is_decoded_again(library, videos, film):
    path = pad(film(videos / "a.mp4"), LARGE)
    library.scan(videos)
    redate(poke(path))
    assert library.scan(videos).fingerprinted == 1
    redate(path)  # its digest is known by now
    assert library.scan(videos).fingerprinted == 0


@pytest.mark.skipif(os.name != "posix", reason="needs the inode's change time")
def test_an_edit_that_keeps_size_and_date_ends_being_identical(library, videos, film):
    a = pad(film(videos / "a.mp4"), LARGE)
    b = shutil.copy2(a, videos / "b.mp4")
    library.scan(videos)
    shutil.copystat(a, poke(b))
    assert library.scan(videos).fingerprinted == 1
    assert len({file.digest for file in library.store.files()}) == 2


@pytest.mark.parametrize("how", ["file", "only file in its folder", "folder"])
def test_deleted_files_leave_the_report(library, videos, film, how):
    film(videos / "a.mp4")
    copy = film(videos / ("b.mp4" if how == "file" else "sub/b.mp4"))
    assert library.report(videos).groups
    shutil.rmtree(copy.parent) if how == "folder" else copy.unlink()
    assert library.report(videos).groups == []
    assert set(stored(library)) == {"a.mp4"}


def test_a_film_outlives_its_last_file_for_a_while(library, videos, film, monkeypatch):
    film(videos / "a.mp4")
    film(videos / "b.mp4", 2)
    library.scan(videos)
    (videos / "b.mp4").unlink()
    assert (library.scan(videos).removed, library.status().spare_films) == (1, 1)
    later = time.time() + (writer.KEPT_DAYS + 1) * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    library.scan(videos)
    assert len(library.store.film_ids()) == 1


@pytest.mark.parametrize("left", ["nothing", "mount point", "mount point within the root"])
def test_an_unplugged_drive_loses_nothing(library, videos, film, tmp_path, left):
    drive = videos / "usb" if left.endswith("root") else tmp_path / "usb"
    film(drive / "deep" / "a.mp4")
    roots = [videos] if left.endswith("root") else [videos, drive]
    library.scan(roots)
    drive.rename(tmp_path / "away")
    if left != "nothing":
        drive.mkdir()
    film(videos / "b.mp4")
    for paths in (roots, [videos], []):
        [group] = library.report(paths).groups
        assert sorted(e.file.offline for e in (group.keep, group.copies[0].entry)) == [False, True]
    shutil.rmtree(drive, ignore_errors=True)
    (tmp_path / "away").rename(drive)
    result = library.scan(roots)
    assert (result.fingerprinted, result.unchanged, library.status().offline) == (0, 2, 0)


@pytest.mark.parametrize("renumbered", [False, True])
def test_the_device_number_tells_an_absent_drive(library, videos, film, renumbered):
    film(videos / "a.mp4")
    gone = film(videos / "usb" / "b.mp4", 2)
    library.scan(videos)
    files = [file for file in library.store.files() if renumbered or file.path == str(gone)]
    library.store.put_files([file._replace(inode=f"9{file.inode}") for file in files])
    shutil.rmtree(gone.parent)
    result = library.scan(videos)
    assert (result.removed, result.offline) == ((1, 0) if renumbered else (0, 1))


def test_machines_that_share_a_store(store_location, tmp_path, film, monkeypatch):
    def scan(host):
        monkeypatch.setenv("COLORSTRIP_HOST", host)
        with Library(store_location) as library:
            return library.scan(tmp_path / host), library.store.files()

    pad(film(tmp_path / "one" / "a.mp4"), LARGE)
    redate(pad(film(tmp_path / "two" / "a.mp4"), LARGE))
    scan("one"), scan("two")
    result, (a, b) = scan("one")  # which now takes the digest that the other lacked
    assert (result.fingerprinted, result.removed, result.offline) == (0, 0, 0)
    assert (a.film, a.digest) == (b.film, b.digest)


@pytest.mark.parametrize("seed", range(4))
def test_after_any_changes_the_store_matches_the_disk(library, videos, film, seed):
    rng = random.Random(seed)
    for _ in range(12):
        for _ in range(rng.randint(1, 3)):
            present, target = sorted(videos.iterdir()), videos / f"{rng.randrange(5)}.mp4"
            source = rng.choice(present) if present else None
            action = rng.choice(["copy", "copy2", "move", "link", "poke", "touch", "delete", "new"])
            if source in (None, target) or action == "new":
                target.unlink(missing_ok=True)
                redate(pad(film(target, rng.randint(1, 2)), LARGE))
            elif action in ("poke", "touch"):
                redate(poke(source, rng.randrange(3)) if action == "poke" else source)
            else:
                target.unlink(missing_ok=True)
                if action == "copy":
                    redate(shutil.copyfile(source, target))
                elif action != "delete":
                    {"copy2": shutil.copy2, "move": os.rename, "link": os.link}[action](
                        source, target
                    )
        assert library.scan(videos).errors == []
        files = stored(library)
        contents = {path.name: hash(path.read_bytes()) for path in videos.iterdir()}
        assert files.keys() == contents.keys()
        assert {file.film for file in files.values()} <= library.store.film_ids()
        for a in files:
            for b in files:
                same = contents[a] == contents[b]
                assert (files[a].film == files[b].film) == same
                if files[a].inode != files[b].inode:
                    assert (files[a].digest == files[b].digest != "") == same
