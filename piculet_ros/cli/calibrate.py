"""`piculet calibrate`: measure a pair of models on labelled questions."""

from __future__ import annotations

import argparse
from pathlib import Path

from piculet_ros.cli.options import add_json, add_settings, read_settings
from piculet_ros.cli.output import print_json, printable
from piculet_ros.errors import InputError
from piculet_ros.reasoning.settings import ReasonerSettings
from piculet_ros.specialists.settings import PerceptionSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("questions", type=Path, help="a question file with true short answers")
    parser.add_argument(
        "--boxes",
        type=Path,
        metavar="LABELS",
        help="COCO labels of the same pictures; with them the evidence weights are fitted too",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("calibration"),
        metavar="FOLDER",
        help="for curve.json and weights.json (default: %(default)s)",
    )
    add_json(parser)
    add_settings(parser, ReasonerSettings)
    add_settings(parser, PerceptionSettings)


def run(args: argparse.Namespace) -> None:
    from piculet_ros.api import Piculet
    from piculet_ros.evaluation.calibration import calibrate
    from piculet_ros.evaluation.questions import read_questions
    from piculet_ros.evaluation.truth import read_truths

    questions = read_questions(args.questions.absolute(), labelled=True)
    truths = read_truths(args.boxes.absolute())[0] if args.boxes else []
    if args.boxes and not {truth.path for truth in truths} & {each.image for each in questions}:
        raise InputError(f"{args.boxes} labels none of the pictures of {args.questions}")
    args.out.mkdir(parents=True, exist_ok=True)
    settings = read_settings(args, PerceptionSettings), read_settings(args, ReasonerSettings)
    curve, weights = calibrate(Piculet(*settings), questions, truths)
    curve.write(args.out / "curve.json")
    if weights:
        weights.write(args.out / "weights.json")
    for size, errors in curve.errors.items():
        if args.json:
            print_json({"detector_size": size, "error_by_depth": errors})
        else:
            shown = ", ".join(f"{error:.1%}" for error in errors)
            print(f"at {size} pixels, wrong at depth 0 and up: {shown}")
    if not args.json:
        print(printable(f"Wrote {args.out}: see the `curve` and `weights` parameters."))
