"""Finds a GPU decoder that works."""

from collections.abc import Iterator

from av.codec.hwaccel import HWAccel, hwdevices_available

# In order of preference. The other kinds need decoders of their own, or do not decode at all.
DEVICE_KINDS = ("videotoolbox", "cuda", "d3d11va", "dxva2", "vaapi")
MAX_FAILURES = 3  # files in a row; after these a worker stops trying that kind

_failures = dict.fromkeys(DEVICE_KINDS, 0)


def accelerators() -> Iterator[tuple[str, HWAccel]]:
    """What this build of FFmpeg offers. Only opening a file shows whether the device is there."""
    offered = hwdevices_available()
    for kind in DEVICE_KINDS:
        if kind in offered and _failures[kind] < MAX_FAILURES:
            yield kind, HWAccel(kind, allow_software_fallback=True)


def record(kind: str, worked: bool) -> None:
    _failures[kind] = 0 if worked else _failures[kind] + 1
