"""The perception node: camera topics in, scene facts out."""

from piculet_ros.nodes.process import run


def main() -> None:
    run("perception")
