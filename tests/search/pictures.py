"""Pictures with known answers, and stores made of them."""

import io

import numpy as np
from PIL import Image, ImageDraw

from colorstrip.files.identity import this_host
from colorstrip.fingerprint.builder import FilmBuilder
from colorstrip.fingerprint.track import SIDE
from colorstrip.model.records import Facts, File

RED, GREEN, BLUE = (200, 40, 40), (40, 170, 60), (40, 60, 210)


def bands(*colours, shares=None, size=(160, 96), noise=0.0):
    """Level bands from the top down."""
    width, height = size
    ends = np.cumsum(shares or [1 / len(colours)] * len(colours)) * height
    rows = np.array(colours, float)[np.searchsorted(ends, np.arange(height) + 0.5)]
    pixels = rows[:, None] + np.random.default_rng(1).normal(0, noise, (height, width, 3))
    return Image.fromarray(pixels.round().clip(0, 255).astype(np.uint8))


def figure(corners, ink, paper, centre=(80, 48), radius=26, filled=True):
    """A regular polygon; many corners make a circle."""
    image = Image.new("RGB", (160, 96), paper)
    look = {"fill": ink} if filled else {"outline": ink, "width": 2}
    ImageDraw.Draw(image).regular_polygon((centre, radius), corners, **look)
    return image


def saved(image, form="PNG", **options):
    content = io.BytesIO()
    image.save(content, form, **options)
    return content.getvalue()


def stock(library, films):
    """Store each name's pictures as a film with one a second, without the cost of encoding."""
    made, files = [], []
    for name, shots in films.items():
        shots = shots if isinstance(shots, list) else [shots]
        builder = FilmBuilder()
        builder.add(
            (float(second), np.asarray(shot.resize((SIDE, SIDE), Image.Resampling.BOX)))
            for second, shot in enumerate(shots)
        )
        facts = Facts(float(len(shots)), *shots[0].size)
        made.append(builder.finish(name.encode().hex(), facts, b""))
        files.append(File(this_host(), f"/films/{name}", made[-1].id, 1, 1))
    library.store.put_films(made)
    library.store.put_files(files)


def names(hits):
    return [hit.entry.file.path.replace("\\", "/").rpartition("/")[2] for hit in hits]
