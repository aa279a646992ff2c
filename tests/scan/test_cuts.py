import numpy as np
import pytest

from colorstrip.media import plan, sampler
from colorstrip.scan.decode import fingerprint_video
from tests.scan.media import RATE, encode, remux

ON_SCHEDULE = {"x264-params": "keyint=50:scenecut=0"}
AT_CUTS = {"x264-params": "keyint=50:min-keyint=5"}


def shots(lengths):
    """Textured stills, dark and light by turns."""
    rng = np.random.default_rng(1)
    for number, length in enumerate(lengths):
        texture = rng.integers(0, 80, (18, 32, 3)).repeat(4, axis=0).repeat(4, axis=1)
        yield from [(texture + (160 if number % 2 else 30)).astype(np.uint8)] * length


@pytest.fixture(autouse=True)
def key_frames_only(monkeypatch):
    monkeypatch.setattr(sampler, "choose_plan", lambda *_: plan.Plan("key", 0.2))


def strip_error(path):
    fast, exact = (fingerprint_video(str(path), "a", exact) for exact in (False, True))
    assert (fast.facts.plan, exact.facts.plan) == ("key", "every")
    return np.abs(fast.strip.astype(int) - exact.strip).mean()


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp4", ON_SCHEDULE), ("a.mp4", AT_CUTS), ("a.mkv", AT_CUTS)]
)
def test_cuts_between_key_frames_are_placed_from_the_index(tmp_path, name, options):
    # With each cut put half way between its key frames, the strip is off by over 10 levels.
    assert strip_error(encode(tmp_path / name, shots([93, 64, 87, 86]), options=options)) < 3


def test_an_index_that_starts_late_places_them_alike(tmp_path):
    film = encode(tmp_path / "a.mp4", shots([93, 64, 87, 86]), options=ON_SCHEDULE)
    assert strip_error(remux(film, tmp_path / "late.mp4", shift=lambda _: 7)) < 3


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_slow_fade_has_no_cuts(tmp_path, name):
    rng = np.random.default_rng(1)
    fade = (
        (rng.integers(0, 30, (72, 128, 3)) + 30 + level * 0.6).astype(np.uint8)
        for level in range(12 * RATE + 1)
    )
    # Half way is off by 7.5 levels, and any cut by more: up to 15.
    assert strip_error(encode(tmp_path / name, fade, options=ON_SCHEDULE)) < 8
