"""Made-up records for the store tests."""

import numpy as np

from colorstrip.fingerprint.fields import VECTORS
from colorstrip.model.records import Facts, File, Film, SoundFormat


def random_moments(rng, count):
    moments = rng.normal(size=(count, 64))
    return np.rint(127 * moments / np.linalg.norm(moments, axis=1, keepdims=True)).astype(np.int8)


def make_film(seed, moments=5, **changes):
    rng = np.random.default_rng(seed)
    parts = {
        "id": rng.bytes(16).hex(),
        "facts": Facts(
            30.1,
            1920,
            1080,
            sound=["en", ""],
            sound_formats=[SoundFormat("aac", 2, 48000, 0, False, seed + 0.5)],
        ),
        "strip": rng.integers(0, 256, (256, 3), dtype=np.uint8),
        "vectors": {name: rng.random(64, np.float32) for name in VECTORS},
        "track": rng.bytes(300),
        "moments": random_moments(rng, moments) if isinstance(moments, int) else moments,
        "thumbnail": rng.bytes(100),
    }
    return Film(**parts | changes)


def make_file(path, film="aa", host="here", **changes):
    return File(host, path, film, 1000, 1_700_000_000_123_456_789)._replace(**changes)


def assert_same_film(got, wanted):
    assert (got.id, got.facts) == (wanted.id, wanted.facts)
    assert (got.track, got.thumbnail) == (wanted.track, wanted.thumbnail)
    np.testing.assert_array_equal(got.strip, wanted.strip, strict=True)
    np.testing.assert_array_equal(got.moments, wanted.moments, strict=True)
    assert list(got.vectors) == list(VECTORS)
    for name in VECTORS:
        np.testing.assert_allclose(got.vectors[name], wanted.vectors[name], atol=1e-5, strict=True)
