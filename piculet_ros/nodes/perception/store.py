"""The pixels behind recent facts, kept for whoever fetches them."""

from __future__ import annotations

from collections import defaultdict, deque
from threading import Lock

from piculet_msgs.srv import GetFrame
from piculet_ros.nodes.frames import write_image
from piculet_ros.nodes.messages import read_stamp
from piculet_ros.scene.frame import Frame

FRAMES_KEPT = 6
"""For each camera: a fifth of a second at 30 looks a second, for facts to go and a call to come."""


class FrameStore:
    """Each camera's last few frames. Any thread may add.

    A caller that wants one camera now may want another of the same moment after seconds of thought.
    So each call also holds all that is in the store, until a call asks for something newer.
    A call that only peeks leaves what is held alone.
    """

    def __init__(self) -> None:
        self._lock = Lock()
        self._recent: dict[str, deque[Frame]] = defaultdict(lambda: deque(maxlen=FRAMES_KEPT))
        self._held: dict[tuple[str, int], Frame] = {}

    def add(self, frame: Frame) -> None:
        with self._lock:
            self._recent[frame.camera].append(frame)

    def get(self, camera: str, stamp: int, *, peek: bool = False) -> Frame | None:
        with self._lock:
            recent = {(f.camera, f.stamp_ns): f for kept in self._recent.values() for f in kept}
        key = camera, stamp
        if peek:
            return recent.get(key) or self._held.get(key)
        # A looping bag or a restarted simulator uses a stamp again, and the newer frame is meant.
        if key in recent and recent[key] is not self._held.get(key):
            self._held = recent
        return self._held.get(key)

    def serve(self, request: GetFrame.Request, response: GetFrame.Response) -> GetFrame.Response:
        if frame := self.get(request.camera, read_stamp(request.stamp), peek=request.peek):
            response.found, response.image = True, write_image(frame)
        return response
