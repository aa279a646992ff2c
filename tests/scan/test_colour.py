"""The picture is the one that a player would show."""

import io
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from colorstrip.fingerprint.packing import unpack_track
from colorstrip.media.picture import Shrinker
from colorstrip.scan.decode import fingerprint_video
from tests.scan.media import as_frame, encode, frames, remux

ORANGE = (230, 120, 30)
BT709_TO_BT2020 = np.array(
    [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
)


def film_of(path, exact=False):
    return fingerprint_video(str(path), "a", exact)


def luma_of(path):
    return unpack_track(film_of(path).track).luma


def tagged(**tags):
    def prepare(stream):
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)

    return prepare


def strip_error(a, b):
    return np.abs(a.strip.astype(int) - b.strip).mean()


@pytest.mark.parametrize(
    ("size", "matrix", "tag", "pixel_format"),
    [
        ((96, 64), "ITU601", 2, "yuv420p"),
        ((96, 64), "ITU709", 1, "yuv420p"),
        ((96, 64), "ITU709", 1, "yuv420p10le"),
        ((96, 64), "ITU601", 5, "yuvj420p"),
        ((1280, 720), "ITU709", 2, "yuv420p"),
        ((720, 1280), "ITU709", 2, "yuv420p"),
        ((1280, 720), "ITU601", 6, "yuv420p"),
    ],
)
@pytest.mark.parametrize("colour", [ORANGE, (255, 255, 255)])
def test_matrix_range_and_depth(tmp_path, size, matrix, tag, pixel_format, colour):
    picture = np.full((1, size[1], size[0], 3), colour, np.uint8)
    path = encode(
        tmp_path / "a.mp4",
        picture,
        matrix=matrix,
        pixel_format=pixel_format,
        prepare=tagged(colorspace=tag),
    )
    assert np.abs(film_of(path).strip - np.array(colour)).max() <= 3


@pytest.mark.parametrize("tag", range(18))
def test_no_matrix_tag_is_fatal(tag):
    frame = as_frame(np.full((64, 64, 3), 128, np.uint8), "yuv420p", "ITU601")
    frame.colorspace = tag
    assert np.abs(Shrinker(8, 8)(frame) - 128.0).max() <= 2


def pq(light):
    power = (light * 203 / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    shown = light * 203 / 1000
    scene = shown * np.maximum(shown @ (0.2627, 0.678, 0.0593), 1e-9)[..., None] ** (-0.2 / 1.2)
    upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


@pytest.mark.parametrize(("curve", "tag"), [(pq, 16), (hlg, 18)])
def test_hdr_comes_out_as_its_sdr_version(tmp_path, curve, tag):
    pictures = frames(1)[::5]
    signal = np.rint(curve((pictures / 255) ** 2.4 @ BT709_TO_BT2020.T) * 65535).astype("<u2")
    deep = [
        av.VideoFrame.from_ndarray(picture, "rgb48le").reformat(
            format="yuv420p10le", dst_colorspace="BT2020"
        )
        for picture in signal
    ]
    tags = tagged(color_trc=tag, color_primaries=9, colorspace=9)
    hdr = film_of(
        encode(tmp_path / "hdr.mkv", deep, rate=5, pixel_format="yuv420p10le", prepare=tags)
    )
    sdr = film_of(encode(tmp_path / "sdr.mkv", pictures, rate=5))
    assert (hdr.facts.hdr, sdr.facts.hdr) == (True, False)
    assert strip_error(hdr, sdr) < 3


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_reflection_tags_are_applied(tmp_path, turns, mirrored):
    pictures = frames(1)[:6]
    shown = np.rot90(pictures, turns, axes=(1, 2))[:, :, :: -1 if mirrored else 1]
    with_tag = remux(
        encode(tmp_path / "plain.mp4", pictures),
        tmp_path / "tagged.mp4",
        prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored),
    )
    facts = film_of(with_tag).facts
    assert (facts.height, facts.width) == shown.shape[1:3]
    assert np.abs(luma_of(with_tag) - luma_of(encode(tmp_path / "baked.mp4", shown))).mean() < 4


def test_an_interlaced_anamorphic_disc_gives_the_picture_of_its_rip(tmp_path):
    pictures = frames(1, 2, (256, 144))
    squeezed = [as_frame(picture, "yuv420p", "ITU601").reformat(180, 144) for picture in pictures]
    disc = encode(
        tmp_path / "disc.vob",
        squeezed,
        "mpeg2video",
        options={"flags": "+ildct+ilme", "b": "2M"},
        prepare=tagged(sample_aspect_ratio=Fraction(64, 45)),
    )
    with av.open(str(disc)) as container:
        assert next(container.decode()).interlaced_frame
    rip = encode(tmp_path / "rip.mp4", pictures)
    assert (film_of(disc).facts.width, film_of(disc).facts.height) == (256, 144)
    assert np.abs(luma_of(disc)[0] - luma_of(rip)[0]).mean() < 3


def test_bars_are_left_out_of_the_strip(tmp_path):
    padded = np.pad(frames(1), ((0, 0), (0, 0), (80, 80), (0, 0)))
    plain, barred = (film_of(encode(tmp_path / "a.mp4", each)) for each in (frames(1), padded))
    assert strip_error(plain, barred) < 3


def test_the_fast_strip_is_close_to_the_exact_one(tmp_path):
    path = encode(tmp_path / "a.mp4", frames(2, 12))
    assert strip_error(film_of(path), film_of(path, exact=True)) < 2


def test_the_thumbnail_is_small_and_skips_a_black_opening(tmp_path):
    film = film_of(encode(tmp_path / "a.mp4", np.concatenate([frames(1)[:60] * 0, frames(1)])))
    picture = Image.open(io.BytesIO(film.thumbnail))
    assert (picture.format, picture.size) == ("JPEG", (160, 90))
    assert len(film.thumbnail) <= 2400
    assert np.mean(picture) > 50


def test_the_film_is_chosen_over_a_larger_picture_before_it(tmp_path):
    with av.open(str(path := tmp_path / "a.mkv"), "w") as out:
        cover = out.add_stream("mjpeg", 25, width=320, height=320, pix_fmt="yuvj420p")
        main = out.add_stream("mpeg4", 25, width=160, height=90)
        out.mux(cover.encode(as_frame(np.zeros((320, 320, 3), np.uint8), "yuvj420p", None)))
        for picture in frames(1)[:25]:
            out.mux(main.encode(as_frame(picture, "yuv420p", None)))
    assert film_of(path).facts.width == 160
