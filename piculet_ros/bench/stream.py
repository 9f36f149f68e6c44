"""Time perception on a 10 Hz stream, and our own work around the models. Watch its memory.

Our own work is timed in the real node, from the callback's start on a raw 1600x900 image to the
published facts. The models are taken out by replaying what the real detector found. It needs ROS.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from statistics import median, quantiles
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from piculet_ros.bench import frames
from piculet_ros.cli.options import positive, read_settings
from piculet_ros.errors import InputError
from piculet_ros.specialists.settings import PerceptionSettings

if TYPE_CHECKING:
    from piculet_ros.scene.facts import SceneFacts
    from piculet_ros.scene.frame import Frame
    from piculet_ros.specialists.pipeline import Pipeline

_DISTINCT_FRAMES = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    frames.add_input(parser, 150)
    parser.add_argument(
        "--replayed",
        type=positive,
        default=10_000,
        help="frames through the node with the models taken out (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> None:
    from piculet_ros.bench.drive import PERIOD_NS, to_and_fro
    from piculet_ros.budget.memory import memory_mb
    from piculet_ros.nodes.supervisor import require_ros
    from piculet_ros.specialists.pipeline import Pipeline

    require_ros()
    from piculet_ros.nodes.stopwatch import time_perception

    if min(args.frames, args.replayed) < 20:
        raise InputError("a stream needs 20 frames or more")
    clip = frames.read(args.input, _DISTINCT_FRAMES)
    clip = [replace(frame, rgb=frames.at_nominal_size(frame), camera="camera") for frame in clip]
    pipeline = Pipeline.load(read_settings(args, PerceptionSettings))
    found = [pipeline.detect([frame])[0] for frame in clip]
    order = to_and_fro(range(len(clip)))
    row = {"benchmark": "stream", **_live(pipeline, [clip[n] for n in order], args.frames)}

    replay = cycle([found[n]] for n in order)
    pipeline.detector.detect = lambda *_: next(replay)  # type: ignore[method-assign]
    pictures = islice(cycle(clip[n].rgb for n in order), args.replayed)
    own_ms, memories_mb = [], []
    for seconds in time_perception(Pipeline(pipeline.detector, {}), pictures, PERIOD_NS):
        own_ms.append(1000 * seconds)
        memories_mb.append(memory_mb())
    row |= {
        "replayed_frames": len(own_ms),
        "detections_a_frame": median(map(len, found)),
        "own_work_median_ms": median(own_ms),
        "own_work_p95_ms": quantiles(own_ms, n=20)[-1],
        "memory_at_a_tenth_mb": memories_mb[len(memories_mb) // 10],
        "memory_at_the_end_mb": memories_mb[-1],
    }
    frames.show(row, args)


def _live(pipeline: Pipeline, clip: Sequence[Frame], count: int) -> dict[str, Any]:
    """Counted from the first look's end: before it there is nothing to carry."""
    from piculet_ros.bench.drive import PERIOD_NS
    from piculet_ros.scene.facts import Look
    from piculet_ros.specialists.stream import Stream

    heard: list[SceneFacts] = []
    stream = Stream(pipeline, lambda _, facts: heard.append(facts))
    counted: list[int] = []
    start_s = monotonic()
    for number, frame in enumerate(cycle(clip)):
        sleep(max(start_s + number * PERIOD_NS / 1e9 - monotonic(), 0))
        counted += [number * PERIOD_NS] if heard else []
        stream.submit(replace(frame, stamp_ns=number * PERIOD_NS, source="", sequence="live"))
        if len(counted) == count:
            break
    stream.close()
    seen = [facts for facts in heard if facts.look in (Look.EXAMINED, Look.CARRIED)]
    seconds = count * PERIOD_NS / 1e9
    return {
        "frames": count,
        "frames_with_facts": len({facts.stamp_ns for facts in seen} & set(counted)),
        "looks_hz": sum(facts.look is Look.EXAMINED for facts in seen) / seconds,
        "greatest_detection_age_s": max((facts.detection_age_s for facts in seen), default=None),
    }
