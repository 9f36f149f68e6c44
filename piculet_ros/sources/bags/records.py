"""What the three storage formats have in common."""

from __future__ import annotations

import bz2
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, suppress
from io import BytesIO
from typing import Any, NamedTuple, Protocol

import lz4.frame
import zstandard

from piculet_ros.errors import InputError

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

NEVER_NS = 2**63 - 1
MAX_RECORD_BYTES = 512 << 20
"""Room for the largest picture, at four channels of 16 bits."""

_UNPACKERS: dict[str, Callable[[BytesIO], Any]] = {
    "bz2": bz2.open,
    "lz4": lz4.frame.open,
    "zstd": zstandard.open,
}

Salvage = Callable[[], AbstractContextManager[None]]
"""Around a read: damage ends the block and is reported, and the caller goes on."""


class Channel(NamedTuple):
    topic: str
    msgtype: str
    encoding: str
    """`cdr`, `ros1`, `protobuf` or `json`."""
    schema: bytes = b""


class Record(NamedTuple):
    channel: Channel
    time_ns: int
    data: bytes


class Storage(Protocol):
    """One file of a bag, whole or damaged. It is open only while it is being read."""

    channels: dict[int, Channel]

    def read(self, keys: Collection[int], until_ns: int) -> Iterator[Record]:
        """The records of these channels in time order. It may stop once past `until_ns`."""


def check_length(length: int) -> None:
    if length > MAX_RECORD_BYTES:
        raise InputError(f"a record is over the limit of {MAX_RECORD_BYTES >> 20} MiB")


def stated_cause(error: Exception) -> str:
    """To end a warning with. The libraries' own words would mean nothing to a user."""
    return f" ({error})" if isinstance(error, InputError) else ""


def decompress(compression: str, data: bytes) -> bytes:
    """As much as can be unpacked, even if the end of the data is missing."""
    if compression not in _UNPACKERS:
        raise InputError(f"its compression, {compression[:20]!r}, is unknown")
    blocks, size = [], 0
    with suppress(EOFError), _UNPACKERS[compression](BytesIO(data)) as stream:
        while block := stream.read1(1 << 20):
            check_length(size := size + len(block))
            blocks.append(block)
    return b"".join(blocks)
