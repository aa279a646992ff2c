import itertools
import math
import os
import time

import pytest

from colorstrip.model.errors import UsageError
from colorstrip.runtime.cores import usable_cores
from colorstrip.runtime.pool import Pool, WorkerLostError


def test_every_item_gets_its_own_result():
    with Pool(2) as pool:
        assert dict(pool.run(math.sqrt, range(100))) == {n: math.sqrt(n) for n in range(100)}
        assert list(pool.run(math.sqrt, [])) == []
        assert dict(pool.run(os.getenv, ["OMP_NUM_THREADS"])) == {"OMP_NUM_THREADS": "1"}


def test_items_are_taken_lazily_and_a_run_may_be_abandoned():
    with Pool(1) as pool:
        assert next(pool.run(abs, itertools.count())) == (0, 0)
        assert list(pool.run(abs, [-1])) == [(-1, 1)]


def test_a_bug_is_raised_in_the_caller():
    with Pool(1) as pool, pytest.raises(ValueError, match="In a worker"):
        list(pool.run(math.sqrt, [-1]))


def test_what_a_worker_prints_does_not_reach_the_results(capfd):
    with Pool(1) as pool:
        assert list(pool.run(print, ["x" * 100_000])) == [("x" * 100_000, None)]
    assert capfd.readouterr().out == ""


def test_lost_workers_are_replaced():
    with Pool(1) as pool:
        [(_, crash)] = pool.run(os._exit, [7])
        slept = dict(pool.run(time.sleep, [600, 0], patience=1))
    assert isinstance(crash, WorkerLostError)
    assert isinstance(slept[600], WorkerLostError)
    assert slept[0] is None


def test_no_jobs_is_a_mistake():
    with pytest.raises(UsageError):
        Pool(0)


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 6),
        ({"cpu.max": "max 100000"}, 6),
        ({"cpu.max": "150000 100000"}, 2),
        ({"slice/cpu.max": "300000 100000", "slice/unit/cpu.max": "max 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 6),
    ],
)
def test_affinity_and_container_limits(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "process_cpu_count", lambda: 6)
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**texts, "proc/self/cgroup": "0::/slice/unit"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(tmp_path) == cores
