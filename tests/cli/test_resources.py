"""`--jobs` and `--hardware`."""

import os
import subprocess
import sys
from collections import Counter

from colorstrip.runtime.cores import THREAD_VARIABLES
from colorstrip.scan.decoders import describe_decoders

COUNT_THREADS = """
import sys
from colorstrip.cli import run
run(sys.argv[1:])
import cv2, faiss, threadpoolctl
pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
print({*pools, cv2.getNumThreads(), faiss.omp_get_max_threads()})
"""


def test_jobs_caps_the_threads_of_every_library(tmp_path):
    arguments = ["report", "--fields", "r", "--store", tmp_path / "store.db", "--jobs", "1"]
    generous = os.environ | dict.fromkeys(THREAD_VARIABLES, "8")
    output = subprocess.check_output(
        [sys.executable, "-c", COUNT_THREADS, *arguments], env=generous
    )
    assert output.split()[-1] == b"{1}"


def test_hardware_says_what_it_found(cli, videos, caplog):
    assert cli("scan", videos / "a.mp4", "--hardware")[0] == 0
    [said] = caplog.messages
    assert said.startswith(("found no hardware decoder", "decoders used"))


def test_a_mixture_of_decoders_is_counted():
    said = describe_decoders(Counter({"": 2, "cuda": 1200}))
    assert said == "decoders used: cuda for 1,200, software for 2 of 1,202 files"
