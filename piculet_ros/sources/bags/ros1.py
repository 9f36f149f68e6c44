"""ROS 1 bag files."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator
from io import SEEK_CUR, SEEK_END, BytesIO
from itertools import pairwise
from typing import BinaryIO

from rosbags.rosbag1.reader import Header, RecordType, normalize, read_uint32

from piculet_ros.sources.bags.chunks import Chunk, ChunkedFile, Message, read_exactly
from piculet_ros.sources.bags.records import Channel, decompress

MAGIC = b"#ROSBAG V2.0\n"


class Ros1File(ChunkedFile):
    def _read_index(self, file: BinaryIO) -> list[Chunk]:
        size = file.seek(0, SEEK_END)
        file.seek(len(MAGIC))
        front = Header.read(file, RecordType.BAGHEADER)
        if not (index := front.get_uint64("index_pos")):
            raise LookupError("no index")
        file.seek(index)
        chunks = []
        for op, header, _, end in _walk(file, size):
            if op == RecordType.CONNECTION:
                self._declare(header, file)
            elif op == RecordType.CHUNK_INFO:
                counts = struct.iter_unpack("<I4x", read_exactly(file, end - file.tell()))
                start, first_ns = header.get_uint64("chunk_pos"), header.get_time("start_time")
                chunks.append(Chunk(start, index, first_ns, {key for (key,) in counts}))
        if len(chunks) != front.get_uint32("chunk_count"):
            raise EOFError
        for chunk, following in pairwise(sorted(chunks, key=lambda chunk: chunk.start)):
            chunk.end = following.start
        return chunks

    def _survey(self, file: BinaryIO) -> Iterator[Chunk]:
        size = file.seek(0, SEEK_END)
        file.seek(len(MAGIC))
        chunk = Chunk(0, 0)
        for op, header, start, end in _walk(file, size):
            if op == RecordType.CHUNK:
                yield (chunk := Chunk(start, end))
            elif op == RecordType.IDXDATA:
                sec, nanosec = min(struct.iter_unpack("<II4x", file.read(end - file.tell())))
                chunk.note(header.get_uint32("conn"), sec * 1_000_000_000 + nanosec)
        raise EOFError  # A file that was closed has an index.

    def _messages(self, file: BinaryIO, end: int, keys: Collection[int]) -> Iterator[Message]:
        for op, header, _, stop in _walk(file, end):
            if op == RecordType.MSGDATA:
                key = header.get_uint32("conn")
                data = read_exactly(file, stop - file.tell()) if key in keys else b""
                yield key, header.get_time("time"), data
            elif op == RecordType.CONNECTION:
                self._declare(header, file)
            elif op == RecordType.CHUNK:
                if (compression := header.get_string("compression")) == "none":
                    yield from self._messages(file, stop, keys)
                else:
                    data = decompress(compression, file.read(stop - file.tell()))
                    yield from self._messages(BytesIO(data), len(data), keys)
                return

    def _declare(self, header: Header, file: BinaryIO) -> None:
        file.seek(-4, SEEK_CUR)  # With its length, the body has the form of a header.
        topic, msgtype = normalize(header.get_string("topic")), Header.read(file).get_string("type")
        self.channels.setdefault(header.get_uint32("conn"), Channel(topic, msgtype, "ros1"))


def _walk(file: BinaryIO, end: int) -> Iterator[tuple[int, Header, int, int]]:
    """Each record's kind, header, start and end, with the file at its body."""
    while (start := file.tell()) < end:
        header, length = Header.read(file), read_uint32(file)
        op = header.get_uint8("op")
        # The recorder fills in a chunk's length only when it closes the chunk.
        stop = end if op == RecordType.CHUNK and not length else file.tell() + length
        yield op, header, start, stop
        if stop > end:
            raise EOFError
        file.seek(stop)
