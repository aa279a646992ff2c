"""The same picture with other sound, subtitles or ending is a version, and stays."""

import numpy as np
import pytest

from tests.cleanup.media import SOUND_RATE, film, in_library, tune, voice, write

ADVERT = voice(1) + tune(1)
LINES = ["Half price", "until Sunday", "in all our shops"]


def picture():
    return film(1, (96, 54))


def with_another_word():
    speech = voice(1).copy()
    word = slice(3 * SOUND_RATE, round(3.4 * SOUND_RATE))
    speech[word] = voice(2)[word]
    return speech + tune(1)


def noise(seed):
    return np.random.default_rng(seed).normal(0, 0.1, len(ADVERT))


def tone(hertz):
    return 0.3 * np.sin(2 * np.pi * hertz * np.arange(len(ADVERT)) / SOUND_RATE)


def differences(library, videos, kept, copied, frames=None, also=()):
    keep = write(videos / "keep.mkv", picture(), 16, **kept)
    write(videos / "copy.mkv", picture() if frames is None else frames, 26, **copied)
    library.scan(videos)
    library.mark_keep(keep)
    [group] = library.report(videos).groups
    kinds = sorted({difference.kind for difference in group.copies[0].differences})
    assert (group.reclaimable_bytes == 0) == bool(kinds or also)
    library.resolve(videos, apply=True, also=also)
    assert ("copy.mkv" in in_library(videos)) == bool(kinds)
    return kinds


@pytest.mark.parametrize(
    ("kept", "copied"),
    [
        pytest.param([ADVERT], [voice(2) + tune(1)], id="another language over the same music"),
        pytest.param([ADVERT], [with_another_word()], id="one other word"),
        pytest.param([ADVERT], [tune(1)], id="music only"),
        pytest.param([ADVERT], [ADVERT, voice(3)], id="a commentary"),
        pytest.param([ADVERT], [np.stack([2 * voice(1), 2 * tune(1)])], id="stereo against mono"),
        pytest.param([], [ADVERT], id="the keep is mute"),
        pytest.param([0 * ADVERT], [ADVERT], id="the keep is silent"),
        pytest.param([0 * ADVERT], [np.stack([ADVERT, -ADVERT])], id="opposed channels"),
        pytest.param(
            [np.stack([ADVERT, ADVERT])], [np.stack([ADVERT, -ADVERT])], id="one channel inverted"
        ),
        pytest.param([ADVERT], [ADVERT + tone(6000) / 3], id="a sound above the voice"),
        pytest.param([ADVERT], [np.hstack([ADVERT, voice(4, 2)])], id="sound after the picture"),
        pytest.param(
            [ADVERT], [ADVERT * (np.abs(np.arange(len(ADVERT)) - 50_000) > 4000)], id="a word muted"
        ),
        pytest.param([noise(1)], [noise(2)], id="other rain"),
        pytest.param([tone(440)], [tone(660)], id="another tone"),
    ],
)
def test_other_sound_makes_a_version(library, videos, kept, copied):
    assert differences(library, videos, {"sounds": kept}, {"sounds": copied}) == ["sound"]


@pytest.mark.parametrize(
    ("kept", "copied"),
    [
        pytest.param([ADVERT], [0.3 * ADVERT], id="quieter"),
        pytest.param([ADVERT], [np.pad(ADVERT, (2100, 0))[:-2100]], id="a little late"),
        pytest.param([ADVERT], [np.stack([ADVERT, ADVERT])], id="mono in two channels"),
        pytest.param([voice(3), ADVERT], [ADVERT], id="one of two tracks"),
        pytest.param([], [0 * ADVERT], id="a silent track"),
        pytest.param([noise(1)], [noise(1)], id="the same rain"),
    ],
)
def test_the_same_sound_in_another_codec_does_not(library, videos, kept, copied):
    copy = {"sounds": copied, "sound_codec": "libopus"}
    assert differences(library, videos, {"sounds": kept}, copy) == []


def test_sound_is_compared_in_step_with_a_trimmed_picture(library, videos):
    copy = {"sounds": [ADVERT[round(0.8 * SOUND_RATE) :]]}
    assert differences(library, videos, {"sounds": [ADVERT]}, copy, picture()[20:], "cut") == []


@pytest.mark.parametrize(
    ("kept", "copied", "expected"),
    [
        ([], [LINES], ["subtitles"]),
        ([LINES], [["Moitié prix", "jusqu'à dimanche"]], ["subtitles"]),
        ([LINES[:1]], [LINES], ["subtitles"]),
        ([LINES], [[f"<i>{line}</i>" for line in LINES[:2]]], ["subtitles"]),
        ([[f"<i>{line}</i>" for line in LINES]], [LINES[:2]], []),
    ],
)
def test_untagged_subtitles_are_compared_by_text_and_styling(
    library, videos, kept, copied, expected
):
    assert differences(library, videos, {"subtitles": kept}, {"subtitles": copied}) == expected


def test_another_end_card_makes_a_version(library, videos):
    ending = np.vstack([picture()[:-25], film(7, (96, 54))[:25]])
    assert differences(library, videos, {}, {}, ending) == ["footage"]
    library.resolve(videos, apply=True, versions=True)
    assert in_library(videos) == ["keep.mkv"]


def test_sound_that_could_not_be_compared_is_not_taken_for_the_same(library, videos):
    keep = write(videos / "keep.mkv", picture(), 16, sounds=[ADVERT])
    write(videos / "copy.mkv", picture(), 26, sounds=[voice(2)])
    library.scan(videos)
    away = keep.rename(videos.parent / "away")
    [group] = library.match().groups
    assert (group.proved_bytes, group.copies[0].proof) == (0, "unchecked")
    assert library.resolve(versions=True).moves == []
    away.rename(keep)
    assert [d.kind for d in library.match().groups[0].copies[0].differences] == ["sound"]


def test_a_difference_in_the_sound_has_its_time(library, videos):
    differences(library, videos, {"sounds": [ADVERT]}, {"sounds": [with_another_word()]})
    [difference] = library.match().groups[0].copies[0].differences
    assert difference.at == pytest.approx((3.0, 3.4), abs=0.25)


def test_of_two_files_of_one_dub_one_goes(library, videos):
    write(videos / "master.mkv", picture(), 14, sounds=[ADVERT])
    dub = write(videos / "dub.mkv", picture(), 20, sounds=[voice(2) + tune(1)])
    (videos / "dub backup.mkv").write_bytes(dub.read_bytes())
    write(videos / "dub small.mkv", picture(), 29, sounds=[voice(2) + tune(1)])
    plan = library.resolve(videos, apply=True)
    assert {move.keep.file.path for move in plan.moves} == {str(dub)}
    assert in_library(videos) == ["dub.mkv", "master.mkv"]
    assert len(library.purge(0).done) == 2


def test_lossless_sound_stays_beside_the_same_sound_compressed(library, videos):
    write(videos / "sharp.mkv", picture(), 14, sounds=[ADVERT])
    write(videos / "lossless.mkv", picture(), 26, sounds=[ADVERT], sound_codec="flac")
    [stay] = library.resolve(videos, versions=True).stays
    assert stay.reason == "it has better sound than the keeper"


@pytest.mark.parametrize(("song", "grouped"), [(1, True), (2, False)])
def test_sound_settles_still_pictures(library, videos, song, grouped):
    cover = film(1)[:1].repeat(150, axis=0)
    write(videos / "a.mp4", cover, 12, sounds=[ADVERT])
    write(videos / "b.mp4", cover, 18, sounds=[voice(song) + tune(song)])
    assert bool(library.report(videos).groups) == grouped
