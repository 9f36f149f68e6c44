import numpy as np
import pytest

from piculet_ros.nodes.perception.store import FRAMES_KEPT, FrameStore
from piculet_ros.scene.frame import Frame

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
