"""Real Ray nodes in network namespaces. The checks of the pool itself are in `on_cluster.py`."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import colorstrip
from colorstrip import cli
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from tests.programs import lacking, require_program


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Two nodes of one core each, and a third whose code differs by one constant."""
    if sys.platform != "linux":
        pytest.skip("network namespaces are Linux's")
    if not find_spec("ray") or os.geteuid():
        lacking("root, and the extra 'cluster'")
    require_program("ip")
    from scripts.cluster.nodes import Cluster

    other = tmp_path_factory.mktemp("other")
    shutil.copytree(Path(colorstrip.__file__).parent, other / "colorstrip")
    with (other / "colorstrip/fingerprint/__init__.py").open("a") as source:
        source.write("METHOD += 1\n")
    with Cluster() as running:
        running.start_head(1)
        running.add_node(1)
        running.add_node(1, PYTHONPATH=str(other))
        yield running


def on_head(cluster, *arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = cluster.head.start(sys.executable, "-m", *arguments, **pipes)
    return (*process.communicate(timeout=300), process.returncode)


def test_ray_does_not_upload_the_current_directory_under_uv():
    if not find_spec("ray"):
        lacking("the extra 'cluster'")
    script = (
        "import colorstrip.runtime.cluster, ray;"
        "print(ray._private.ray_constants.RAY_ENABLE_UV_RUN_RUNTIME_ENV)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


def test_the_pool_keeps_its_promises_on_a_cluster(cluster):
    inner = Path(__file__).with_name("on_cluster.py")
    output, _, status = on_head(cluster, "pytest", "-p", "no:cacheprovider", "--tb=short", inner)
    assert status == 0, output


def test_a_report_is_the_local_one_though_a_node_cannot_see_the_files(cluster, tmp_path):
    from scripts.cluster.nodes import ADDRESS

    (videos := tmp_path / "videos").mkdir()
    for seed in range(2):
        frames = footage(seed, 4, rate=10)
        write_video(videos / f"{seed}.mp4", frames, 10)
        write_video(videos / f"{seed}-copy.mp4", frames, 10, crf="30")
    (videos / "broken.mp4").write_bytes(b"no video")
    cluster.hosts[1].hide(videos)

    def report(store, *options):
        where = ("--store", tmp_path / store, "--format", "json", *options)
        output, messages, status = on_head(cluster, "colorstrip", "report", videos, *where)
        assert status == 3, messages
        return {key: json.loads(output)[key] for key in ("groups", "matches", "errors")}

    local = report("local.db")
    assert len(local["groups"]) == 2 and len(local["errors"]) == 1
    assert report("cluster.db", "--cluster", ADDRESS) == local


def test_without_the_extra_one_line_says_what_to_install(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(sys.modules, "ray", None)
    for name in [name for name in sys.modules if name.startswith("colorstrip.runtime.cluster")]:
        monkeypatch.delitem(sys.modules, name)
    assert cli.run(["report", str(tmp_path), "--cluster", "auto"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert "pip install" in line and "[cluster]" in line
