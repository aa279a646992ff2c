"""The palette of whatever a path holds."""

from colorstrip.files.identity import PathLike
from colorstrip.fingerprint.packing import unpack_track
from colorstrip.media.images import is_picture
from colorstrip.scan.tasks import fingerprint_file
from colorstrip.search.palette import make_palette, picture_pixels, track_pixels
from colorstrip.search.query import read_query
from colorstrip.search.results import Swatch
from colorstrip.store.context import Context


def main_colours(context: Context, path: PathLike) -> list[Swatch]:
    if is_picture(path):
        return make_palette(picture_pixels(read_query(path)))
    _, film = fingerprint_file(context, path)
    return make_palette(track_pixels(unpack_track(film.track)))
