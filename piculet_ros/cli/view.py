"""`piculet view`: a page on localhost for the running graph."""

from __future__ import annotations

import argparse
from contextlib import suppress

from piculet_ros.errors import InputError
from piculet_ros.nodes.settings import NAMESPACE
from piculet_ros.nodes.supervisor import require_ros


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=8642, help="0 is any free one (default: 8642)")
    parser.add_argument("--namespace", default=NAMESPACE, help="(default: %(default)s)")


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port < 2**16:
        raise InputError(f"--port is {args.port}; it must be from 0 to 65535")
    require_ros()
    from piculet_ros.nodes.live import Live
    from piculet_ros.view.server import HOST, open_server

    with suppress(KeyboardInterrupt), Live(args.namespace) as live:
        server = open_server(live, args.port)
        print(f"http://{HOST}:{server.port}/", flush=True)
        server.serve_forever()
