from pathlib import Path

import pytest

from tests.cleanup.conftest import (  # noqa: F401
    _workers_in_this_process,
    encodes,
    library,
    put,
    real_workers,
    videos,
)
from tests.cleanup.media import film, write


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A three-second H.264 MP4 file without audio."""
    return write(tmp_path_factory.mktemp("source") / "source.mp4", film(1, (160, 96), seconds=3))


@pytest.fixture
def list_moves(library, videos):  # noqa: F811
    """Return the relative paths that `resolve` would move, after choosing `primary` if given."""

    def list_moves(primary=None, **options):
        if primary:
            library.scan(videos)
            library.mark_keep(primary)
        moves = library.resolve(videos, **options).moves
        return sorted(Path(move.file.path).relative_to(videos).as_posix() for move in moves)

    return list_moves


@pytest.fixture
def get_stay_reason(library, videos):  # noqa: F811
    def get_stay_reason(path, **options):
        stays = library.resolve(videos, **options).stays
        return next(stay.reason for stay in stays if stay.file.path == str(path))

    return get_stay_reason
