import os
import stat
import subprocess
import sys

import pytest

import colorstrip
from colorstrip.cli.output import write_lines, writing


def test_version(cli):
    assert cli("--version") == (0, f"colorstrip {colorstrip.__version__}\n", "")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "colorstrip", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported and "report" in done.stdout
    assert not imported & {"numpy", "av", "PIL", "rich", "flask", "jinja2", "elasticsearch"}


@pytest.mark.parametrize(
    ("typed", "offered"), [("colorstrip rep", "report"), ("colorstrip report --ne", "--new")]
)
def test_shell_completion(typed, offered):
    asking = {
        "_COLORSTRIP_COMPLETE": "complete_bash",
        "COMP_WORDS": typed,
        "COMP_CWORD": str(typed.count(" ")),
    }
    command = [sys.executable, "-m", "colorstrip"]
    done = subprocess.run(command, env=os.environ | asking, capture_output=True, text=True)
    assert done.stdout.split() == [offered]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "--help"),
        (["reprot"], 2, "Did you mean 'report'"),
        (["report", "--fromat", "json"], 2, "--format"),
        (["report", "--format", "xml"], 2, "xml"),
        (["report", "--min-confidence", "95"], 2, "--min-confidence"),
        (["report", "--min-confidence", "nan"], 2, "--min-confidence"),
        (["report", "--fields", "r,hue"], 2, "unknown field 'hue'"),
        (["report", "--jobs", "0"], 2, "--jobs"),
        (["report", "-o", ""], 2, "empty"),
        (["report", "-o", "report.pdf"], 2, ".pdf"),
        (["report", "--store", ""], 2, "--store"),
        (["find"], 2, "VIDEO"),
        (["report", "no\nwhere"], 1, r"no\nwhere"),
        (["report", ".", "--prefer", "nowhere"], 1, "nowhere"),
        (["find", "nowhere.mp4"], 1, "nowhere.mp4"),
        (["report", ".", "-o", "no/where.txt"], 1, "there is no folder"),
        (["report", ".", "-o", "."], 1, "it is a folder"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(
    cli, tmp_path, monkeypatch, arguments, status, cause
):
    monkeypatch.chdir(tmp_path)
    got, output, message = cli(*arguments)
    assert (got, output) == (status, "")
    assert cause in message and message.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_output_never_replaces_a_video_or_the_store(cli, videos, tmp_path):
    video, store = tmp_path / "a.mp4", tmp_path / "store.db"
    video.write_bytes((videos / "a.mp4").read_bytes())
    assert cli("scan", video)[0] == 0
    for precious in (video, store):
        before = precious.read_bytes()
        status, _, message = cli("report", "-o", precious)
        assert status == 1 and "will not replace" in message
        assert precious.read_bytes() == before


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    target = tmp_path / "report.txt"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(str(target)) as stream:
        stream.write(b"half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [target] and target.read_text() == "old"


def test_a_replaced_file_keeps_its_mode_and_the_link_to_it(tmp_path):
    target, link = tmp_path / "report.txt", tmp_path / "latest.txt"
    target.touch(0o600)
    link.symlink_to(target)
    write_lines(str(link), ["one\nline \x1b[2J"])
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o600
    assert target.read_text() == "one\\nline \\x1b[2J\n"


@pytest.mark.skipif(os.name == "nt", reason="Windows has no FIFOs")
def test_a_pipe_is_written_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_lines(str(pipe), ["through"])
    assert os.read(reader, 100) == b"through\n" and pipe.is_fifo()
    os.close(reader)
