"""`test_cluster.py` runs these on the head of its cluster, and they run nowhere else."""

import itertools
import math
import os
import time

import pytest

from colorstrip.model.errors import ColorstripError, UnreadableError, UsageError
from colorstrip.runtime.cluster import connection
from colorstrip.runtime.cluster.pool import ClusterPool
from colorstrip.runtime.pool import WorkerLostError
from scripts.cluster.nodes import ADDRESS
from tests.runtime import jobs
from tests.runtime.jobs import HEAD, OTHER_VERSION, SECOND

if "COLORSTRIP_TEST_CLUSTER" not in os.environ:
    pytest.skip("not on a test cluster", allow_module_level=True)


@pytest.mark.parametrize(
    ("address", "error", "cause"),
    [
        (f"{HEAD}:9", ColorstripError, "cannot reach"),
        ("local", UsageError, "HOST:PORT"),
        ("", UsageError, "HOST:PORT"),
        (f"http://{ADDRESS}", UsageError, "HOST:PORT"),
    ],
)
def test_a_wrong_address_fails_at_once(address, error, cause):
    with pytest.raises(error, match=cause):
        ClusterPool(address)


@pytest.fixture(scope="module")
def pool():
    with ClusterPool(ADDRESS) as joined:
        yield joined


def test_every_node_of_this_version_works_and_the_other_is_refused(pool, caplog):
    places = set()
    for _, place in pool.run(jobs.linger, itertools.repeat(0.1, 600)):
        places.add(place)
        if len(places) > 1 and caplog.text:
            break
    assert places == {HEAD, SECOND} and pool.jobs == 2
    assert f"node {OTHER_VERSION} gets no work" in caplog.text


def test_every_item_gets_its_own_result_and_a_bug_is_raised(pool):
    assert dict(pool.run(math.sqrt, range(100))) == {n: math.sqrt(n) for n in range(100)}
    with pytest.raises(ValueError, match="In a worker"):
        list(pool.run(math.sqrt, [-1]))


def test_a_second_pool_leaves_the_first_connected(pool):
    with ClusterPool(ADDRESS, jobs=1) as second:
        assert second.jobs == 1
    assert list(pool.run(abs, [-1])) == [(-1, 1)]


def test_a_job_outlives_its_worker_and_nothing_is_printed(pool, tmp_path, capfd):
    [(mark, place)] = pool.run(jobs.kill_rays_worker_once, [tmp_path / "killed"])
    assert mark.exists() and place in (HEAD, SECOND)
    assert capfd.readouterr().out == ""


def test_a_hang_or_a_crash_costs_one_job_and_is_no_strike(pool):
    slept = dict(pool.run(time.sleep, [600, 0], patience=0.5))
    [(_, crash)] = pool.run(os._exit, [7])
    assert slept[0] is None
    for error in (slept[600], crash):
        assert isinstance(error, UnreadableError) and error.passing
        assert not isinstance(error, WorkerLostError)


@pytest.mark.parametrize("place", [HEAD, SECOND, "coordinator"])
def test_a_job_goes_to_the_machine_that_sees_its_file(pool, place):
    done = dict(pool.run(jobs.seen_from, [(number, (place,)) for number in range(40)]))
    assert list(done.values()) == [place] * 40


def test_an_abandoned_run_frees_its_workers(pool):
    for _ in range(2):  # the second sleeper would take the last core
        assert next(pool.run(time.sleep, [600, 0], patience=math.inf)) == (0, None)


def test_a_cluster_that_has_only_other_versions_is_refused(pool, monkeypatch):
    monkeypatch.setattr(connection, "source_digest", lambda: "another")
    with pytest.raises(ColorstripError, match=r"no node .* has this version"):
        list(pool.run(abs, [1]))
