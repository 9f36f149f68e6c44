"""Run Llama layers on a tree of tokens, so that a prefix shared by many rows is read once.

A picture is 64 tokens and a question about 18, and the two replies of a pair differ in one. Row by
row, nine tenths of the work would be repeated.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers.models.llama.modeling_llama import apply_rotary_pos_emb


@dataclass(eq=False, slots=True)
class Node:
    """One token after one particular prefix."""

    parent: Node | None
    position: int
    embedding: Tensor
    state: Tensor | None = None
    """What the frozen part of the model makes of it."""
    children: dict[int, Node] = field(default_factory=dict)


Memory = dict[Node, Tensor]
"""The keys and values of each node that a stack of layers has read: layer, 2, head, channel."""


def lineage(leaves: Iterable[Node]) -> list[Node]:
    """The leaves and all their ancestors, each once, parents first."""
    found: set[Node] = set()
    nodes: list[Node] = []
    for leaf in leaves:
        node: Node | None = leaf
        path = []
        while node and node not in found:
            found.add(node)
            path.append(node)
            node = node.parent
        nodes += reversed(path)
    return nodes


def read(
    layers: Sequence[Any],
    rotary: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]],
    nodes: Sequence[Node],
    memory: Memory,
    wanted: Sequence[Node],
    inputs: Callable[[Sequence[Node]], Tensor],
) -> Tensor:
    """Read the nodes that `memory` lacks, add them to it, and return the outputs of `wanted`.

    `nodes` is a lineage, and none of `wanted` is in memory yet. The last layer is left half done:
    `feed_forward` finishes it.
    """
    old, new = [n for n in nodes if n in memory], [n for n in nodes if n not in memory]
    x = inputs(new)
    past = torch.stack([memory[node] for node in old]) if old else None
    column = {node: index for index, node in enumerate(old + new)}
    sees = np.eye(len(nodes), dtype=bool)
    for node in nodes:
        if node.parent:
            sees[column[node]] |= sees[column[node.parent]]
    mask = torch.from_numpy(sees[len(old) :]).to(x.device)
    cos, sin = rotary(x, torch.tensor([[node.position for node in new]], device=x.device))
    rows = [column[node] - len(old) for node in wanted]
    written = []
    for index, layer in enumerate(layers):
        attention, y = layer.self_attn, layer.input_layernorm(x)
        q, k, v = (
            project(y).unflatten(1, (-1, attention.head_dim))
            for project in (attention.q_proj, attention.k_proj, attention.v_proj)
        )
        q, k = apply_rotary_pos_emb(q, k, cos[0], sin[0], unsqueeze_dim=1)
        kv = torch.stack([k, v], 1)
        written.append(kv.detach().half())
        if layer is layers[-1]:  # No later layer attends to the other nodes.
            x, q, mask = x[rows], q[rows], mask[rows]
        kv = kv if past is None else torch.cat([past[:, index].to(kv), kv])
        x = x + attention.o_proj(_attend(q, kv, mask))
        if layer is not layers[-1]:
            x = feed_forward(layer, x)
    memory.update(zip(new, torch.stack(written, 1), strict=True))
    return x


def feed_forward(layer: Any, x: Tensor) -> Tensor:
    return x + layer.mlp(layer.post_attention_layernorm(x))


def _attend(q: Tensor, kv: Tensor, mask: Tensor) -> Tensor:
    k, v = kv.permute(1, 2, 0, 3)[:, None]
    heads = scaled_dot_product_attention(q.transpose(0, 1)[None], k, v, mask, enable_gqa=True)
    return heads[0].transpose(0, 1).flatten(1)
