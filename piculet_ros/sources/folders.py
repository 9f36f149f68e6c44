"""A folder of pictures as one sequence."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from pathlib import Path

from natsort import natsorted, ns

from piculet_ros.errors import InputError
from piculet_ros.scene.frame import Frame
from piculet_ros.sources.images import is_image, read_image

log = logging.getLogger(__name__)

FOLDER_PERIOD_NS = 100_000_000
"""A folder has no clock, so its pictures are taken to be 10 Hz."""


def list_pictures(folder: Path) -> list[Path]:
    """In natural order: 1, 2, 10."""
    files = (file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    return natsorted(filter(is_image, files), alg=ns.PATH | ns.IGNORECASE)


def read_folder(folder: Path) -> Iterator[Frame]:
    """The folder's pictures as one sequence."""
    found = False
    for index, file in enumerate(list_pictures(folder)):
        try:
            rgb = read_image(file)
        except InputError as error:
            log.warning("skipped %s", error)
            continue
        found = True
        yield Frame(rgb, stamp_ns=index * FOLDER_PERIOD_NS, source=str(file), sequence=str(folder))
    if not found:
        raise InputError(f"{folder}: no readable picture or bag directly in this folder")
