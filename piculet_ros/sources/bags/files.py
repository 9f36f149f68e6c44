"""Find the files of a bag, and read each one as far as it is whole.

`metadata.yaml` is not relied on: a recorder that loses power never writes it, and it can
disagree with the files.
"""

from __future__ import annotations

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml
import zstandard
from natsort import natsorted, ns

from piculet_ros.errors import InputError
from piculet_ros.sources.bags import mcap, ros1, sqlite
from piculet_ros.sources.bags.records import (
    MAX_RECORD_BYTES,
    NEVER_NS,
    ZSTD_MAGIC,
    Record,
    Salvage,
    Storage,
    stated_cause,
)
from piculet_ros.sources.folders import list_pictures

log = logging.getLogger(__name__)

SUFFIXES = (".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd")
MAX_EXPANSION = 1000
"""No recording of cameras shrinks as much, and a file that does could fill the disk."""

_STORAGES: dict[bytes, Callable[[Path, Salvage], Storage]] = {
    mcap.MAGIC: mcap.McapFile,
    ros1.MAGIC: ros1.Ros1File,
    sqlite.MAGIC: sqlite.SqliteFile,
}


def bag_files(path: Path) -> list[Path]:
    """The storage files that `path` is or holds, in the order recorded; none if it is no bag."""
    candidates = path.iterdir() if path.is_dir() else [path]
    files = {
        file
        for file in candidates
        if file.name.lower().endswith(SUFFIXES) and file.is_file() and file.name[0] != "."
    }
    # `ros2 bag play` leaves an unpacked copy beside each compressed file.
    files -= {Path(f"{file}.zstd") for file in files}
    return natsorted(files, alg=ns.PATH)


def is_bag(path: Path) -> bool:
    """A folder of pictures stays one even if a stray bag lies among them."""
    if not bag_files(path):
        return False
    return path.is_file() or (path / "metadata.yaml").exists() or not list_pictures(path)


def warn_of_missing_files(folder: Path) -> None:
    with suppress(OSError, ValueError, yaml.YAMLError, LookupError, TypeError, RecursionError):
        # This loader expands no merge keys, of which a few lines can make gigabytes.
        metadata = yaml.load((folder / "metadata.yaml").read_bytes(), yaml.BaseLoader)
        for listed in metadata["rosbag2_bagfile_information"]["relative_file_paths"]:
            file = folder / Path(listed).name
            if not any(Path(f"{file}{end}").exists() for end in ("", ".db3")):
                log.warning("%s is missing; reading the rest of the bag", file)


class BagFile:
    """One storage file. A compressed one's unpacked copy lasts until `cleanup` closes."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        self._name = path
        self._causes: set[str] = set()
        if _starts_with(path, ZSTD_MAGIC):
            scratch = cleanup.enter_context(TemporaryDirectory(prefix="piculet-bag-"))
            path = self._unpack(path, Path(scratch, path.stem))
        kinds = [kind for magic, kind in _STORAGES.items() if _starts_with(path, magic)]
        if not kinds:
            raise InputError(f"{self._name}: empty, or not an MCAP, sqlite3 or ROS 1 bag file")
        self._storage = kinds[0](path, self._salvage)
        self.channels = set(self._storage.channels.values())

    def records(self, topics: Collection[str], until_ns: int = NEVER_NS) -> Iterator[Record]:
        channels = self._storage.channels
        if keys := {key for key, channel in channels.items() if channel.topic in topics}:
            yield from self._storage.read(keys, until_ns)

    @contextmanager
    def _salvage(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # The libraries report damage with a dozen unrelated ones.
            if (cause := stated_cause(error)) not in self._causes:
                log.warning("%s is cut off or damaged%s; reading what is whole", self._name, cause)
            self._causes.add(cause)

    def _unpack(self, source: Path, target: Path) -> Path:
        most = max(MAX_RECORD_BYTES, MAX_EXPANSION * source.stat().st_size)
        try:
            with target.open("wb") as unpacked:
                for block in self._blocks(source):
                    if unpacked.tell() + len(block) > most:
                        raise InputError(f"{source} unpacks to over {MAX_EXPANSION} times its size")
                    unpacked.write(block)
        except OSError as error:
            place = f"{target.parents[1]} ({error.strerror})"
            raise InputError(f"{source} cannot be unpacked in {place}; set TMPDIR") from None
        return target

    def _blocks(self, source: Path) -> Iterator[bytes]:
        with self._salvage(), source.open("rb") as packed:
            yield from zstandard.ZstdDecompressor().read_to_iter(packed)


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic
