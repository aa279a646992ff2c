"""Random libraries, links, commands and crashes: no film is lost, and undo restores every byte."""

import os
import random
from contextlib import contextmanager, suppress

import pytest

from colorstrip.files.walk import QUARANTINE
from tests.cleanup.media import on_disk

FOLDERS = ("a", "b", "b/deep", "c")
DISK_WRITES = ("rename", "replace", "link", "unlink", "mkdir", "rmdir")
STORE_WRITES = ("put_notes", "drop_notes", "put_files", "drop_files")


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps, store, check):
    """As SIGKILL does: from some write on, nothing more is written, clean-up included."""

    def mortal(write):
        def attempt(*args, **options):
            nonlocal steps
            if (steps := steps - 1) < 0:
                raise Killed
            result = write(*args, **options)
            check()
            return result

        return attempt

    with pytest.MonkeyPatch.context() as patch, suppress(Killed):
        for owner, names in ((os, DISK_WRITES), (type(store), STORE_WRITES)):
            for name in names:
                patch.setattr(owner, name, mortal(getattr(owner, name)))
        yield


def fill(rng, videos, put):
    for folder in FOLDERS:
        (videos / folder).mkdir()
    files = []
    for number in range(rng.randint(5, 9)):
        name = f"{rng.choice(FOLDERS)}/{rng.choice(['ad', f'v{number}'])}.mp4"
        if not (videos / name).exists():
            files.append(put(name, rng.choice(["best", "middling", "poor"]), rng.randint(1, 2)))
    for number, file in enumerate(files):
        link = videos / rng.choice(FOLDERS) / f"link{number}.mp4"
        match rng.randrange(8):
            case 0:
                link.hardlink_to(file)
            case 1:
                link.symlink_to(file)
            case 2 | 3:
                file.with_suffix(".srt").write_text(rng.choice(["Hello", "Hallo"]))
    (videos / "alias").symlink_to(videos / rng.choice(FOLDERS))


def without_drafts(contents):
    """A kill may leave the empty marker or the half-written sidecar that it interrupted."""
    return {name: held for name, held in contents.items() if not name.endswith(".tmp")}


@pytest.mark.parametrize("seed", range(int(os.environ.get("COLORSTRIP_TEST_LIBRARIES", 20))))
def test_every_film_keeps_a_copy_and_undo_restores_every_byte(library, videos, put, encodes, seed):
    rng, purging = random.Random(seed), seed % 2
    fill(rng, videos, put)
    before = on_disk(videos)
    inodes = {path: path.stat().st_ino for path in videos.rglob("*.mp4")}
    film_of = {path.read_bytes(): film for (film, _), path in encodes.items()}
    protected = rng.choice([*FOLDERS, None, None, None])
    if protected:
        library.protect(videos / protected)

    def films(contents):
        return {film_of.get(held) for name, held in contents.items() if QUARANTINE not in name}

    def check():
        now = on_disk(videos)
        assert films(now) == films(before)
        if seed % 3 == 2:  # with links, every path works at every instant
            assert all(now.get(name) == held for name, held in before.items())
        assert all(
            now.get(n) == held for n, held in before.items() if n.startswith(f"{protected}/")
        )

    def resolve():
        roots = rng.choice([[], [videos], [videos / "alias", videos / "b", videos / "b/deep"]])
        prefer, link = videos / rng.choice(FOLDERS), seed % 3 == 2
        library.resolve(roots, apply=True, prefer=prefer, link=link)

    library.scan(videos)
    commands = [resolve, resolve, library.undo, *[lambda: library.purge(0)] * purging]
    for command in [resolve, *rng.choices(commands, k=5)]:
        with killed_after(rng.choice([rng.randrange(25), 1000]), library.store, check):
            command()
        check()

    assert library.undo(everything=True).errors == [] or purging
    check()
    assert library.quarantine() == []
    if not purging:
        assert without_drafts(on_disk(videos)) == before
        assert {path: path.stat().st_ino for path in inodes} == inodes
