"""The governor node: measured costs in, a plan out, once a second."""

from piculet_ros.nodes.process import run


def main() -> None:
    run("governor")
