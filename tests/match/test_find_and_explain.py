import json

import numpy as np
import pytest
from PIL import Image

from colorstrip import Library, UsageError, cli
from colorstrip.media.demo.scenes import footage
from colorstrip.media.writer import write_video
from tests.match.edits import flat, join, name_of, one_shot, part


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made, film, ident = tmp_path_factory.mktemp("films"), one_shot(1, 10), footage(50, 3)
    films = {
        "film": film,
        "mirrored": film[:, :, ::-1],
        "turned": np.rot90(film, 1, (1, 2)),
        "clip": part(film, 2, 7),
        "reel": join(footage(2, 6), part(film, 6, 10)),
        "take": one_shot(1, 10, take=1),
        "black": flat(2),
        **{f"episode{seed}": join(ident, footage(seed, 4)) for seed in range(3, 7)},
    }
    for name, frames in films.items():
        write_video(made / f"{name}.mp4", frames)
    with Library(made / "store.db") as library:
        library.scan(made)
    return made


@pytest.fixture
def library(folder):
    with Library(folder / "store.db") as opened:
        yield opened


def test_find_ranks_by_relation_and_pages(library, folder):
    matches = library.find(folder / "film.mp4")
    assert {name_of(match.b) for match in matches[:2]} == {"mirrored", "turned"}
    assert [(name_of(match.b), match.relation) for match in matches[2:5]] == [
        ("clip", "clip"),
        ("reel", "overlap"),
        ("take", "family"),
    ]
    assert matches[2].segments[0].a == pytest.approx((2, 7), abs=0.3)
    assert library.find(folder / "film.mp4", offset=2, limit=2) == matches[2:4]
    least = min(match.confidence for match in matches) + 0.0005
    sure = library.find(folder / "film.mp4", min_confidence=least)
    assert sure == [match for match in matches if match.confidence >= least] != matches


def test_fields_rank_families_and_change_no_verdict(library, folder):
    by_all, by_red = (library.find(folder / "film.mp4", fields=f) for f in (None, ["r"]))
    assert by_all[:4] == by_red[:4]
    by_all, by_red = (library.find(folder / "episode3.mp4", fields=f) for f in (None, ["r"]))
    assert [match.confidence for match in by_all] != [match.confidence for match in by_red]


def test_find_takes_a_film_from_outside_and_stores_nothing(library, tmp_path):
    write_video(tmp_path / "new.mp4", part(footage(2, 6), 1, 5), crf="30")
    before = library.store.film_ids(), library.store.files(), library.store.note_kinds()
    best = library.find(tmp_path / "new.mp4")[0]
    assert (name_of(best.b), best.relation) == ("reel", "clip")
    assert (library.store.film_ids(), library.store.files(), library.store.note_kinds()) == before


def test_find_discounts_an_opening_that_recurs(library, folder):
    assert {match.relation for match in library.find(folder / "episode3.mp4")} <= {"family"}


@pytest.mark.parametrize(
    "wrong", [{"k": 0}, {"k": 5, "num_candidates": 4}, {"limit": 0}, {"fields": ["hue"]}]
)
def test_find_refuses_senseless_options(library, folder, wrong):
    with pytest.raises(UsageError):
        library.find(folder / "film.mp4", **wrong)


@pytest.mark.parametrize(
    ("other", "relation", "words", "edits"),
    [
        ("mirrored", "duplicate", "100% of B", [["mirrored"]]),
        ("turned", "duplicate", "100% of B", [["turned left"]]),
        ("clip", "clip", "50% of A", [[]]),
        ("take", "family", "move differently", []),
        ("episode3", None, "No picture", []),
        ("black", None, "B is black", []),
    ],
)
def test_explain_gives_the_reason(folder, capsys, other, relation, words, edits):
    films = [str(folder / f"{name}.mp4") for name in ("film", other)]
    assert (
        cli.run(["explain", *films, "--store", str(folder / "store.db"), "--format", "json"]) == 0
    )
    explained = json.loads(capsys.readouterr().out)
    assert explained["relation"] == relation
    assert words in explained["reason"]
    assert [segment["edits"] for segment in explained["segments"]] == edits
    assert set(explained["similarity"]) == {"duplicate", "perception", "distance"}


def test_explain_draws_a_band_between_the_matching_ranges(folder, tmp_path, capsys):
    films = [str(folder / f"{name}.mp4") for name in ("film", "clip")]
    options = ["--store", str(folder / "store.db"), "-o", str(tmp_path / "why.png")]
    assert cli.run(["explain", *films, *options]) == 0
    assert "Clip" in capsys.readouterr().out
    under_upper_strip = np.asarray(Image.open(tmp_path / "why.png"))[76]
    band = np.flatnonzero(under_upper_strip.min(axis=1) < 255) / 768
    assert (band.min(), band.max()) == pytest.approx((0.2, 0.7), abs=0.03)
