"""What this machine is called, and the signs by which it is known again under another name."""

import os
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

from colorstrip.files.status import short_digest

SETTING = "COLORSTRIP_HOST"

_settled = ""  # the name that a store knows this machine by


def this_host() -> str:
    """The name under which this machine's paths are stored."""
    return given_name() or _settled or network_name()


def given_name() -> str:
    return os.environ.get(SETTING, "")


def settled_name() -> str:
    return _settled


def settle_name(name: str) -> None:
    global _settled
    _settled = name


@cache
def network_name() -> str:
    """A Mac takes it from whichever network it is on, and a container gets one at each start."""
    return socket.gethostname().removesuffix(".local")


@cache
def marks() -> tuple[str, str]:
    """Digests that stand for the installed system and for the hardware; "" where unknown.

    A clone or a container has the system of the image that it was made from, but not its hardware.
    """
    system, hardware = "", ""
    with suppress(OSError):
        system, hardware = _raw_marks()
    return system and short_digest("system", system), hardware and short_digest("board", hardware)


if sys.platform == "darwin":

    def _raw_marks() -> tuple[str, str]:
        import ctypes

        found, seconds_to_wait = ctypes.create_string_buffer(16), (ctypes.c_long * 2)(5, 0)
        failed = ctypes.CDLL(None).gethostuuid(found, seconds_to_wait)
        return ("", "") if failed else (found.raw.hex(), found.raw.hex())

elif sys.platform == "win32":

    def _raw_marks() -> tuple[str, str]:
        import uuid
        import winreg

        access = winreg.KEY_READ | winreg.KEY_WOW64_64KEY
        path = r"SOFTWARE\Microsoft\Cryptography"
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, path, access=access) as key:
            system = str(winreg.QueryValueEx(key, "MachineGuid")[0])
        address = uuid.getnode()
        return system, "" if address >> 40 & 1 else str(address)  # that bit marks a random one

else:

    def _raw_marks() -> tuple[str, str]:
        cards = [device.parent for device in Path("/sys/class/net").glob("*/device")]
        built_in = [card for card in cards if _text(card / "addr_assign_type") == "0"]
        addresses = sorted(_text(card / "address") for card in built_in)
        return _text(Path("/etc/machine-id")), " ".join(addresses)

    def _text(path: Path) -> str:
        with suppress(OSError):
            return path.read_text("ascii", "replace").strip()
        return ""
