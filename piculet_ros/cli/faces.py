"""`piculet faces`: enrol, list and remove the people whom perception may name."""

from __future__ import annotations

import argparse
from pathlib import Path

from piculet_ros.cli.options import add_json
from piculet_ros.cli.output import print_json, printable
from piculet_ros.specialists.settings import BACKENDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    add = actions.add_parser("add", help="enrol a person, or add photos of one")
    add.add_argument("name", metavar="NAME")
    add.add_argument("photos", metavar="PHOTO", nargs="+", type=Path, help="shows only that person")
    add.add_argument(
        "--face-models", required=True, help="SCRFD and ArcFace models: a hub name or a folder"
    )
    add.add_argument("--backend", choices=BACKENDS, default="auto", help="what runs the models")
    show = actions.add_parser("list", help="print who is enrolled")
    add_json(show)
    remove = actions.add_parser("remove", help="forget a person")
    remove.add_argument("name", metavar="NAME")
    for command, action in ((add, _add), (show, _list), (remove, _remove)):
        command.add_argument("--gallery", required=True, type=_path, help="the gallery's file")
        command.set_defaults(action=action)


def run(args: argparse.Namespace) -> None:
    args.action(args)


def _path(text: str) -> Path:
    return Path(text).expanduser()


def _add(args: argparse.Namespace) -> None:
    from piculet_ros.sources.images import read_image
    from piculet_ros.specialists.faces.arcface import FaceEmbedder
    from piculet_ros.specialists.faces.gallery import editing, valid_name
    from piculet_ros.specialists.faces.models import FaceModels
    from piculet_ros.specialists.faces.reader import embed_portrait
    from piculet_ros.specialists.faces.scrfd import FaceFinder

    name = valid_name(args.name)
    models = FaceModels.find(args.face_models)
    finder, embedder = FaceFinder(models, args.backend), FaceEmbedder(models, args.backend)
    embeddings = [embed_portrait(finder, embedder, read_image(p), str(p)) for p in args.photos]
    with editing(args.gallery) as gallery:
        for embedding in embeddings:
            gallery.add(name, embedding, embedder.identity)
    print(_line(name, len(gallery.people[name])))


def _list(args: argparse.Namespace) -> None:
    from piculet_ros.specialists.faces.gallery import Gallery

    for name, photos in sorted(Gallery.read(args.gallery).people.items()):
        if args.json:
            print_json({"name": name, "photos": len(photos)})
        else:
            print(_line(name, len(photos)))


def _remove(args: argparse.Namespace) -> None:
    from piculet_ros.specialists.faces.gallery import Gallery, editing

    Gallery.read(args.gallery)  # a mistyped path is an error, and not an empty gallery
    with editing(args.gallery) as gallery:
        gallery.remove(args.name)


def _line(name: str, photos: int) -> str:
    return printable(f"{name}: {photos} photo{'s' * (photos != 1)}")
