import os
import sys
from pathlib import Path

import pytest

from colorstrip.cli import run
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video


@pytest.fixture(scope="session")
def videos(tmp_path_factory):
    """Two films, `a` and `b`, each with a smaller copy. Copy them before changing anything."""
    folder = tmp_path_factory.mktemp("videos").resolve()
    for seed, name in enumerate("ab", 1):
        frames = footage(seed, 6)
        write_video(folder / f"{name}.mp4", frames, crf="15")
        write_video(folder / f"{name}-small.mp4", frames[:, :88:2, ::2], crf="26")
    return folder


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command line with a store of its own, and gives (status, output, messages)."""
    monkeypatch.setenv("COLORSTRIP_STORE", str(tmp_path / "store.db"))

    def call(*arguments):
        return run([os.fspath(argument) for argument in arguments]), *capsys.readouterr()

    return call


@pytest.fixture(scope="session")
def program():
    if os.name == "nt":
        pytest.skip("the examples that name the program are for cron and systemd")
    return Path(sys.executable).with_name("colorstrip")
