"""Reads a picture, however it was saved, as upright 8-bit sRGB with transparency."""

import io
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageChops, ImageCms, ImageOps, UnidentifiedImageError

from colorstrip.files.kinds import IMAGE_SUFFIXES
from colorstrip.files.paths import spelled_path
from colorstrip.files.sources import open_bytes
from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.errors import UnreadableError, UsageError

# A path, the content of a file, a Pillow image, or an array of grey, RGB or RGBA.
type Source = str | os.PathLike[str] | bytes | Image.Image | NDArray[Any]
type Mask = Source | tuple[int, int, int, int]  # a picture, or x, y, width and height

# Pillow knows many more, some of which start other programs.
FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "GIF", "BMP", "TIFF")
MAX_PIXELS = 175_000_000
MAX_BYTES = 1_000_000_000
WORKING_SIDE = 1024  # a JPEG is decoded at a fraction of its size that is no smaller than this

_TOO_LARGE = f"the picture is over the limit of {MAX_PIXELS // 10**6} megapixels"
_RECTANGLE = re.compile(r"\s*(-?\d+)" + r"\s*,\s*(-?\d+)" * 3 + r"\s*")


@dataclass(frozen=True)
class Picture:
    image: Image.Image  # RGBA, without its transparent margins; may be smaller than `size`
    size: tuple[int, int]  # width and height in the file's own pixels

    def cropped(self, box: tuple[float, float, float, float]) -> Picture:
        """The part within left, top, right and bottom, from 0 to 1; never less than a pixel."""
        left, top, right, bottom = (round(n) for n in np.multiply(box, self.image.size * 2))
        image = self.image.crop((left, top, max(right, left + 1), max(bottom, top + 1)))
        scale = self.size[0] / self.image.width
        return Picture(image, (round(image.width * scale), round(image.height * scale)))

    def on_white(self, width: int, height: int) -> Pixels:
        """(height, width, 3): the whole picture squeezed to that size, as a page would show it."""
        colours, opacity = self.weighed(width, height)
        return np.rint(255 + (colours - 255) * opacity[..., None]).astype(np.uint8)

    def weighed(self, width: int, height: int) -> tuple[Floats, Floats]:
        """(height, width, 3) colours in 0..255, and how much each counts, from 0 to 1."""
        # A box filter gives each pixel to one cell, which is exact only for whole numbers of them.
        fine = self.image.resize((4 * width, 4 * height), Image.Resampling.BOX).reduce(4)
        pixels = np.asarray(fine, np.float32)
        return pixels[..., :3], pixels[..., 3] / pixels[..., 3].max(initial=1)


def read_picture(source: Source, mask: Mask | None = None) -> Picture:
    """What lies outside `mask` becomes transparent. Failures are `UnreadableError`."""
    with opened_picture(source) as opened:
        width = opened.width
        if mask is None:
            opened.draft(None, (WORKING_SIDE, WORKING_SIDE))
        scale = width / opened.width
        ImageOps.exif_transpose(opened, in_place=True)
        image = _to_srgb(opened)
    if mask is not None:
        image.putalpha(ImageChops.multiply(image.getchannel("A"), _stencil(mask, image.size)))
    if (visible := image.getbbox()) is None:
        if mask is not None:
            raise UsageError(
                f"the mask leaves nothing of the {image.width} x {image.height} picture"
            )
        raise UnreadableError("the picture is wholly transparent")
    image = image.crop(visible)
    return Picture(image, (round(image.width * scale), round(image.height * scale)))


def is_picture(path: str | os.PathLike[str]) -> bool:
    """A still one: by its name, or else by its content."""
    if is_animation(path):
        return False
    if Path(path).suffix.lower() in IMAGE_SUFFIXES:
        return True
    with suppress(UnreadableError), opened_picture(path):
        return True
    return False


def is_animation(path: str | os.PathLike[str]) -> bool:
    with suppress(UnreadableError):
        return shows_movement(path)
    return False


