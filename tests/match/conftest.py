import pytest

from colorstrip import Library
from colorstrip.media.writer import write_video


@pytest.fixture
def library(tmp_path):
    with Library(tmp_path / "store.db", jobs=1) as opened:
        yield opened


@pytest.fixture
def report_on(tmp_path, library):
    """Encodes each keyword's frames, or (frames, crf), as NAME.mp4 and reports on the folder."""

    def report(families=False, **films):
        for name, film in films.items():
            frames, crf = film if isinstance(film, tuple) else (film, 23)
            write_video(tmp_path / f"{name}.mp4", frames, crf=str(crf), threads="1")
        found = library.report(tmp_path, families=families)
        assert not found.errors
        return found

    return report
