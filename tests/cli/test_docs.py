"""The manual's command list is complete, and its examples run."""

import configparser
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from colorstrip.cli import make_program
from tests.programs import require_program

DOCS = Path(__file__).parents[2] / "docs"
COMMANDS = make_program().commands


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)


def sections():
    """The text under each `### command` heading."""
    found = re.findall(
        r"^### (\w+)\n(.*?)(?=^##|\Z)", (DOCS / "commands.md").read_text("utf-8"), re.S | re.M
    )
    return dict(found)


def test_every_command_has_a_section():
    assert sections().keys() == COMMANDS.keys()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_section_has_exactly_the_options_of_its_command(name):
    real = {word for option in COMMANDS[name].params for word in option.opts if word[:2] == "--"}
    rows = re.findall(r"^(?:\| `[^|]*|Also .*)", sections()[name], re.MULTILINE)
    assert set(re.findall(r"--[a-z][a-z-]*", " ".join(rows))) == real - {"--config"}


@pytest.fixture
def localise(program, videos, tmp_path):
    """Points an example at this installation, and at one pair of copies."""
    shutil.copytree(videos, tmp_path / "videos", ignore=shutil.ignore_patterns("b*"))
    return lambda text: (
        text.replace("/opt/colorstrip/.venv/bin/colorstrip", str(program))
        .replace("/srv/videos", str(tmp_path / "videos"))
        .replace("/var/lib/colorstrip", str(tmp_path))
    )


def assert_tells_once(command, home):
    bare = {"PATH": "/usr/bin:/bin", "HOME": str(home)}  # all that a scheduler provides
    first, second = (
        subprocess.run(command, env=bare, cwd="/", capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert "a-small.mp4" in first.stdout
    assert first.stderr == second.stdout == second.stderr == ""


def test_cron_example(localise, tmp_path):
    [table] = examples("reports.md", "cron")
    [line] = [line for line in table.splitlines() if line[0].isdigit()]
    assert re.match(r"([\d*]+ ){5}", line) and "%" not in line  # cron ends a command at %
    assert_tells_once(["/bin/sh", "-c", localise(line.split(maxsplit=5)[5])], tmp_path)


def test_systemd_service_example(localise, tmp_path):
    service = configparser.ConfigParser(interpolation=None)
    service.read_string(localise(examples("reports.md", "ini")[0]))
    assert_tells_once(shlex.split(service["Service"]["ExecStart"]), tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is for Linux")
def test_systemd_accepts_the_units(localise, tmp_path):
    units = [tmp_path / "colorstrip.service", tmp_path / "colorstrip.timer"]
    for unit, text in zip(units, examples("reports.md", "ini"), strict=True):
        unit.write_text(localise(text))
    verify = [require_program("systemd-analyze"), "verify", *units]
    checked = subprocess.run(verify, capture_output=True, text=True)
    # A misspelt key is only warned about.
    assert checked.returncode == 0 and "colorstrip." not in checked.stderr, checked.stderr


def test_python_examples_run_under_spawn_without_a_main_guard(videos, tmp_path):
    shutil.copytree(videos, tmp_path / "videos")
    (tmp_path / "videos/a.mp4").rename(tmp_path / "videos/advert.mp4")
    start = "import multiprocessing\nmultiprocessing.set_start_method('spawn')\nprint('started')\n"
    (tmp_path / "script.py").write_text(start + "\n".join(examples("python.md", "python")))
    done = subprocess.run(
        [sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.count("started") == 1
    assert f"duplicate {tmp_path.resolve() / 'videos/a-small.mp4'}" in done.stdout
    assert "data:image/jpeg" in (tmp_path / "report.html").read_text("utf-8")
