"""In each test the decoys are what a method blind to its own measure would choose."""

import numpy as np
import pytest
from PIL import Image, ImageOps

from colorstrip import ColorstripError, UsageError
from colorstrip.search import colours, shapes
from colorstrip.search.results import METHODS
from tests.search.pictures import BLUE, GREEN, RED, bands, figure, names, saved, stock


def test_every_method_answers_on_each_store(each_library):
    wanted = figure(3, RED, BLUE)
    stock(each_library, {"disc": figure(40, GREEN, "white"), "wanted": wanted})
    for method in METHODS:
        assert names(each_library.search(saved(wanted), by=method))[0] == "wanted", method
    assert names(each_library.search(color="white")) == ["disc", "wanted"]


def test_an_empty_store_gives_no_hits(library):
    assert [library.search(saved(figure(3, RED, BLUE)), by=by) for by in METHODS] == [[]] * 5


def test_a_film_without_a_file_is_not_listed(library):
    stock(library, {"gone": figure(3, RED, BLUE), "left": figure(3, RED, GREEN)})
    library.store.drop_files(library.store.files(under="/films/gone"))
    for method in METHODS:
        assert names(library.search(saved(figure(3, RED, BLUE)), by=method)) == ["left"]


def test_histogram_sees_the_spread_of_levels_and_not_their_mean_or_place(library):
    dark, light, middle = (50,) * 3, (210,) * 3, (130,) * 3
    films = {"mean": bands(middle), "place": bands((90,) * 3, (170,) * 3)}
    stock(library, films | {"spread": bands(light, dark)})
    hits = library.search(saved(bands(dark, light)), by="histogram")
    assert names(hits)[0] == "spread"
    assert hits[0].score > 0.98 and all(hit.score < 0.1 for hit in hits[1:])


def test_fewer_bins_forgive_more(library):
    stock(library, {"near": bands((60, 60, 60))})
    query = saved(bands((90, 90, 90)))
    assert library.search(query, by="histogram", bins=2)[0].score > 0.95
    assert library.search(query, by="histogram", bins=64) == []


@pytest.mark.parametrize("method", ["histogram", "colors", "mean"])
def test_a_mask_chooses_the_part_that_counts(library, method):
    picture = bands(RED, BLUE)
    stock(library, {"both": picture, "red": bands(RED), "blue": bands(BLUE)})
    on_glass = Image.new("RGBA", (16, 10))
    on_glass.paste("black", (0, 6, 16, 10))
    masks = [
        None,
        "0,0,160,40",
        (0, 50, 999, 999),
        saved(bands((1,) * 3, (0,) * 3)),
        saved(on_glass),
    ]
    firsts = [names(library.search(saved(picture), by=method, mask=mask))[0] for mask in masks]
    assert firsts == ["both", "red", "blue", "red", "blue"]


def test_colors_sees_which_channels_go_together(library):
    """Both films have the picture's red, green and blue histograms, and so its mean."""
    low, high = 40, 220
    query = bands((high, low, low), (low, high, high))
    other = bands((high, high, low), (low, low, high))
    stock(library, {"other": other, "same": ImageOps.flip(query)})
    assert min(hit.score for hit in library.search(saved(query), by="histogram")) > 0.98
    hits = library.search(saved(query), by="colors")
    assert names(hits)[0] == "same" and hits[0].score > 0.95
    assert all(hit.score < 0.1 for hit in hits[1:])


def test_colors_is_the_manhattan_distance_between_shares_of_100(library):
    stock(library, {"film": bands(RED, BLUE, shares=[0.25, 0.75])})
    [hit] = library.search(saved(bands(RED, BLUE, shares=[0.75, 0.25])), by="colors")
    assert hit.score == pytest.approx(0.5, abs=0.04)
    assert len(np.unique(colours.REPRESENTATIVES, axis=0)) == 100


def test_layout_tells_blue_above_green_from_green_above_blue(library):
    sky = bands(BLUE, GREEN, shares=[0.6, 0.4])
    stock(library, {"upside-down": bands(GREEN, BLUE), "sky": sky})
    query = saved(bands(BLUE, GREEN))
    assert names(library.search(query, by="colors"))[0] == "upside-down"
    assert names(library.search(query, by="colors", layout=True))[0] == "sky"


def test_bars_are_no_part_of_a_pictures_colours(library):
    stock(library, {"half-black": bands((0, 0, 0), RED), "red": bands(RED)})
    letterboxed = saved(ImageOps.expand(bands(RED), (0, 48), "black"))
    assert names(library.search(letterboxed, by="colors"))[0] == "red"


