"""How many cores this process may really use, and using only one."""

import math
import os
import sys
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any

# BLAS in its three makes, OpenMP (Faiss and Arrow) and OpenCV read these as they are loaded.
THREAD_VARIABLES = (
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)


def cap_threads(threads: int) -> None:
    """For a process of our own, before it loads NumPy."""
    threads = min(threads, usable_cores())
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))
    if sys.platform != "linux":  # elsewhere OpenCV uses the system's threads, and reads no variable
        import cv2

        cv2.setNumThreads(threads)


def usable_cores(root: Path = Path("/")) -> int:
    """The least of the machine's cores, our affinity and any container's CPU quota."""
    return min([os.process_cpu_count() or 1, *(math.ceil(quota) for quota in _quotas(root))])


def one_thread() -> AbstractContextManager[Any]:
    """Our matrices are so small that BLAS threads gain little, and they stall on a busy core."""
    limit: AbstractContextManager[Any] = _thread_pools().limit(limits=1, user_api="blas")
    return limit


def allowed_threads() -> int:
    """As many as BLAS may use here, which is what `--jobs` and a caller's own limits set."""
    pools = _thread_pools().select(user_api="blas").info()
    return min([usable_cores(), *(pool["num_threads"] for pool in pools)])


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _quotas(root: Path) -> list[float]:
    """In cores. Version 2 control groups nest, and each level may set one."""
    base = root / "sys/fs/cgroup"
    limits = [[base / "cpu/cpu.cfs_quota_us", base / "cpu/cpu.cfs_period_us"], [base / "cpu.max"]]
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            if line.startswith("0::/"):
                group = Path(line.removeprefix("0::/"))
                limits += [[base / level / "cpu.max"] for level in (group, *group.parents)]
    quotas = []
    for files in limits:
        with suppress(OSError, ValueError):  # no such file, or "max"
            quota, period = " ".join(file.read_text() for file in files).split()
            quotas.append(int(quota) / int(period))
    return [quota for quota in quotas if quota > 0]
