"""A small library with one of everything that colorstrip finds."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFont, ImageOps

from colorstrip.media.demo.landscapes import HEIGHT, RATE, WIDTH, landscapes
from colorstrip.media.writer import write_video
from colorstrip.model.arrays import Pixels
from colorstrip.model.errors import ColorstripError

Frames = list[Pixels]


def make_library(folder: Path) -> None:
    """Write the demo videos into a folder that is new or empty."""
    if folder.exists() and any(folder.iterdir()):
        raise ColorstripError(f"{folder} is not empty; name a new folder for the demo")

    def save(name: str, frames: Iterable[Pixels], crf: int = 23) -> Path:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_video(path, frames, RATE, crf=str(crf))
        return path

    evening = list(landscapes(1, ["desert", "ember", "dusk", "blossom", "night"]))
    evening += _end_card("Fly with us", "#3b2a6b", "#ffc15e")
    save("masters/Evening flight.mov", evening, crf=12)
    save("web/evening-flight-small.mp4", _shrunk(evening), crf=28)
    save(
        "web/evening-flight-fr.mp4", evening[:300] + _end_card("Envolez-vous", "#f7f3e8", "#8c1c3f")
    )
    save("social/evening-flight-teaser.mp4", evening[95:220])
    reel = evening[10:110]

    valley = list(landscapes(2, ["alpine", "meadow", "forest", "lagoon"]))
    master = save("masters/Green valley.mov", valley, crf=12)
    shutil.copyfile(master, folder / "masters/Green valley (copy).mov")
    save("social/valley-mirrored.mp4", _mirrored_and_graded(valley))
    reel += valley[110:220]

    coast = list(landscapes(3, ["lagoon", "blossom", "alpine", "ember"]))
    save("masters/Coast road.mov", coast, crf=12)
    save("archive/coast_road_4x3.mkv", _letterboxed(coast))

    save("archive/Showreel.mp4", [*reel, *landscapes(4, ["night", "desert"])])
    save(
        "masters/Green valley, second unit.mov",
        landscapes(5, ["alpine", "meadow", "forest", "lagoon"]),
    )


def _end_card(text: str, paper: str, ink: str) -> Frames:
    picture = Image.new("RGB", (WIDTH, HEIGHT), paper)
    middle = (WIDTH / 2, HEIGHT / 2)
    ImageDraw.Draw(picture).text(middle, text, ink, ImageFont.load_default(54), anchor="mm")
    return [np.asarray(picture)] * (2 * RATE)


def _shrunk(frames: Frames) -> Iterable[Pixels]:
    return (np.asarray(Image.fromarray(frame).resize((320, 180))) for frame in frames)


def _mirrored_and_graded(frames: Frames) -> Iterable[Pixels]:
    for frame in frames:
        yield np.asarray(ImageEnhance.Color(ImageOps.mirror(Image.fromarray(frame))).enhance(0.6))


def _letterboxed(frames: Frames) -> Iterable[Pixels]:
    return (np.pad(frame, ((44, 46), (0, 0), (0, 0))) for frame in frames)
