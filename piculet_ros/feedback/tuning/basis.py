"""What an adapter reads: the main directions in which its layers' inputs differ between lessons.

Those inputs are nearly all the question's form, and a hundredth the picture. LoRA from a random
start learns the usual answer and little else. So its first factor is fixed to the principal
components, with the faint ones turned up, and only its second is trained.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from piculet_ros.feedback.tuning.models import Policy
from piculet_ros.feedback.tuning.tree import Node

Lora = dict[str, Tensor]
"""An adapter's weights, under PEFT's names. Empty is the base model."""

ADAPTED = "mlp.down_proj"

_FAINTEST = 1 / 200
"""A direction weaker than this share of the strongest is turned up no further."""
_STEP = 1 / 16
"""Makes the learning rate a share of the model's own states, whatever their size."""
_CHUNK = 64


@torch.no_grad()
def untrained(policy: Policy, leaves: Sequence[Node], rank: int) -> Lora:
    """An adapter that changes nothing yet. `leaves` are the tokens that answers follow."""
    moments: dict[str, Tensor] = defaultdict(lambda: torch.zeros(()))
    for name, module in policy.named_modules():
        if name.endswith(ADAPTED):

            def add(_: object, inputs: tuple[Tensor], name: str = name) -> None:
                moments[name] = moments[name] + (inputs[0].T @ inputs[0]).cpu() / len(inputs[0])

            module.register_forward_pre_hook(add)
    chunks = [leaves[start : start + _CHUNK] for start in range(0, len(leaves), _CHUNK)]
    states = torch.cat([policy.states(chunk, {}) for chunk in chunks]).cpu()
    lora = {}
    for name, moment in moments.items():
        variances, directions = torch.linalg.eigh(moment / len(chunks))
        spreads = variances[-rank:].clamp(min=variances[-1] * _FAINTEST**2).sqrt()
        gains = _STEP * states.square().mean().sqrt() / (spreads * spreads.mean()).sqrt()
        lora[f"base_model.model.{name}.lora_A.weight"] = (directions[:, -rank:] * gains).T
        lora[f"base_model.model.{name}.lora_B.weight"] = torch.zeros(states.shape[1], rank)
    return lora
