"""What an adapter reads: the main directions in which its layers' inputs differ between lessons.

Those inputs are nearly all the question's form, and very little the picture. LoRA from a random
start learns the usual answer and little else. So its first factor is fixed to the principal
components, with the faint ones turned up, and only its second is trained.

The same directions occur in any other text, where they would turn a description into "Yes. Yes."
So each is bent until it reads about the same from the lessons, and next to nothing from bystanders.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from piculet_ros.feedback.tuning.models import Policy
from piculet_ros.feedback.tuning.tree import Node

Lora = dict[str, Tensor]
"""An adapter's weights, under PEFT's names. Empty is the base model."""

ADAPTED = "mlp.down_proj"

_WORDING_DIRECTIONS = 16
"""Those in which wordings of one question differ most are left out."""
_FAINTEST = 1 / 200
"""A direction weaker than this share of the strongest is turned up no further."""
_STEP = 1 / 16
"""Makes the learning rate a share of the model's own states, whatever their size."""
_BYSTANDER_WEIGHT = 1.0
_STIFFNESS = 0.05
"""How hard a direction is to bend, as a share of an input's mean square."""
_CHUNK = 64


@torch.no_grad()
def untrained(
    policy: Policy, groups: Sequence[Sequence[Node]], bystanders: Sequence[Node], rank: int
) -> Lora:
    """An adapter that changes nothing yet.

    Each node is a token that an answer follows. Those of a group differ only in the wording.
    """
    leaves, lora = [leaf for group in groups for leaf in group], {}
    adapted = [name for name, _ in policy.named_modules() if name.endswith(ADAPTED)]
    for depth, name in enumerate(adapted, 1):
        inputs, outputs = _seen_by(policy, name, depth, leaves)
        spread = [each - each.mean(0) for each in inputs.split([len(group) for group in groups])]
        _, wording = _principal(torch.cat(spread), _WORDING_DIRECTIONS)
        sizes, directions = _principal(inputs - inputs @ wording @ wording.T, rank)
        # Faint directions are turned halfway up to the mean, and strong ones down to it.
        divisors = torch.maximum(sizes, (sizes * sizes.mean()).sqrt())
        gains = _STEP * outputs.square().mean().sqrt() / divisors
        deaf = _deaf_to(_seen_by(policy, name, depth, bystanders)[0], inputs, directions * gains)
        lora[f"base_model.model.{name}.lora_A.weight"] = deaf.T.contiguous()
        lora[f"base_model.model.{name}.lora_B.weight"] = torch.zeros(outputs.shape[1], rank)
    return lora


def _seen_by(
    policy: Policy, name: str, depth: int, leaves: Sequence[Node]
) -> tuple[Tensor, Tensor]:
    """At each leaf, the input of the named projection and the output of its layer."""
    inputs: list[Tensor] = []
    outputs = []
    with policy.get_submodule(name).register_forward_pre_hook(lambda _, x: inputs.append(x[0])):
        for start in range(0, len(leaves), _CHUNK):
            outputs.append(policy.states(leaves[start : start + _CHUNK], {}, depth))
    return torch.cat(inputs).cpu(), torch.cat(outputs).cpu()


def _principal(rows: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The root mean square of the rows along their strongest directions, and those as columns."""
    squares, directions = torch.linalg.eigh(_moment(rows))
    return squares[-count:].clamp(min=squares[-1] * _FAINTEST**2).sqrt(), directions[:, -count:]


def _deaf_to(others: Tensor, lessons: Tensor, directions: Tensor) -> Tensor:
    """A ridge regression: onto the same readings from `lessons`, and onto zero from `others`."""
    kept = _moment(lessons) + _STIFFNESS * lessons.square().mean() * torch.eye(len(directions))
    return torch.linalg.solve(kept + _BYSTANDER_WEIGHT * _moment(others), kept @ directions)


def _moment(rows: Tensor) -> Tensor:
    return rows.T @ rows / len(rows)
