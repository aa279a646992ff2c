import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from colorstrip import UnreadableError
from colorstrip.media.demo.scenes import footage
from colorstrip.media.images import read_picture
from colorstrip.search.results import METHODS
from tests.search.pictures import names, saved, stock

PLAIN = Image.fromarray(footage(1, 0.04)[0])
GREY = PLAIN.convert("L").convert("RGB")


def png(width, height, depth, rows):
    """Pillow writes neither 16-bit colour nor a header that lies."""
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", width, height, depth, 2, 0, 0, 0),
        b"IDAT" + zlib.compress(b"".join(b"\0" + row.tobytes() for row in rows)),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )


def turned(form, **options):
    tags = Image.Exif()
    tags[0x0112] = 6
    return saved(PLAIN.transpose(Image.Transpose.ROTATE_90), form, exif=tags, **options)


def with_alpha(alpha):
    image = PLAIN.copy()
    image.putalpha(alpha)
    return image


DEEP_GREY = Image.fromarray(np.asarray(GREY)[..., 0].astype(np.uint16) * 257)
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
VARIANTS = {
    "exif in png": (turned("PNG"), PLAIN),
    "exif in tiff": (turned("TIFF"), PLAIN),
    "exif in jpeg": (turned("JPEG", quality=100, subsampling=0), PLAIN),
    "opaque alpha": (saved(with_alpha(255)), PLAIN),
    "see-through": (saved(with_alpha(200)), PLAIN),
    "clear margin": (saved(ImageOps.expand(with_alpha(255), 20, (255, 0, 0, 0))), PLAIN),
    "16-bit colour": (png(*PLAIN.size, 16, (np.asarray(PLAIN, "u2") * 257).astype(">u2")), PLAIN),
    "16-bit grey png": (saved(DEEP_GREY), GREY),
    "16-bit grey tiff": (saved(DEEP_GREY, "TIFF"), GREY),
    "grey": (saved(GREY.convert("L")), GREY),
    "grey and alpha": (saved(GREY.convert("LA")), GREY),
    "indexed": (saved(GREY.convert("L").convert("P"), "GIF"), GREY),
    "cmyk tiff": (saved(PLAIN.convert("CMYK"), "TIFF"), PLAIN),
    "cmyk jpeg": (saved(PLAIN.convert("CMYK"), "JPEG", quality=100), PLAIN),
    "profile": (saved(with_alpha(255), icc_profile=SRGB), PLAIN),
    "broken profile": (saved(PLAIN, icc_profile=b"not a profile"), PLAIN),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_picture_reads_as_its_plain_version(variant):
    content, plain = VARIANTS[variant]
    picture = read_picture(content)
    assert picture.size == plain.size
    np.testing.assert_allclose(picture.on_white(*plain.size), np.asarray(plain, float), atol=4)


def test_every_method_answers_as_for_the_plain_version(library):
    others = {f"other{seed}": Image.fromarray(footage(seed, 0.04)[0]) for seed in (2, 3)}
    stock(library, others | {"colour": PLAIN, "grey": GREY})
    for method in METHODS:
        for variant in ("exif in jpeg", "clear margin", "16-bit grey png", "grey", "cmyk jpeg"):
            content, plain = VARIANTS[variant]
            [got], [wanted] = (
                library.search(c, by=method, limit=1) for c in (content, saved(plain))
            )
            assert names([got]) == names([wanted]), (method, variant)
            assert got.score == pytest.approx(wanted.score, abs=0.02), (method, variant)


def test_a_colour_profile_is_applied():
    """This profile swaps the red and blue primaries."""
    swapped = SRGB.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    picture = read_picture(saved(Image.new("RGB", (4, 4), (200, 90, 20)), icc_profile=swapped))
    np.testing.assert_allclose(picture.on_white(1, 1)[0, 0], (20.0, 90, 200), atol=2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a picture"),
        (b"path,id\n", "not a picture"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "not a picture"),
        (saved(PLAIN)[:900], "damaged"),
        (png(14_000, 12_600, 8, []), "limit of 175 megapixels"),
        (png(90_000, 90_000, 8, []), "limit of 175 megapixels"),
        (saved(with_alpha(0)), "wholly transparent"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_file_and_the_cause(library, tmp_path, content, cause):
    (tmp_path / "x.png").write_bytes(content)
    for ask in (library.search, library.palette):
        with pytest.raises(UnreadableError, match=f"x.png: .*{cause}"):
            ask(tmp_path / "x.png")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no FIFOs")
def test_a_fifo_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "x.png")
    with pytest.raises(UnreadableError, match="not a regular file"):
        read_picture(tmp_path / "x.png")


def test_damaged_bytes_give_a_picture_or_a_refusal():
    rng, outcomes = np.random.default_rng(0), set()
    for form in ("JPEG", "PNG", "TIFF", "GIF", "WEBP", "BMP"):
        whole = np.frombuffer(turned(form), np.uint8)
        for _ in range(25):
            content = whole.copy()
            content[rng.integers(160, size=2)] = rng.integers(256, size=2)
            try:
                outcomes.add(read_picture(content.tobytes()).image.mode)
            except UnreadableError:
                outcomes.add("refused")
    assert outcomes == {"RGBA", "refused"}


def test_a_dark_border_around_nothing_can_be_searched_for(library):
    stock(library, {"film": PLAIN})
    border = ImageOps.expand(Image.new("RGBA", (72, 72)), 12, "black")
    assert names(library.search(saved(border), by="mean")) == ["film"]


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (4000, 1), (1, 4000)])
def test_any_size_can_be_searched_for(library, size):
    stock(library, {"film": PLAIN})
    query = saved(PLAIN.resize(size))
    assert len(library.search(query)) <= 1
    assert names(library.search(query, by="mean")) == ["film"]
