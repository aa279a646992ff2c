"""The settings file, `~`, and what a command says of paths and outputs that it cannot use."""

import json
import re
import shutil
from pathlib import Path

import pytest

from colorstrip.cli import make_program
from colorstrip.cli.help import JOBS

SETTINGS = '# Meine Vidéos\npaths = ["vidéos"]\nexclude = ["b*"]\n\n[report]\nformat = "json"\n'


@pytest.fixture
def home(videos, tmp_path, monkeypatch):
    shutil.copytree(videos, tmp_path / "vidéos")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    return tmp_path


def keeps(output):
    return [Path(group["keep"]).name for group in json.loads(output)["groups"]]


def test_a_settings_file_gives_one_result_however_it_was_saved(cli, home):
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        for newline in ("\n", "\r\n", "\r"):
            (home / "my.toml").write_text(SETTINGS, encoding, newline=newline)
            status, output, messages = cli("report", "--config", "~/my.toml")
            assert (status, keeps(output), messages) == (0, ["a.mp4"], "")


def test_the_usual_file_is_found_and_named(cli, home, monkeypatch):
    monkeypatch.delenv("COLORSTRIP_CONFIG")
    monkeypatch.setattr("platformdirs.user_config_path", lambda name, **_: home / name)
    assert json.loads(cli("status", "--format", "json")[1])["settings"] is None
    (path := home / "colorstrip/config.toml").parent.mkdir()
    [example] = re.findall(
        r"```toml\n(.*?)```",
        (Path(__file__).parents[2] / "docs/commands.md").read_text("utf-8"),
        re.S,
    )
    path.write_text(example)
    assert f"Settings: {path}\n" in cli("status")[1]


def test_what_is_typed_wins_but_exclusions_add_up(cli, home):
    (path := home / "my.toml").write_text(SETTINGS, "utf-8")
    assert cli("--config", path, "report", "--format", "text")[1].startswith("Group 1")
    assert keeps(cli("report", "--config", path, "--exclude", "a-*")[1]) == []
    assert cli("report", "--config", path, "-o", "~/out.csv")[0] == 0
    assert (home / "out.csv").read_text("utf-8-sig").startswith("group,")
    assert cli("protect", "--config", path, "--format", "json")[1].strip() == '{"protected": []}'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("min_size = 3", "unknown key 'min_size'; try 'min-size'"),
        ("[reprot]\nnew = true", "unknown command 'reprot'"),
        ("[find]\nnew = true", "unknown key 'new'"),
        ("[resolve]\napply = true", "'apply' must be given on the command line"),
        ('families = "no"', "'families' is true or false"),
        ('paths = [""]', "'paths' takes text"),
        ("paths = [", "my.toml: Invalid value"),
    ],
)
def test_a_bad_setting_is_named(cli, tmp_path, text, cause):
    (tmp_path / "my.toml").write_text(text)
    status, _, messages = cli("status", "--config", tmp_path / "my.toml")
    assert status == 2 and cause in messages


def test_a_tilde_works_in_every_path(cli, home):
    (home / "ids.csv").write_text("path,id\n~/vidéos/a.mp4,A\n", "utf-8")
    for command in (
        "scan ~/vidéos --manifest ~/ids.csv",
        "report ~/vidéos --prefer ~/vidéos/a-small.mp4 -o ~/report.html",
        "strip ~/vidéos/a.mp4 -o ~/strip.png",
        "search ~/strip.png --by mean --mask ~/strip.png",
        "palette ~/strip.png",
        "export -o ~/backup.jsonl",
        "import ~/backup.jsonl ~/strip.png --store ~/other.db",
        "protect ~/vidéos",
    ):
        assert cli(*command.split())[::2] == (0, ""), command


@pytest.mark.parametrize(
    "command", ["report -o r.edl", "report -o r.parquet", "status -o r.csv", "files -o r.png"]
)
def test_a_known_suffix_that_cannot_be_written_is_refused(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    status, _, messages = cli(*command.split())
    assert status == 2 and "cannot write" in messages and not list(tmp_path.glob("r.*"))


def test_a_run_says_what_it_did_not_read(cli, videos, tmp_path, caplog):
    (notes := tmp_path / "notes.txt").write_text("text")
    cli("report", tmp_path)
    assert "found no video" in caplog.text
    cli("report", videos / "a.mp4", notes)
    assert "passed over" in caplog.text and "notes.txt" in caplog.text


def test_help_names_every_command_once():
    assert sorted(name for names in JOBS.values() for name in names) == sorted(
        make_program().commands
    )
