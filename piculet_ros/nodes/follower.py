"""How a node follows the governor's plan."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from piculet_msgs import msg
from piculet_ros.errors import InputError
from piculet_ros.nodes.base import PiculetNode
from piculet_ros.nodes.plans import PERIOD_S, VALID_S, read_plan
from piculet_ros.scene.plan import Plan


class Follower:
    """Holds the plan in force: the newest, or an empty one once that has run out."""

    def __init__(self, node: PiculetNode, on_plan: Callable[[Plan], None] = lambda _: None) -> None:
        self.plan, self.budget_s = Plan(), inf
        self._node, self._on_plan, self._until_s = node, on_plan, inf
        node.create_subscription(msg.Plan, "plan", self._hear, 1)
        node.every(PERIOD_S / 2, self._expire)

    def _hear(self, message: msg.Plan) -> None:
        try:
            plan = read_plan(message)
        except InputError as error:
            self._node.get_logger().warning(f"ignoring a plan: {error}", throttle_duration_sec=60)
            return
        valid_s = message.valid_s if message.valid_s > 0 else VALID_S
        budget_s = message.budget_s if message.budget_s > 0 else inf
        self._adopt(plan, budget_s, self._node.now().steady_s + valid_s)

    def _expire(self) -> None:
        if self._node.now().steady_s > self._until_s:
            self._adopt(Plan(), inf, inf)

    def _adopt(self, plan: Plan, budget_s: float, until_s: float) -> None:
        self.plan, self.budget_s, self._until_s = plan, budget_s, until_s
        self._on_plan(plan)
