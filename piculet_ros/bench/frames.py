"""The frames and questions that a benchmark runs on, and how it prints."""

from __future__ import annotations

import argparse
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from piculet_ros.cli.options import add_json, add_settings, positive
from piculet_ros.cli.output import print_json
from piculet_ros.specialists.settings import PerceptionSettings

if TYPE_CHECKING:
    from piculet_ros.scene.frame import Frame

QUESTIONS = (
    "Is there a pedestrian?",
    "How many cars are there?",
    "Is there a truck?",
    "Is there a traffic light?",
    "Is there a bus?",
    "Is there a bicycle?",
)
_NOMINAL_WH = (1600, 900)


def add_input(parser: argparse.ArgumentParser, frames: int) -> None:
    parser.add_argument(
        "input",
        nargs="?",
        type=Path,
        metavar="INPUT",
        help="a folder, video or bag (default: the demo's clip, at 1600x900)",
    )
    parser.add_argument("--frames", type=positive, default=frames, help="(default: %(default)s)")
    add_json(parser)
    add_settings(parser, PerceptionSettings)


def read(path: Path | None, most: int) -> list[Frame]:
    from dataclasses import replace

    from piculet_ros.cli.demo import street_clip
    from piculet_ros.sources import read_frames

    if path:
        return list(islice(read_frames(path), most))
    # The clip opens on a bare road.
    frames = islice(read_frames(street_clip()), 30, 30 + most)
    return [replace(frame, rgb=at_nominal_size(frame)) for frame in frames]


def at_nominal_size(frame: Frame) -> Any:
    import cv2

    return cv2.resize(frame.rgb, _NOMINAL_WH)


def show(row: dict[str, Any], args: argparse.Namespace) -> None:
    if args.json:
        return print_json(row)
    print(row["benchmark"], flush=True)
    for name, value in list(row.items())[1:]:
        print(f"  {name:<28}{f'{value:.4g}' if isinstance(value, float) else value}", flush=True)
