"""The MLLM as TRL's text-only trainers can use it: a frozen trunk, and a few layers to adapt.

A picture is one token, `<picture-7>`, which the trunk replaces by the picture's embeddings.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from copy import deepcopy
from types import SimpleNamespace
from typing import Any, cast

import torch
from torch import Tensor, nn
from transformers import GenerationConfig, PreTrainedModel
from transformers.modeling_outputs import SequenceClassifierOutput

from piculet_ros.errors import InputError
from piculet_ros.feedback.lessons import Lesson
from piculet_ros.feedback.tuning.tree import Memory, Node, feed_forward, lineage, read
from piculet_ros.reasoning import prompts
from piculet_ros.reasoning.mllm.escape import as_text
from piculet_ros.reasoning.mllm.smolvlm import template

_MEMORY_BYTES = 3 * 2**30
_ATTENTION_CELLS = 2**17
"""Tokens to read, times the tokens before them: past this, one pass costs more than two."""
_IGNORED = -100


class Trunk:
    """All that comes before the first adapted MLP. It never changes, so it reads a token once."""

    def __init__(
        self, model: Any, tokenizer: Any, pictures: Mapping[str, Tensor], adapted: int
    ) -> None:
        """`pictures` holds the embeddings of each photo, by its key."""
        self.text, self.head = model.model.text_model.requires_grad_(False), model.lm_head
        self.head.requires_grad_(False)
        self.depth = len(self.text.layers) - adapted
        if self.depth < 1:
            raise InputError(f"layers is {adapted}; it must be under {len(self.text.layers)}")
        self.device = self.head.weight.device
        self._names = {key: f"<picture-{number}>" for number, key in enumerate(pictures)}
        tokenizer.add_tokens(list(self._names.values()), special_tokens=True)
        tokenizer.eos_token = template.END
        self.tokenizer = tokenizer
        self._pictures = {
            tokenizer.convert_tokens_to_ids(name): pictures[key]
            for key, name in self._names.items()
        }
        self._roots: dict[int, Node] = {}
        self._memory: Memory = {}

    def prompt(self, lesson: Lesson, *, blind: bool = False) -> str:
        """Token for token what `--mode plain` sends."""
        picture = template.BEFORE_IMAGE + self._names[lesson.photo.key] + template.AFTER_IMAGE
        question = as_text(prompts.plain(lesson.query))
        return (template.NO_IMAGE if blind else picture) + question + template.AFTER_PROMPT

    def plant(self, rows: Sequence[Sequence[int]]) -> list[list[Node]]:
        """The node of each token of each row."""
        paths: list[list[Node]] = [[] for _ in rows]
        for path, row in zip(paths, rows, strict=True):
            for token in row:
                path.append(self.after(path[-1] if path else None, token))
        return paths

    def after(self, node: Node | None, token: int) -> Node:
        children = node.children if node else self._roots
        if token not in children:
            table = self.text.embed_tokens.weight
            for embedding in self._pictures.get(token, table[token : token + 1]).to(table):
                node = Node(node, node.position + 1 if node else 0, embedding)
            assert node
            children[token] = node
        return children[token]

    def plant_texts(self, texts: Sequence[str]) -> list[list[Node]]:
        return self.plant(self.tokenizer(list(texts), add_special_tokens=False)["input_ids"])

    def plant_replies(self, lessons: Sequence[Lesson], replies: Sequence[str]) -> list[list[Node]]:
        """For each reply, read: the last node of its prompt, and then its own."""
        prompts = list(map(self.prompt, lessons))
        whole = self.plant_texts(
            [f"{x} {as_text(y)}" for x, y in zip(prompts, replies, strict=True)]
        )
        self.advance([path[-1] for path in whole])
        asked = self.plant_texts(prompts)
        return [path[len(prompt) - 1 :] for prompt, path in zip(asked, whole, strict=True)]

    def states(self, nodes: Sequence[Node]) -> Tensor:
        self.advance(nodes)
        return torch.stack([cast(Tensor, node.state) for node in nodes])

    def advance(self, leaves: Sequence[Node]) -> None:
        """Read whatever is unread up to these nodes. Keep each photo's together, for speed."""
        batch: dict[Node, bool] = {}
        unread = 0
        for leaf in (leaf for leaf in leaves if leaf.state is None):
            path = {node: node not in self._memory for node in lineage([leaf]) if node not in batch}
            # Only a new photo, with its long path, may begin a new pass.
            if len(path) > leaf.position / 2 and unread * len(batch) > _ATTENTION_CELLS:
                self._read(list(batch))
                batch, unread = {}, 0
                path = {node: node not in self._memory for node in lineage([leaf])}
            batch |= path
            unread += sum(path.values())
        self._read(list(batch))

    @torch.no_grad()
    def _read(self, nodes: Sequence[Node]) -> None:
        """Keys and values are twenty times the size of states, so only they are ever forgotten."""
        if new := [node for node in nodes if node not in self._memory]:
            layers, rotary = list(self.text.layers[: self.depth + 1]), self.text.rotary_emb
            states = read(layers, rotary, nodes, self._memory, new, _embeddings)
            for node, state in zip(new, states, strict=True):
                node.state = state
            if len(self._memory) * self._memory[new[0]].nbytes > _MEMORY_BYTES:
                self._memory = {}


