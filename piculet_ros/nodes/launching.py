"""A scenario as the actions of `ros2 launch`. Only the launch files import this."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.substitutions import ExecutableInPackage

from launch import Action, LaunchContext, LaunchDescription
from piculet_ros.errors import PiculetError
from piculet_ros.nodes.dds import free_shared_memory
from piculet_ros.nodes.graph import RESPAWN_DELAY_S, Graph, absolute_name, ros_arguments
from piculet_ros.nodes.scenarios import Argument

PACKAGE = "piculet_ros"


def describe(
    arguments: Iterable[Argument], start: Callable[[LaunchContext], list[Action]]
) -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text, choices=choices)
        for name, default, text, choices in arguments
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=start)])


def nodes(context: LaunchContext, graph: Graph) -> list[Action]:
    given = context.launch_configurations
    return [
        Node(
            package=PACKAGE,
            executable=name,
            namespace=absolute_name(given["namespace"]),
            ros_arguments=ros_arguments(parameters),
            respawn=given["respawn"] == "true",
            respawn_delay=RESPAWN_DELAY_S,
            on_exit=lambda *_: free_shared_memory(),
            output="screen",
        )
        for name, parameters in graph.items()
    ]


def piculet(context: LaunchContext) -> list[str]:
    """The installed command, whose first line names the Python that has its libraries."""
    return [ExecutableInPackage("piculet", PACKAGE).perform(context)]


def player(command: list[str]) -> Action:
    def end_launch_on_failure(exited: Any, context: LaunchContext) -> None:
        if exited.returncode and not context.is_shutdown:
            raise PiculetError("there is nothing to play; the player's last line says why")

    return ExecuteProcess(
        cmd=command, name="player", output="screen", on_exit=end_launch_on_failure
    )
