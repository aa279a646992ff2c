import os
from contextlib import suppress

import pytest


@pytest.fixture(autouse=True, scope="session")
def _keep_away_from_the_users_store(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLORSTRIP_STORE", str(tmp_path_factory.mktemp("default") / "store.db"))
        (settings := tmp_path_factory.mktemp("default") / "config.toml").touch()
        patch.setenv("COLORSTRIP_CONFIG", str(settings))
        yield


@pytest.fixture(autouse=True, scope="session")
def _skip_without_symbolic_links(tmp_path_factory):
    """Windows lets few users make one. Wine reports success and makes none."""
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to(link.parent)

    def skip(_target, name, *_, **__):
        if not os.fspath(name).endswith("current"):  # pytest's own, to its newest folder
            pytest.skip("this system makes no symbolic links")

    with pytest.MonkeyPatch.context() as patch:
        if not link.is_symlink():
            patch.setattr(os, "symlink", skip)
        yield


@pytest.fixture(params=["embedded", "elasticsearch"])
def store_location(request, tmp_path_factory):
    """Where a new, empty store of each kind can be opened."""
    if request.param == "embedded":
        yield str(tmp_path_factory.mktemp("store") / "store.db")
    else:
        from tests.elastic.server import fresh_index_url

        with fresh_index_url() as url:
            yield url
