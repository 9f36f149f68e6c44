"""Time the perception node from inside, for `piculet bench stream`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from time import perf_counter, sleep

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message

from piculet_ros.nodes import dds
from piculet_ros.nodes.context import NO_LOG_FILE, init_ros
from piculet_ros.nodes.frames import write_image
from piculet_ros.nodes.perception.node import PerceptionNode
from piculet_ros.nodes.settings import MAX_RATE_HZ
from piculet_ros.scene.facts import SceneFacts
from piculet_ros.scene.frame import Frame, Pixels
from piculet_ros.scene.plan import Plan
from piculet_ros.sources.bags.types import IMAGE
from piculet_ros.specialists.pipeline import Pipeline

_LENS = ["cameras.front.topic:=/unused", "cameras.front.fov_deg:=65", "cameras.front.height_m:=1.5"]


def time_perception(
    pipeline: Pipeline, pictures: Iterable[Pixels], period_ns: int
) -> Iterator[float]:
    """Seconds from the callback's start to the published facts, with every frame examined."""
    ended: SimpleQueue[float] = SimpleQueue()

    class Timed(PerceptionNode):
        def _on_facts(self, frame: Frame, facts: SceneFacts) -> None:
            super()._on_facts(frame, facts)
            ended.put(perf_counter())

    dds.keep_to_this_machine()
    options = ["-r", f"__ns:=/bench_{os.getpid()}", *(x for each in _LENS for x in ("-p", each))]
    init_ros([*NO_LOG_FILE, *options])
    node, executor = Timed(lambda _: pipeline), SingleThreadedExecutor()
    executor.add_node(node)
    try:
        node.trigger_configure()
        node.trigger_activate()
        while not node.stream:
            executor.spin_once()
        node.stream.apply(Plan({"front": float("inf")}))
        for number, rgb in enumerate(pictures, 1):
            data = serialize_message(write_image(Frame(rgb, stamp_ns=number * period_ns)))
            sleep(1 / MAX_RATE_HZ)
            start_s = perf_counter()
            node.cameras[0].subscription.receive(IMAGE, data)
            yield ended.get(timeout=10) - start_s
            while not ended.empty():  # The first frames are carried as well as examined.
                ended.get()
    finally:
        node.destroy_node()
        rclpy.shutdown()
