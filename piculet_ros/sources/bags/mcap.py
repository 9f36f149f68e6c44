"""MCAP files, whatever their messages are encoded in."""

from __future__ import annotations

import struct
from collections.abc import Collection, Iterator
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import BinaryIO

from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.reader import SeekingReader

from piculet_ros.sources.bags.chunks import Chunk, ChunkedFile, Message, read_exactly
from piculet_ros.sources.bags.records import Channel, Salvage, decompress

MAGIC = b"\x89MCAP0\r\n"

_PREFIX = struct.Struct("<BQ")
_MESSAGE = struct.Struct("<H4xQ8x")
"""The channel and the time of recording."""
_CHUNK = struct.Struct("<Q20x")
"""The time of its first message."""
_RUN_BYTES = 1 << 20
"""In a file without chunks, each run of this length counts as one."""


class McapFile(ChunkedFile):
    def __init__(self, path: Path, salvage: Salvage) -> None:
        self._schemas: dict[int, records.Schema] = {}
        super().__init__(path, salvage)

    def _read_index(self, file: BinaryIO) -> list[Chunk]:
        summary = SeekingReader(file).get_summary()
        if not (summary and summary.chunk_indexes and summary.channels and summary.schemas):
            raise LookupError("no index")
        self._schemas |= summary.schemas
        for channel in summary.channels.values():
            self._add(channel)
        return [
            Chunk(
                each.chunk_start_offset,
                each.chunk_start_offset + each.chunk_length,
                each.message_start_time,
                set(each.message_index_offsets or self.channels),
            )
            for each in summary.chunk_indexes
        ]

    def _survey(self, file: BinaryIO) -> Iterator[Chunk]:
        size = file.seek(0, SEEK_END)
        file.seek(len(MAGIC))
        chunk = run = Chunk(0, 0)
        for opcode, start, end in _walk(file, size):
            if opcode == Opcode.CHUNK:
                yield (chunk := Chunk(start, end, *_CHUNK.unpack(file.read(_CHUNK.size))))
                run = Chunk(0, 0)
            elif opcode == Opcode.MESSAGE_INDEX:
                chunk.keys.add(ReadDataStream(file).read2())
            elif opcode == Opcode.MESSAGE:
                if not run.keys or start - run.start > _RUN_BYTES:
                    yield (run := Chunk(start, end))
                run.note(*_MESSAGE.unpack(file.read(_MESSAGE.size)))
                run.end = end
            elif opcode == Opcode.FOOTER:
                return
            else:
                self._declare(opcode, file)
        raise EOFError

    def _messages(self, file: BinaryIO, end: int, keys: Collection[int]) -> Iterator[Message]:
        for opcode, _, stop in _walk(file, end):
            if opcode == Opcode.MESSAGE:
                key, time_ns = _MESSAGE.unpack(file.read(_MESSAGE.size))
                yield key, time_ns, read_exactly(file, stop - file.tell()) if key in keys else b""
            elif opcode == Opcode.CHUNK:
                file.read(_CHUNK.size)
                stream = ReadDataStream(file)
                compression, length = stream.read_prefixed_string(), stream.read8()
                if compression:
                    data = decompress(compression, file.read(length))
                    yield from self._messages(BytesIO(data), len(data), keys)
                else:
                    yield from self._messages(file, file.tell() + length, keys)
            else:
                self._declare(opcode, file)

    def _declare(self, opcode: int, file: BinaryIO) -> None:
        if opcode == Opcode.SCHEMA:
            schema = records.Schema.read(ReadDataStream(file))
            self._schemas[schema.id] = schema
        elif opcode == Opcode.CHANNEL:
            self._add(records.Channel.read(ReadDataStream(file)))

    def _add(self, channel: records.Channel) -> None:
        schema = self._schemas.get(channel.schema_id)
        if channel.id not in self.channels and (schema or not channel.schema_id):
            name, definition = (schema.name, schema.data) if schema else ("", b"")
            encoding = channel.message_encoding
            self.channels[channel.id] = Channel(channel.topic, name, encoding, definition)


def _walk(file: BinaryIO, end: int) -> Iterator[tuple[int, int, int]]:
    """Each record's opcode, start and end, with the file at its body."""
    while (start := file.tell()) < end:
        opcode, length = _PREFIX.unpack(file.read(_PREFIX.size))
        # After a power loss, a file system may leave zeros where the last writes should be.
        if opcode == 0:
            raise EOFError
        yield opcode, start, (stop := start + _PREFIX.size + length)
        if stop > end:
            raise EOFError
        file.seek(stop)
