#!/usr/bin/env python3
"""Install what the tests need, then run them. Any arguments go to pytest."""

import sys

from environment import ROOT, install, python

if __name__ == "__main__":
    install("test")
    sys.exit(
        python(
            "-m",
            "pytest",
            "--numprocesses=auto",
            "--maxprocesses=4",
            "--dist=loadfile",
            *sys.argv[1:],
            cwd=ROOT,
        )
    )
