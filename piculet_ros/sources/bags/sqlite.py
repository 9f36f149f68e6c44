"""rosbag2's sqlite3 files."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from piculet_ros.sources.bags.records import NEVER_NS, Channel, Record, Salvage, check_length

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    def __init__(self, path: Path, salvage: Salvage) -> None:
        self._path, self._salvage = path, salvage
        self.channels: dict[int, Channel] = {}
        for cut in (False, True):
            self._cut = cut
            with salvage(), self._open() as database:
                rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
                self.channels = {key: Channel(*fields) for key, *fields in rows}
                break

    def read(self, keys: Collection[int], until_ns: int) -> Iterator[Record]:
        reached = -(2**63), 0
        # Where the index of times is lost, the order of writing stands in for it.
        for table, order in (("messages", "timestamp"), ("messages NOT INDEXED", "id")):
            query = (
                f"SELECT id, topic_id, timestamp, length(data) FROM {table}"
                f" WHERE topic_id IN ({','.join('?' * len(keys))}) AND (timestamp, id) > (?, ?)"
                f" AND timestamp <= ? ORDER BY {order}"
            )
            with self._salvage(), self._open() as database:
                rows = database.execute(query, (*keys, *reached, min(until_ns, NEVER_NS)))
                for row, key, time_ns, length in rows:
                    reached = time_ns, row
                    with self._salvage():
                        check_length(length)
                        found = database.execute("SELECT data FROM messages WHERE id = ?", (row,))
                        yield Record(self.channels[key], time_ns, *found.fetchone())
                return

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        # `immutable` leaves no lock files in the user's folder, but it would miss a write-ahead
        # log, which holds the last messages of a recorder that was killed.
        mode = "mode=ro" if Path(f"{self._path}-wal").exists() else "immutable=1"
        uri = f"{self._path.absolute().as_uri()}?{mode}"
        with closing(sqlite3.connect(uri, uri=True, check_same_thread=False)) as database:
            if self._cut:  # Without this, SQLite refuses a file shorter than its header says.
                database.execute("PRAGMA writable_schema = ON")
            yield database
