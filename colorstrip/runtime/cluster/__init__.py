"""The pool's jobs on a Ray cluster. Importing this package needs the extra `cluster`."""

import os

from colorstrip.model.errors import ColorstripError

# Under `uv run`, Ray would upload the current directory, which is the root when we join.
os.environ["RAY_ENABLE_UV_RUN_RUNTIME_ENV"] = "0"

try:
    import ray  # noqa: F401
except ImportError as error:
    raise ColorstripError(
        "a cluster needs the extra 'cluster'; "
        'in colorstrip\'s folder, run: pip install ".[cluster]"'
    ) from error
