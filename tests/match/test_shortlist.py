"""A large library has look-alikes of everything. They must not crowd out a real lead."""

from dataclasses import replace

import numpy as np

from colorstrip.fingerprint.moments import INDEXED_CROPS, is_rhythm, picture_queries, to_stored
from colorstrip.graph.shortlist import shortlist
from colorstrip.media.demo.scenes import footage
from tests.match.edits import fingerprint, put


def near(film, name, rows, cosine):
    """A film with only these of `film`'s moments, each turned away to the given cosine."""
    rng = np.random.default_rng(list(name.encode()))
    moments = film.moments[rows] / np.linalg.norm(film.moments[rows], axis=1, keepdims=True)
    away = rng.standard_normal(moments.shape)
    away[:, 0] = 0
    away -= moments * np.vecdot(away, moments)[:, None]
    away /= np.linalg.norm(away, axis=1, keepdims=True)
    turned = to_stored(cosine * moments + np.sqrt(1 - cosine**2) * away)
    turned[:, 0] = film.moments[rows, 0]
    return replace(film, id=name, moments=turned)


def candidates(library, film, others):
    put(library.store, {other.id: other for other in others})
    return shortlist(library.store, [film], [{}])[0].keys()


def test_a_weak_hit_on_many_pictures_beats_closer_hits_on_one(library):
    film = fingerprint(footage(1, 12))
    pictures = np.flatnonzero(~is_rhythm(film.moments))
    alike = [near(film, f"alike{row}", [row], 0.95) for row in pictures[:20]]
    found = candidates(library, film, [near(film, "copy", pictures, 0.9), *alike])
    assert "copy" in found and len(found) <= 3


def test_a_rhythm_must_stand_out_from_those_that_agree_by_chance(library):
    film = fingerprint(footage(1, 12))
    rhythm = is_rhythm(film.moments)
    chance = [near(film, f"chance{number}", rhythm, 0.68) for number in range(10)]
    longer = [replace(each, facts=replace(film.facts, duration=13)) for each in chance]
    assert candidates(library, film, [near(film, "copy", rhythm, 0.82), *longer]) == {"copy"}


def test_a_poor_rhythm_is_tried_if_the_film_has_the_very_same_length(library):
    film = fingerprint(footage(1, 12))
    as_long, other = (
        near(film, name, is_rhythm(film.moments), 0.5) for name in ("as long", "other")
    )
    other = replace(other, facts=replace(film.facts, duration=13))
    assert candidates(library, film, [as_long, other]) == {"as long"}


def test_the_crops_of_one_picture_vote_once(library):
    film = fingerprint(footage(1, 12))
    _, numbers = picture_queries(film.moments)
    last = np.flatnonzero(numbers == numbers.max())
    assert len(last) == len(INDEXED_CROPS)
    others = [near(film, "one picture", last, 0.89), near(film, "two pictures", [0, 5], 0.89)]
    assert candidates(library, film, others) == {"two pictures"}


def test_no_look_alike_is_tried_if_none_leads_the_pack(library):
    film = fingerprint(footage(1, 12))
    assert not candidates(library, film, [near(film, f"{n}", [n], 0.94) for n in range(10)])


def test_one_of_a_crowd_of_edited_copies_is_tried(library):
    film = fingerprint(footage(1, 12))
    crowd = [near(film, f"copy{number}", np.arange(8), 0.88) for number in range(10)]
    assert len(candidates(library, film, crowd)) == 1


def test_the_likest_colour_story_is_tried_if_it_is_nearly_the_same(library):
    film = fingerprint(footage(1, 12))
    neighbours = [{film.id: 1.0, "next": 0.985, "likest": 0.99}, {film.id: 1.0, "alike": 0.96}]
    assert list(map(list, shortlist(library.store, [film] * 2, neighbours))) == [["likest"], []]
