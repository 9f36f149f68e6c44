"""Joins the nodes' reports to the governor, and publishes its plans."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from diagnostic_msgs.msg import DiagnosticStatus
from rcl_interfaces.msg import SetParametersResult
from rclpy.parameter import Parameter

from piculet_msgs import msg
from piculet_ros.budget.settings import GovernorSettings
from piculet_ros.errors import PiculetError
from piculet_ros.nodes import plans
from piculet_ros.nodes.base import ERROR, OK, WARN, PiculetNode
from piculet_ros.nodes.settings import checked, read_group

if TYPE_CHECKING:
    from piculet_ros.budget.governor import Decision, Governor

WAITING = "waiting for perception to time a look"


class GovernorNode(PiculetNode):
    def __init__(self) -> None:
        super().__init__("governor")
        self._settings = read_group(GovernorSettings, self.values)
        self._reports: deque[msg.ReasonerLoad] = deque(maxlen=10)
        """The reasoner's, since the last plan."""
        if self._settings.curve:  # A mistake in it must show at once.
            self._governor.configure(self._settings)
        self._decision: Decision | None = None
        self._failure, self._heard_s = "", -inf
        self._plans = self.create_publisher(msg.Plan, "plan", 1)
        self.create_subscription(msg.PerceptionLoad, "perception_load", self._on_perception, 10)
        self.create_subscription(msg.ReasonerLoad, "reasoner_load", self._on_reasoner, 10)
        self.add_on_set_parameters_callback(self._on_parameters)
        self.every(plans.PERIOD_S, self._plan)

    @cached_property
    def _governor(self) -> Governor:
        """The solver takes a second to import, which would hold up perception's first look."""
        from piculet_ros.budget.governor import Governor

        return Governor(self._settings)

    def _on_perception(self, message: msg.PerceptionLoad) -> None:
        if message.looks or self._heard_s > -inf:
            self._governor.hear_perception(plans.read_perception_load(message))
            self._heard_s = self.now().steady_s

    def _on_reasoner(self, message: msg.ReasonerLoad) -> None:
        self._reports.append(message)

    def _on_parameters(self, parameters: Sequence[Parameter]) -> SetParametersResult:
        live = {spec.name for spec in GovernorSettings.specs()}
        given = {each.name: each.value for each in parameters if each.name in live}
        try:
            settings = replace(self._settings, **checked("governor", given))
            self._governor.configure(settings)
        except PiculetError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._settings = settings
        return SetParametersResult(successful=True)

    def _plan(self) -> None:
        self._decision, self._failure = None, ""
        if not self.active or self.now().steady_s - self._heard_s > plans.VALID_S:
            return
        try:
            while self._reports:
                self._governor.hear_reasoner(plans.read_reasoner_load(self._reports.popleft()))
            self._decision = self._governor.decide()
        except Exception as error:  # With no plan, the other nodes go back to their settings.
            self._failure = str(error) or repr(error)
        if decision := self._decision:
            message = plans.write_plan(decision.plan, decision.weights)
            message.header.stamp = self.get_clock().now().to_msg()
            message.budget_s = self._settings.budget_s
            for name, value in vars(decision).items():
                if hasattr(message, name):
                    setattr(message, name, value)
            self._plans.publish(message)

    def diagnose(self) -> Iterator[DiagnosticStatus]:
        if not (decision := self._decision):
            yield self.status("plan", ERROR if self._failure else WARN, self._failure or WAITING)
            return
        yield self.status(
            "plan",
            WARN if decision.conflicts else OK,
            decision.explanation if decision.conflicts else "every demand is met",
            explanation=decision.explanation,
            latency_s=decision.latency_s,
            solve_s=decision.solve_s,
        )
