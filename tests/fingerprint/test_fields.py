import numpy as np
import pytest

from colorstrip.fingerprint.fields import FIELDS, choose_fields, make_fields
from colorstrip.model.errors import UsageError


def fields_of(colour):
    fields = make_fields(np.full((256, 3), colour, np.uint8))
    return {name: float(values[0]) for name, values in fields.items()}


@pytest.mark.parametrize(
    ("colour", "oklab"),
    [
        ((255, 255, 255), (1.0, 0.0, 0.0)),
        ((255, 0, 0), (0.62796, 0.22486, 0.12585)),
        ((0, 255, 0), (0.86644, -0.23389, 0.1795)),
        ((0, 0, 255), (0.45201, -0.03246, -0.31153)),
    ],
)
def test_oklab_of_the_primaries(colour, oklab):
    fields = fields_of(colour)
    found = fields["ol"], fields["oa"] * 0.52 - 0.24, fields["ob"] * 0.52 - 0.32
    assert found == pytest.approx(oklab, abs=5e-4)


@pytest.mark.filterwarnings("ignore:.*related API features are not available")
@pytest.mark.parametrize(
    ("lab", "reference", "distance"),
    [  # Sharma, Wu and Dalal (2005), table 1: pairs that lie within sRGB
        ((50, 2.5, 0), (73, 25, -18), 27.1492),
        ((50, 2.5, 0), (61, -5, 29), 22.8977),
        ((50, 2.5, 0), (56, -27, -3), 31.9030),
        ((50, 2.5, 0), (58, 24, 15), 19.4535),
        ((60.2574, -34.0099, 36.2677), (60.4626, -34.1751, 39.4387), 1.2644),
        ((22.7233, 20.0904, -46.6940), (23.0331, 14.9730, -42.5619), 2.0373),
    ],
)
def test_distances_are_ciede2000(monkeypatch, lab, reference, distance):
    import colour

    rgb, reference_rgb = colour.XYZ_to_sRGB(colour.Lab_to_XYZ([lab, reference]))
    monkeypatch.setattr("colorstrip.fingerprint.fields.REFERENCE_COLOURS", [reference_rgb] * 3)
    fields = make_fields(np.full((256, 3), rgb * 255))
    assert fields["ref0"] * 100 == pytest.approx(distance, abs=0.01)


@pytest.mark.parametrize(
    ("colour", "name"), [((255, 0, 255), "ref0"), ((0, 255, 255), "ref1"), ((255, 255, 0), "ref2")]
)
def test_the_references_are_magenta_cyan_and_yellow(colour, name):
    distances = {key: value for key, value in fields_of(colour).items() if key.startswith("ref")}
    assert distances.pop(name) == pytest.approx(0, abs=1e-6)
    assert min(distances.values()) > 0.3


def test_a_bin_is_the_mean_of_four_columns():
    strip = np.zeros((256, 3), np.uint8)
    strip[4:8, 0] = (0, 102, 102, 204)
    assert make_fields(strip)["r"][:3] == pytest.approx([0, 0.4, 0])


def test_every_colour_stays_in_range():
    strip = np.random.default_rng(1).choice([0, 1, 128, 255], (64, 3)).repeat(4, axis=0)
    values = np.array([make_fields(strip.astype(np.uint8))[name] for name in FIELDS])
    assert values.shape == (9, 64)
    assert values.min() >= 0
    assert values.max() <= 1
    assert 0 < values[4:6].min() < values[4:6].max() < 1  # a and b are never clipped


def test_measures_expand_to_fields():
    assert choose_fields(["perception", "r"]) == ("r", "ol", "oa", "ob")
    with pytest.raises(UsageError, match="hue"):
        choose_fields(["hue"])
