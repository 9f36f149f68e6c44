"""Pixels between processes: a frame as a message, and fetching one from perception."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from time import monotonic, sleep

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from piculet_msgs.srv import GetFrame
from piculet_ros.errors import PiculetError
from piculet_ros.nodes.messages import write_stamp
from piculet_ros.scene.facts import SceneFacts
from piculet_ros.scene.frame import Frame, Pixels
from piculet_ros.sources.encodings import decode_image

SERVICE = "get_frame"
FETCH_TIMEOUT_S = 5.0

Wait = Callable[[Callable[[], object], float], bool]


class FrameUnavailable(PiculetError):
    """Perception no longer has the frame, or does not reply."""


def write_image(frame: Frame) -> Image:
    width, height = frame.resolution_wh
    # Given anything but an array.array, rclpy checks the bytes one by one.
    pixels = array("B")
    pixels.frombytes(np.ascontiguousarray(frame.rgb).data)
    header = Header(stamp=write_stamp(frame.stamp_ns), frame_id=frame.frame_id)
    return Image(
        header=header, width=width, height=height, encoding="rgb8", step=3 * width, data=pixels
    )


def _sleep_until(done: Callable[[], object], timeout_s: float) -> bool:
    due_s = monotonic() + timeout_s
    while not done() and monotonic() < due_s:
        sleep(0.001)
    return bool(done())


class FrameFetcher:
    """A fetch blocks. On the thread that spins the node, give a `wait` that spins it."""

    def __init__(self, node: Node, wait: Wait = _sleep_until) -> None:
        self._client, self._wait = node.create_client(GetFrame, SERVICE), wait

    def fetch(self, facts: SceneFacts, *, peek: bool = False) -> Pixels:
        request = GetFrame.Request(
            camera=facts.camera, stamp=write_stamp(facts.stamp_ns), peek=peek
        )
        if self._wait(self._client.service_is_ready, FETCH_TIMEOUT_S):
            reply = self._client.call_async(request)
            if not self._wait(reply.done, FETCH_TIMEOUT_S):
                self._client.remove_pending_request(reply)
            elif reply.result().found:
                return decode_image(reply.result().image)
            else:
                raise FrameUnavailable(f"perception no longer has that frame of {facts.source}")
        raise FrameUnavailable(f"perception does not reply with the frame of {facts.source}")
