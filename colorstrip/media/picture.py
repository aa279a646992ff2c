"""From a decoded frame to an upright sRGB picture."""

from typing import SupportsFloat

import av
import numpy as np
from av.sidedata.sidedata import SideDataContainer
from av.video.reformatter import Colorspace, Interpolation, VideoReformatter

from colorstrip.model.arrays import Floats, Pixels
from colorstrip.model.orientation import Orientation

PQ, HLG = 16, 18  # values of `color_trc`
BT2020 = 9  # value of `color_primaries`
UNSPECIFIED = 2
REFERENCE_WHITE_NITS = 203
KNEE = 0.75  # share of reference white above which HDR highlights are rolled off
MAX_PIXEL_STRETCH = 8  # a pixel shape beyond this is damage

# The default scaler turns white into 253 and smears chroma.
_SCALER = Interpolation.AREA | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_KNOWN_MATRICES = (1, 4, 5, 6, 7, 9)  # values of `colorspace` that the scaler takes as they are
_WIDE_MATRICES = (10, 14)  # constant luminance and ICtCp, which plain BT.2020 comes close to
_BT2020_TO_BT709 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]], "f4"
)


class Shrinker:
    """Scales frames of one stream. It keeps the scaler, which is slow to set up."""

    def __init__(self, width: int, height: int) -> None:
        self._size = (width, height)
        self._scaler = VideoReformatter()
        self._rotation: int | None = None
        self._orientation = Orientation()

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        """(height, width, 3), turned and reflected as the frame asks."""
        if frame.rotation != self._rotation:
            self._rotation, self._orientation = frame.rotation, orientation_of(frame)
        width, height = self._size[::-1] if self._orientation.swap else self._size
        # The scaler keeps two fields apart, and each alone would have half the rows.
        fields = 2 if frame.interlaced_frame else 1
        hdr = is_hdr(frame)
        small = self._scaler.reformat(
            frame,
            width,
            height * fields,
            "gbrp16le" if hdr else "gbrp",  # planes take half the time that packed pixels do
            src_colorspace=_matrix(frame),
            interpolation=_SCALER,
            threads=1,
        ).to_ndarray()
        if fields == 2:
            small = (small[::2].astype(np.uint32) + small[1::2] + 1) // 2
        if hdr or frame.color_primaries == BT2020:
            small = _to_srgb(small.astype(np.float32) / (65535 if hdr else 255), frame)
        return np.asarray(self._orientation.apply(small), np.uint8)


def orientation_of(frame: av.VideoFrame) -> Orientation:
    """`frame.rotation` alone misses reflections."""
    # `frame.side_data` would tie the frame into a cycle, which only the collector frees.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return Orientation()
    x_to_x, x_to_y, _, y_to_x, y_to_y = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    swap = abs(x_to_y) > abs(x_to_x)
    down, across = (x_to_y, y_to_x) if swap else (y_to_y, x_to_x)
    return Orientation(swap, -1 if down < 0 else 1, -1 if across < 0 else 1)


def displayed_size(frame: av.VideoFrame, pixel_shape: SupportsFloat | None) -> tuple[int, int]:
    """Width and height, upright and in square pixels."""
    stretch = float(pixel_shape or 1)
    if not 1 / MAX_PIXEL_STRETCH <= stretch <= MAX_PIXEL_STRETCH:
        stretch = 1
    width, height = max(round(frame.width * stretch), 1), frame.height
    return (height, width) if orientation_of(frame).swap else (width, height)


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (PQ, HLG)


def _matrix(frame: av.VideoFrame) -> Colorspace | None:
    """None to follow the tag. Without a usable one, guess from the size, as players do."""
    if frame.colorspace in _KNOWN_MATRICES:
        return None
    if frame.colorspace in _WIDE_MATRICES or is_hdr(frame) or frame.color_primaries == BT2020:
        return Colorspace.BT2020
    short, long = sorted((frame.width, frame.height))
    return Colorspace.ITU709 if long >= 1280 or (short > 576 and long > 768) else Colorspace.ITU601


def _to_srgb(signal: Floats, frame: av.VideoFrame) -> Pixels:
    """An HDR or wide-gamut signal in 0..1 to SDR levels, with reference white near SDR white."""
    light: Floats
    if hdr := is_hdr(frame):
        nits = _pq_nits(signal) if frame.color_trc == PQ else _hlg_nits(signal)
        light = nits / REFERENCE_WHITE_NITS
    else:
        light = signal**2.4
    if frame.color_primaries in (BT2020, UNSPECIFIED):
        light = np.maximum(light @ _BT2020_TO_BT709.T, 0)
    if hdr:
        light = np.where(
            light > KNEE, KNEE + (1 - KNEE) * np.tanh((light - KNEE) / (1 - KNEE)), light
        )
    return np.asarray(np.rint(np.minimum(light, 1) ** (1 / 2.4) * 255), np.uint8)


def _pq_nits(signal: Floats) -> Floats:
    root = signal ** (1 / 78.84375)
    return 10000 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** 6.277395


def _hlg_nits(signal: Floats) -> Floats:
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    return np.asarray(1000 * scene * (scene @ (0.2627, 0.678, 0.0593))[..., None] ** 0.2)
