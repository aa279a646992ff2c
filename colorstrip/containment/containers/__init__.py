"""One byte accounting parser for each container format."""

from collections.abc import Callable

from colorstrip.containment.accounting import ByteAccount
from colorstrip.containment.containers.asf import inspect_asf
from colorstrip.containment.containers.flv import inspect_flv
from colorstrip.containment.containers.isobmff import inspect_isobmff
from colorstrip.containment.containers.matroska import inspect_matroska
from colorstrip.containment.containers.mpeg import (
    inspect_program_stream,
    inspect_transport_stream,
)
from colorstrip.containment.containers.riff import inspect_riff


def _inspect_elementary_stream(account: ByteAccount) -> None:
    if account.size > account.exposed.byte_counts.total():
        account.opaque.add_unread("data outside its packets")


# By FFmpeg's name for the format.
_PARSERS: dict[str, Callable[[ByteAccount], None]] = {
    "mov": inspect_isobmff,
    "matroska": inspect_matroska,
    "avi": inspect_riff,
    "mpegts": inspect_transport_stream,
    "mpeg": inspect_program_stream,
    "flv": inspect_flv,
    "asf": inspect_asf,
    **dict.fromkeys(("h264", "hevc", "m4v", "mpegvideo", "obu"), _inspect_elementary_stream),
}


def inspect_container(account: ByteAccount, container_format: str) -> None:
    if parser := _PARSERS.get(container_format):
        parser(account)
    else:
        account.opaque.add_unread(f"{container_format} container data that cannot be read")
