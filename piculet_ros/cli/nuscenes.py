"""`piculet nuscenes DATAROOT --scene NAME -o BAG`"""

from __future__ import annotations

import argparse
from pathlib import Path

from piculet_ros.cli.output import printable
from piculet_ros.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataroot", type=Path, metavar="DATAROOT", help="the unpacked dataset")
    parser.add_argument("--scene", metavar="NAME", help="the scene; leave it out to list them")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="BAG", help="a new folder (default: the scene's name)"
    )
    parser.add_argument(
        "--version", help="the tables' folder, such as v1.0-mini (default: one with the scene)"
    )


def run(args: argparse.Namespace) -> None:
    from piculet_ros.sources.nuscenes.convert import convert
    from piculet_ros.sources.nuscenes.tables import scene_names

    if args.scene is None:
        if args.output:
            raise InputError("name a scene with --scene; without -o, this command lists them")
        for version, scenes in scene_names(args.dataroot, args.version).items():
            for scene in scenes:
                print(printable(f"{version}  {scene}"))
        return
    bag = args.output or Path(args.scene)
    count = convert(args.dataroot, args.scene, bag, args.version)
    print(f"wrote {bag} with {count} picture{'s' * (count != 1)}")