def shows_movement(path: str | os.PathLike[str]) -> bool:
    with opened_picture(path) as image:
        return image.format in ("GIF", "PNG", "WEBP") and getattr(image, "is_animated", False)


@contextmanager
def opened_picture(source: Source) -> Iterator[Image.Image]:
    if isinstance(source, np.ndarray):
        source = _from_array(source)
    if isinstance(source, Image.Image):
        yield source.copy()  # the caller's own is left as it is
        return
    source = source if isinstance(source, bytes) else spelled_path(source)
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about odd tags, and sizes that we check
            io.BytesIO(source) if isinstance(source, bytes) else open_bytes(source) as file,
        ):
            if file.seek(0, os.SEEK_END) > MAX_BYTES:
                raise UnreadableError(f"the file is over the limit of {MAX_BYTES // 10**9} GB")
            with Image.open(file, formats=FORMATS) as image:
                if image.width * image.height > MAX_PIXELS:
                    raise UnreadableError(_TOO_LARGE)
                yield image
    except Image.DecompressionBombError as error:
        raise UnreadableError(_TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise UnreadableError(f"it is not a picture ({', '.join(FORMATS)})") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise UnreadableError(error.strerror.lower(), passing=True) from error
        raise UnreadableError(f"the picture is damaged: {error}") from error


def _from_array(pixels: NDArray[Any]) -> Image.Image:
    """Whole numbers run to 255, or in 16 bits to 65535, and fractions to 1."""
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    if (
        pixels.ndim not in (2, 3)
        or channels not in (1, 3, 4)
        or not pixels.size
        or pixels.dtype.kind not in "buif"
    ):
        raise UnreadableError("an array is (height, width), with 3 or 4 channels if it has colour")
    fractions = pixels.dtype.kind in "bf" and np.nanmax(pixels) <= 1
    scale = 255 if fractions else 1 / 257 if pixels.dtype == np.uint16 else 1
    levels = np.rint(np.nan_to_num(pixels * np.float32(scale)).clip(0, 255)).astype(np.uint8)
    return Image.fromarray(levels.reshape(pixels.shape[:2]) if channels == 1 else levels)


def _to_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):  # Pillow would clip these, not scale them
        levels = np.asarray(image, np.float32) * (255 if image.mode == "F" else 1 / 257)
        image = Image.fromarray(np.rint(np.nan_to_num(levels).clip(0, 255)).astype(np.uint8))
    plain = image.convert("RGBA")
    if profile and image.mode not in ("1", "L", "LA"):
        with suppress(ImageCms.PyCMSError):  # viewers ignore a broken profile too
            inks = image if image.mode == "CMYK" else plain
            srgb = ImageCms.createProfile("sRGB")
            plain = (
                ImageCms.profileToProfile(inks, io.BytesIO(profile), srgb, outputMode="RGBA")
                or plain
            )
        if image.mode == "CMYK":
            plain.putalpha(255)
    return plain


def _stencil(mask: Mask, size: tuple[int, int]) -> Image.Image:
    """A grey picture of `size`: white where the picture counts."""
    if isinstance(mask, str) and (numbers := _RECTANGLE.fullmatch(mask)):
        mask = (int(numbers[1]), int(numbers[2]), int(numbers[3]), int(numbers[4]))
    if isinstance(mask, tuple):
        x, y, width, height = mask
        inside = np.zeros(size[::-1], np.uint8)
        inside[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = 255
        return Image.fromarray(inside)
    try:
        with opened_picture(mask) as opened:
            ImageOps.exif_transpose(opened, in_place=True)
            drawn = _to_srgb(opened).resize(size, Image.Resampling.NEAREST)
    except UnreadableError as error:
        raise UsageError(f"the mask is neither X,Y,WIDTH,HEIGHT nor a picture: {error}") from error
    opacity = drawn.getchannel("A")
    painted_on_glass = np.asarray(opacity).min() == 0
    return opacity if painted_on_glass else ImageOps.autocontrast(drawn.convert("L"))
