"""Time what needs no running graph, from Python and as a command, at one size and ten times it."""

from __future__ import annotations

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from piculet_ros.bench import frames
from piculet_ros.cli.options import add_json
from piculet_ros.cli.output import print_json

_CLIP_FRAMES = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", nargs="?", type=Path, metavar="INPUT", help="a street (default: the demo's)")
    add("--only", default="", metavar="WORD", help="just the jobs with this in their name")
    add_json(parser)


def run(args: argparse.Namespace) -> None:
    from piculet_ros.bench.timing import timed
    from piculet_ros.bench.workloads import Workloads

    with TemporaryDirectory() as folder:
        for job, size, prepare in Workloads(frames.read(args.input, _CLIP_FRAMES), Path(folder)):
            if args.only not in job:
                continue
            small_s, large_s = (timed(prepare(each)) for each in (size, 10 * size))
            if args.json:
                row = {"benchmark": "scale", "job": job, "size": size}
                print_json(row | {"seconds": small_s, "ten_times_seconds": large_s})
            else:
                print(
                    f"{job:<44}{size:>6}: {small_s:8.3f} s{10 * size:>8}: {large_s:8.3f} s",
                    flush=True,
                )