def test_each_metric_has_its_own_nearest_mean(library):
    offsets = {
        "manhattan": (40, 0, 0),
        "euclidean": (26, -22, 0),
        "chebyshev": (22, -22, 22),
        "cosine": (60, 60, 60),
    }
    stock(library, {name: bands(np.add(120, offset)) for name, offset in offsets.items()})
    for metric in offsets:
        assert names(library.search(color="#787878", metric=metric))[0] == metric


def test_the_default_metric_agrees_with_the_eye(library):
    stock(library, {"charcoal": bands((50, 50, 50)), "cream": bands((250, 245, 230))})
    assert names(library.search(color="fff", metric="cosine"))[0] == "charcoal"
    assert names(library.search(color="fff"))[0] == "cream"
    stock(library, {"grey": bands((150, 150, 150)), "mauve": bands((135, 105, 135))})
    assert names(library.search(color="#787878", metric="euclidean"))[0] == "mauve"
    assert names(library.search(color="#787878"))[0] == "grey"


def test_the_shortlist_holds_a_mean_that_no_shot_has(library, monkeypatch):
    monkeypatch.setattr(colours, "MEAN_SHORTLIST", 1)
    near = {f"near{n}": bands((120 + 4 * n, 66, 125)) for n in range(1, 6)}
    stock(library, near | {"red-then-blue": [bands(RED)] * 9 + [bands(BLUE)] * 8})
    assert names(library.search(saved(bands(RED, BLUE)), by="mean", limit=1)) == ["red-then-blue"]


@pytest.mark.parametrize("filled", [True, False])
def test_shape_ignores_colour_place_and_size(library, filled):
    corners = {"triangle": 3, "square": 4, "disc": 40}
    for name, count in corners.items():
        stock(library, {name: [bands(GREEN), figure(count, "yellow", BLUE, (55, 50), 34)]})
    for name, count in corners.items():
        decoy = figure(4 if count == 3 else 3, "black", "white", (100, 44), filled=filled)
        stock(library, {"same-colours": decoy})
        query = figure(count, "black", "white", (100, 44), filled=filled)
        best = library.search(saved(query), by="shape")[0]
        assert (names([best]), best.time) == ([name], 1.0)


def test_shape_context_ranks_the_best_few_again(library, monkeypatch):
    stock(library, {"disc": figure(40, RED, "white"), "square": figure(4, RED, "white")})
    monkeypatch.setattr(shapes, "_chamfer", lambda *_: 0.0)
    assert names(library.search(saved(figure(4, "white", BLUE)), by="shape"))[0] == "square"


def test_chamfer_distance_chooses_the_best_few(library, monkeypatch):
    stock(library, {"disc": figure(40, RED, "white"), "square": figure(4, RED, "white")})
    monkeypatch.setattr(shapes, "_context_cost", lambda *_: 0.0)
    assert names(library.search(saved(figure(4, "white", BLUE)), by="shape"))[0] == "square"


def test_a_flat_picture_has_no_shape(library):
    with pytest.raises(ColorstripError, match="no edges"):
        library.search(saved(bands(RED)), by="shape")


def test_films_are_ordered_round_the_hue_circle_and_then_grey(library):
    looks = {"grey": (90,) * 3, "blue": BLUE, "white": (250,) * 3, "red": RED, "green": GREEN}
    stock(library, {name: bands(colour) for name, colour in looks.items()})
    ordered = library.order_by_color([name.encode().hex() for name in ["unread", *looks]])
    wanted = ["red", "green", "blue", "white", "grey", "unread"]
    assert [bytes.fromhex(film).decode() for film in ordered] == wanted


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"image": None}, "a picture or a colour"),
        ({"color": "red"}, "not both"),
        ({"image": None, "color": "#12345"}, "not a colour"),
        ({"image": None, "color": "red", "by": "shape"}, "mean only"),
        ({"by": "smell"}, "cannot search by"),
        ({"by": "histogram", "bins": 0}, "2 to 256"),
        ({"layout": True}, "--by colors"),
        ({"by": "mean", "metric": "hamming"}, "unknown metric"),
        ({"mask": "500,0,10,10"}, "leaves nothing of the 160 x 96"),
        ({"mask": "1,2,3"}, "neither X,Y,WIDTH,HEIGHT nor a picture"),
        ({"limit": 0}, "from 1 to"),
    ],
)
def test_wrong_usage_names_its_cause(library, options, cause):
    with pytest.raises(UsageError, match=cause):
        library.search(**{"image": saved(bands(RED))} | options)
