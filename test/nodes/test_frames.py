from types import SimpleNamespace

import numpy as np
import pytest
from rclpy.serialization import serialize_message

from piculet_ros.nodes.clock import Moment
from piculet_ros.nodes.frames import write_image
from piculet_ros.nodes.perception.camera import Camera
from piculet_ros.nodes.perception.rig import Rig
from piculet_ros.nodes.perception.store import FRAMES_KEPT, FrameStore
from piculet_ros.nodes.settings import MAX_RATE_HZ, CameraSettings
from piculet_ros.scene.frame import Frame
from piculet_ros.sources.bags.types import IMAGE

pytestmark = pytest.mark.ros


def test_a_slow_answer_keeps_its_other_cameras_while_quick_ones_peek():
    store = FrameStore()

    def add(stamp_ns):
        for camera in ("front", "rear"):
            store.add(Frame(np.zeros((1, 1, 3), np.uint8), camera, stamp_ns))

    add(0)
    assert store.get("front", 0)
    for stamp_ns in range(1, FRAMES_KEPT + 2):
        add(stamp_ns)
        assert store.get("front", stamp_ns, peek=True)
    assert store.get("rear", 0) and not store.get("rear", 1)


@pytest.mark.parametrize("rate_hz", [240, 1000])
def test_only_frames_beyond_the_limit_on_the_rate_are_dropped(rate_hz):
    node = SimpleNamespace(now=lambda: Moment(0, tick / rate_hz), topic_name=str)
    settings, tick = CameraSettings("/front/image_raw"), 0
    rig = Rig(node, {"front": settings}, "")
    camera = Camera(node, "front", settings, rig, 2.0, lambda _: None)
    data = serialize_message(write_image(Frame(np.zeros((32, 32, 3), np.uint8))))
    while tick < rate_hz:
        camera.subscription.receive(IMAGE, data)
        tick += 1
    assert camera.received == min(rate_hz, MAX_RATE_HZ)
    assert camera.too_fast == (rate_hz > MAX_RATE_HZ)
