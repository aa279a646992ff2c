import os
import shutil

import pytest


def lacking(what):
    """Without it a test skips, but in CI it fails."""
    if os.environ.get("CI"):
        pytest.fail(f"CI must run this test, which needs {what}")
    pytest.skip(f"this test needs {what}")


def require_program(*names):
    """The first of these that is installed."""
    return next(filter(None, map(shutil.which, names)), None) or lacking(names[0])
