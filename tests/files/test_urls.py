"""One stored spelling for each URL, and no credentials in it."""

import random

import pytest

from colorstrip import UsageError
from colorstrip.files.paths import is_under, levels, stored_path
from colorstrip.files.urls import credentials_of, redact
from colorstrip.runtime.credentials import credentials


@pytest.fixture(autouse=True)
def _forget_credentials():
    yield
    credentials.clear()


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("S3://films/a b/", "s3://films/a b"),
        ("s3a://films/what?.mp4", "s3://films/what?.mp4"),
        ("s3://films/a::http://elsewhere/b.mp4", "s3://films/a::http://elsewhere/b.mp4"),
        ("s3://KEY:12/se@cret@films/me@home.mp4", "s3://films/me@home.mp4"),
        ("simplecache::gs://films/a.mp4", "gs://films/a.mp4"),
        ("tar://clips/a.mp4::s3://films/0.tar", "s3://films/0.tar/clips/a.mp4"),
        ("abfs://films@account.invalid/a.mp4?sv=1&sig=x", "abfs://films@account.invalid/a.mp4"),
        ("sftp://me@nas:22/a@b.mp4", "sftp://me@nas:22/a@b.mp4"),
        ("https://token@nas/a b.mp4?X-Amz-Signature=1", "https://nas/a%20b.mp4"),
        ("https://nas/a%281%29%2Bb.mp4", "https://nas/a(1)%2Bb.mp4"),
        ("http://[::1]:80/a%20b@c.mp4#t=10", "http://[::1]:80/a%20b@c.mp4"),
    ],
)
def test_a_url_has_one_spelling(typed, stored):
    assert stored_path(typed) == stored_path(stored) == stored


def test_a_url_of_this_disk_is_its_path(tmp_path):
    assert stored_path((tmp_path / "a b.mp4").as_uri()) == stored_path(tmp_path / "a b.mp4")


def test_a_query_that_may_choose_the_file_is_told_apart_but_not_stored():
    first, second = (stored_path(f"https://nas/get?id={name}") for name in ("alpha", "beta"))
    assert first != second and "alpha" not in first and stored_path(first) == first
    assert credentials_of(second) == ("", "id=beta")


@pytest.mark.parametrize("typed", ["zip://a.mp4::s3://me:secret@films/a.zip", "s3://", "x::s3://b"])
def test_what_cannot_be_read_is_refused_without_quoting_it(typed):
    with pytest.raises(UsageError) as raised:
        stored_path(typed)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("seed", range(4))
def test_no_password_survives(seed):
    rng = random.Random(seed)
    for _ in range(200):
        odd = "".join(rng.choices("/:?#%+=&x1", k=rng.randrange(5))) + rng.choice(["", "@"])
        password, scheme = f"QQ{odd}ZZ", rng.choice(["s3", "ftp", "https"])
        typed = f"{scheme}://me:{password}@nas/films/a@b.mp4"
        assert stored_path(typed) == f"{scheme}://nas/films/a@b.mp4"
        assert credentials_of(f"{scheme}://nas/other")[0] == f"me:{password}"
        assert redact(f"cannot use {typed}.") == f"cannot use {scheme}://***@nas/films/a@b.mp4."


def test_redacting_takes_queries_and_leaves_other_text():
    assert redact("(https://nas/a.mp4?sig=1&b=2) x") == "(https://nas/a.mp4?***) x"
    plain = "s3://films/a.mp4: is it me@home? http://nas:80/b@c.mp4 or http://nas:80, me@home"
    assert redact(plain) == plain


def test_urls_nest_like_folders():
    assert levels("s3://films/a/b.mp4") == ["s3://films/a/b.mp4", "s3://films/a", "s3://films"]
    assert is_under("s3://films/a/b", "s3://films") and not is_under("s3://films2/a", "s3://films")
