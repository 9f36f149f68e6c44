"""Choose a bag's cameras, and read their frames with lens, mounting and the vehicle's motion."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from piculet_ros.errors import InputError
from piculet_ros.scene.frame import Frame, Mount
from piculet_ros.sources.bags.reader import Bag, Entry, open_bag
from piculet_ros.sources.bags.types import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, ODOMETRY, TF
from piculet_ros.sources.encodings import decode_compressed, decode_image
from piculet_ros.sources.messages import TfTree, ego_motion, intrinsics, stamp_ns
from piculet_ros.sources.topics import camera_name, camera_names, info_topic, is_rectified

log = logging.getLogger(__name__)

LOOK_AHEAD_NS = 2_000_000_000
"""A recorder subscribes to topics one by one, so the first frames can precede their calibration."""

ODOMETRY_MAX_AGE_NS = 500_000_000


def choose_cameras(bag: Bag, wanted: Sequence[str] = ()) -> list[str]:
    """The topics named, directly or by camera name; or else the best topic of every camera."""
    topics = bag.topics(IMAGE, COMPRESSED_IMAGE)
    if not topics:
        raise InputError(f"{bag.path}: the bag has no Image or CompressedImage topic")
    firsts = {topic: next(bag.entries([topic]), None) for topic in topics}
    pictures = {
        topic: first.message
        for topic, first in firsts.items()
        if first and _is_picture(topic, first.message)
    }
    best: dict[str, str] = {}
    for topic in sorted(pictures, key=lambda t: (_is_grey(pictures[t]), not is_rectified(t), t)):
        best.setdefault(camera_name(topic), topic)
    chosen = [best.get(name, "/" + name.lstrip("/")) for name in wanted] or sorted(best.values())
    for name, topic in zip(wanted, chosen, strict=False):
        if topic not in topics:
            raise InputError(f"{bag.path}: no camera {name!r}; the image topics are {topics}")
    if not chosen:
        raise InputError(f"{bag.path}: its image topics hold depth, labels or nothing: {topics}")
    return list(dict.fromkeys(chosen))


def read_bag(path: Path, topics: Sequence[str] = ()) -> Iterator[Frame]:
    """Every frame, in the order recorded. Malformed ones are skipped, with a warning."""
    with open_bag(path) as bag:
        names = camera_names(choose_cameras(bag, topics))
        vehicle = _Vehicle(bag, names)
        dropped: Counter[str] = Counter()
        causes: dict[str, InputError] = {}
        found = False
        for entry in bag.entries({*names, *vehicle.topics}):
            if entry.topic not in names:
                vehicle.note(entry)
                continue
            try:
                frame = vehicle.frame(entry, names[entry.topic])
            except InputError as error:
                dropped[entry.topic] += 1
                causes[entry.topic] = error
                continue
            found = True
            yield frame
    report = "; ".join(f"{dropped[topic]} on {topic!r}: {why}" for topic, why in causes.items())
    if not found:
        raise InputError(f"{path}: no readable frame" + (f" (dropped {report})" if report else ""))
    if report:
        log.warning("%s: dropped malformed frames, %s", path, report)


class _Vehicle:
    """What the bag has said so far about the cameras and the vehicle."""

    def __init__(self, bag: Bag, cameras: Collection[str]) -> None:
        self._bag = bag
        self._tf = TfTree()
        self._newest: dict[str, Entry] = {}
        self._odometry = min(bag.topics(ODOMETRY), key=len, default="")
        self.topics = {*bag.topics(CAMERA_INFO, TF), self._odometry}
        first = next(bag.entries(cameras), None)
        start_ns = first.time_ns if first else 0
        opening = bag.entries(self.topics, start_ns + LOOK_AHEAD_NS)
        for entry in reversed([each for each in opening if each.time_ns >= start_ns]):
            self.note(entry)

    def note(self, entry: Entry) -> None:
        if self._bag.types[entry.topic] == TF:
            self._tf.add(entry.message)
        else:
            self._newest[entry.topic] = entry

    def frame(self, entry: Entry, camera: str) -> Frame:
        topic, time_ns, message = entry
        decode = decode_image if self._bag.types[topic] == IMAGE else decode_compressed
        info, odometry = self._newest.get(info_topic(topic)), self._newest.get(self._odometry)
        if odometry and abs(time_ns - odometry.time_ns) > ODOMETRY_MAX_AGE_NS:
            odometry = None
        return Frame(
            decode(message),
            camera=camera,
            stamp_ns=stamp_ns(message.header.stamp) or time_ns,
            source=topic,
            frame_id=message.header.frame_id,
            sequence=str(self._bag.path),
            intrinsics=intrinsics(info.message, rectified=is_rectified(topic)) if info else None,
            mount=self._tf.mount(message.header.frame_id) or Mount(),
            ego=ego_motion(odometry.message) if odometry else None,
        )


def _pixel_format(message: Any) -> str:
    return (message.encoding if hasattr(message, "encoding") else message.format).lower()


def _is_picture(topic: str, message: Any) -> bool:
    """False for depth maps and for a simulator's label images."""
    depth = _pixel_format(message).startswith(("16uc1", "32fc1", "64fc1"))
    return not depth and not topic.endswith("/compressedDepth") and "segmentation" not in topic


def _is_grey(message: Any) -> bool:
    return _pixel_format(message).startswith("mono")