class Policy(PreTrainedModel):
    """The last layers, under the names that they have in the whole model, as PEFT must see them."""

    _supports_sdpa = True

    def __init__(self, trunk: Trunk) -> None:
        super().__init__(deepcopy(trunk.text.config))
        self.trunk = trunk
        self.generation_config = GenerationConfig()
        layers = {str(n): layer for n, layer in enumerate(trunk.text.layers) if n >= trunk.depth}
        text_model = nn.ModuleDict({"layers": nn.ModuleDict(deepcopy(layers))})
        self.model = nn.ModuleDict({"text_model": text_model})

    def forward(self, input_ids: Tensor, attention_mask: Tensor, labels: Tensor, **_: Any) -> Any:
        """What TRL's fused head returns: figures for each next token that has a label."""
        scored = (labels != _IGNORED) & attention_mask.bool()
        paths = self.trunk.plant(_unpadded(input_ids, attention_mask))
        before = [
            path[index - 1]
            for path, marks in zip(paths, _unpadded(scored, attention_mask), strict=True)
            for index, mark in enumerate(marks)
            if mark
        ]
        logits, rows = self._logits(before, {})
        log_odds, targets = logits.log_softmax(-1), labels[scored]
        with torch.no_grad():
            figures = {
                "entropy": -(log_odds.exp() * log_odds).sum(-1)[rows],
                "mean_logits": logits.mean(-1)[rows],
                "is_top1": logits.argmax(-1)[rows] == targets,
            }
        figures["log_probs"] = log_odds[rows, targets]
        return SimpleNamespace(
            **{
                name: values.new_zeros(scored.shape).masked_scatter(scored, values)[:, 1:]
                for name, values in figures.items()
            }
        )

    @torch.no_grad()
    def generate(
        self, input_ids: Tensor, attention_mask: Tensor, generation_config: GenerationConfig
    ) -> Tensor:
        """The prompts with their replies, padded with the token that ends a reply."""
        end = self.trunk.tokenizer.eos_token_id
        paths = self.trunk.plant(_unpadded(input_ids, attention_mask))
        going = {row: path[-1] for row, path in enumerate(paths)}
        memory: Memory = {}
        for _ in range(generation_config.max_new_tokens):
            logits, rows = self._logits(list(going.values()), memory)
            column = torch.full_like(input_ids[:, 0], end)
            if generation_config.do_sample:
                odds = (logits / generation_config.temperature).softmax(-1)
                column[list(going)] = torch.multinomial(odds[rows], 1)[:, 0]
            else:
                column[list(going)] = logits.argmax(-1)[rows]
            input_ids, tokens = torch.cat([input_ids, column[:, None]], 1), column.tolist()
            going = {
                row: self.trunk.after(node, tokens[row])
                for row, node in going.items()
                if tokens[row] != end
            }
            if not going:
                break
        return input_ids

    def states(self, leaves: Sequence[Node], memory: Memory, depth: int | None = None) -> Tensor:
        """The output at each of these nodes of the last layer, or of the first `depth`."""
        first, *rest = list(self.get_submodule("model.text_model.layers").children())[:depth]

        def lifted(nodes: Sequence[Node]) -> Tensor:
            return feed_forward(first, self.trunk.states(nodes))

        if not rest:  # Nothing adapted attends to another token, so the prompt costs nothing.
            return lifted(leaves)
        rotary = self.trunk.text.rotary_emb
        return feed_forward(rest[-1], read(rest, rotary, lineage(leaves), memory, leaves, lifted))

    def _logits(self, leaves: Sequence[Node], memory: Memory) -> tuple[Tensor, list[int]]:
        """Next-token scores after each distinct leaf, and which of them belongs to each leaf."""
        row_of = {leaf: row for row, leaf in enumerate(dict.fromkeys(leaves))}
        states = self.trunk.text.norm(self.states(list(row_of), memory))
        return self.trunk.head(states).float(), [row_of[leaf] for leaf in leaves]


class Critic(Policy):
    """The reward model. A reply's reward is its log-probability under an adapter of its own.

    So it starts from all that the MLLM already sees. A new scalar head would start from nothing,
    and a few hundred pairs could not teach it to compare a reply with a picture.
    """

    def __init__(self, trunk: Trunk) -> None:
        super().__init__(trunk)
        self.config.num_labels = 1
        self._opening = len(trunk.tokenizer.encode(template.AFTER_PROMPT, add_special_tokens=False))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, **_: Any) -> Any:  # type: ignore[override]
        question_end = (input_ids == self.trunk.tokenizer.eos_token_id).int().argmax(1, True)
        places = torch.arange(input_ids.shape[1], device=input_ids.device)
        labels = input_ids.masked_fill(places < question_end + self._opening, _IGNORED)
        log_probs = super().forward(input_ids, attention_mask, labels).log_probs
        return SequenceClassifierOutput(logits=log_probs.sum(1, keepdim=True))


def _embeddings(nodes: Sequence[Node]) -> Tensor:
    return torch.stack([node.embedding for node in nodes])


def _unpadded(values: Tensor, attention_mask: Tensor) -> list[list[int]]:
    return [row[mask].tolist() for row, mask in zip(values, attention_mask.bool(), strict=True)]
