"""Pick a command, run it, and turn a failure into one line and an exit status.

A command is a module of this package with `add_arguments(parser)` and `run(args)`. It imports
what is slow to load inside `run`, so that `--help` answers at once. This module imports next to
nothing until Ctrl-C is taken care of.
"""

from __future__ import annotations

import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from piculet_ros import __version__
from piculet_ros.errors import PiculetError
from piculet_ros.nodes.signals import Interrupts

if TYPE_CHECKING:
    import argparse

COMMANDS = {
    "perceive": "print the facts in pictures, a video or a bag",
    "ask": "answer a question about a picture, or ask the running graph",
    "up": "start the ROS graph",
    "demo": "play a clip through the ROS graph and ask about it",
    "view": "serve a page on localhost for the running graph",
    "review": "ask questions all through a recorded drive",
    "build": "prepare models and engines, so that everything works offline",
    "doctor": "say what is installed, what will run, and how to mend the rest",
    "faces": "manage a gallery of known faces",
    "eval": "score the answers to labelled questions",
    "calibrate": "measure the error at each depth and size, for the governor",
    "plan": "say what a measured machine can sustain within a budget",
    "feedback": "rate or correct an answer, and manage what is stored",
    "tune": "train an adapter on feedback or labelled questions",
    "bench": "time Piculet beside the alternatives",
    "play": "replay a bag, a video or a folder onto ROS topics",
    "nuscenes": "write a nuScenes scene as a ROS 2 bag",
}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    import argparse

    parser = argparse.ArgumentParser(
        prog="piculet", description="Scene facts from cameras, and answers checked against them."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name in argv[:1]:
            module = import_module(f"piculet_ros.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # This is the whole process, and Ctrl-C as it exits needs no traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    interrupts = Interrupts()
    try:
        with interrupts:
            return _run(sys.argv[1:] if argv is None else argv)
    except (KeyboardInterrupt, Exception) as error:
        # On its way out, an interrupt may have been turned into any other exception.
        if interrupts.number or isinstance(error, KeyboardInterrupt):
            return 128 + (interrupts.number or signal.SIGINT)
        if not isinstance(error, PiculetError | OSError | ImportError):
            raise
        return _report(error)


def _run(argv: Sequence[str]) -> int:
    import logging

    logging.basicConfig(format="piculet: %(message)s")
    args = parse(argv)
    return int(args.run(args) or 0)


def _report(error: Exception) -> int:
    from piculet_ros.cli.output import printable

    if isinstance(error, BrokenPipeError):
        # The reader, such as `head`, has left. Python would flush to it again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    cure = "; `piculet doctor` says how to mend it" if isinstance(error, ImportError) else ""
    print(printable(f"piculet: {error}{cure}"), file=sys.stderr)
    return 1
