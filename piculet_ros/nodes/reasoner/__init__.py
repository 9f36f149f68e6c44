"""The reasoner node: the `ask` action, answered from perception's facts and frames."""

from piculet_ros.nodes.process import run


def main() -> None:
    run("reasoner")
