#!/usr/bin/env python3
"""Install what colorstrip needs, then report on folders of videos.

python3 scripts/run.py ~/Videos [OPTION...]    the options are those of `colorstrip report`
python3 scripts/run.py                         reports on a small demo library
"""

import shlex
import shutil
import sys

from environment import PYTHON, ROOT, install, python

DEMO = ROOT / ".demo"


def colorstrip(*arguments):
    return python("-P", "-m", "colorstrip", *arguments)


def report_on_demo():
    """The demo has a store of its own, so the user's is left alone."""
    videos, store = DEMO / "videos", DEMO / "store.db"
    if not videos.exists():
        print("No folder was named, so this makes a few demo videos.", file=sys.stderr)
        draft = DEMO / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        if status := colorstrip("demo", draft):
            return status
        draft.rename(videos)
    if status := colorstrip("report", videos, "--store", store):
        return status
    review = shlex.join([str(PYTHON.with_name("colorstrip")), "review", "--store", str(store)])
    print(f"\nTo see them side by side: {review}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    install()
    sys.exit(colorstrip("report", *sys.argv[1:]) if sys.argv[1:] else report_on_demo())
