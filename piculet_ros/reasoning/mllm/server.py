"""The back end for a model on an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Generator, Sequence
from contextlib import closing
from io import BytesIO
from typing import Any

from PIL import Image

from piculet_ros.errors import ModelError
from piculet_ros.reasoning.mllm.base import Picture, Stop
from piculet_ros.reasoning.mllm.chat import ChatClient, Piece, Refused, Token
from piculet_ros.reasoning.mllm.escape import as_text
from piculet_ros.reasoning.mllm.memory import PictureMemory

_CHOICE_TOKENS = 8
_LOGPROBS = {"logprobs": True, "top_logprobs": 20}
# OpenAI and Ollama heed the first; vLLM and llama.cpp, the second.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
# A reply without probabilities says which option won, but not by how much.
_UNSCORED_CONFIDENCE = 0.8


class ServerMllm:
    """With `picture=None` it serves as a plain text model, such as a judge.

    No one request suits every server. It starts with the commonest, and keeps what it learns.
    """

    backend = "server"

    def __init__(
        self,
        base_url: str,
        name: str,
        *,
        timeout_s: float = 120.0,
        key_variable: str = "PICULET_API_KEY",
    ) -> None:
        self.name = name
        self._chat = ChatClient(base_url, timeout_s, key_variable)
        self._urls = PictureMemory(_data_url, capacity=24)
        self._scoring: dict[str, Any] = _LOGPROBS
        self._wishes: dict[str, Any] = {"temperature": 0}
        self._limit_field = "max_tokens"
        self._told_not_to_think = False

    def prepare(self, picture: Picture, stop: Stop) -> None:
        """Sends nothing: a server may charge for each frame, and only a question is worth one."""
        self._urls.get(picture)

    def generate(
        self, picture: Picture | None, prompt: str, max_tokens: int, stop: Stop
    ) -> Generator[str, None, None]:
        begun = False
        with closing(self._reply(self._request(picture, prompt), max_tokens, stop)) as reply:
            for piece in reply:
                if text := piece.text if begun else piece.text.lstrip():
                    begun = True
                    yield text

    def choose(
        self, picture: Picture | None, prompt: str, options: Sequence[str], stop: Stop
    ) -> list[float]:
        request = self._request(picture, prompt)
        try:
            reply = list(self._reply(request | self._scoring, _CHOICE_TOKENS, stop))
        except Refused:
            if not self._scoring:
                raise
            reply = list(self._reply(request, _CHOICE_TOKENS, stop))
            self._scoring = {}  # It was the request for logprobs that the server refused.
        words = [option.casefold() for option in options]
        weights = _from_tokens([token for piece in reply for token in piece.tokens], words)
        if not any(weights):
            weights = _from_text("".join(piece.text for piece in reply), words)
        return [weight / sum(weights) for weight in weights]

    def _reply(
        self, request: dict[str, Any], max_tokens: int, stop: Stop
    ) -> Generator[Piece, None, None]:
        """Asks again if the server objects to a field, or the model only thinks."""
        while True:
            asked = request | self._wishes | {self._limit_field: max_tokens}
            spoke = ran_out = False
            try:
                with closing(self._chat.stream(asked, stop)) as reply:
                    for piece in reply:
                        spoke |= bool(piece.text)
                        ran_out |= piece.finish == "length"
                        if spoke:
                            yield piece
            except Refused as refusal:
                if refusal.field == self._limit_field == "max_tokens":
                    self._limit_field = "max_completion_tokens"  # Which Ollama would ignore.
                elif self._wishes.pop(refusal.field, None) is None:
                    raise
                continue
            if spoke or not ran_out:
                return
            if self._told_not_to_think:
                raise ModelError(
                    f"{self.name} spent all {max_tokens} tokens before its first word; "
                    "serve a model that answers without thinking first"
                )
            self._wishes |= _NO_THINKING
            self._told_not_to_think = True

    def _request(self, picture: Picture | None, prompt: str) -> dict[str, Any]:
        content: Any = as_text(prompt)
        if picture:
            # The picture goes first, so that the server's prefix cache covers it.
            image = {"type": "image_url", "image_url": {"url": self._urls.get(picture)}}
            content = [image, {"type": "text", "text": content}]
        return {"model": self.name, "messages": [{"role": "user", "content": content}]}


def _data_url(picture: Picture) -> str:
    jpeg = BytesIO()
    Image.fromarray(picture.rgb).save(jpeg, "JPEG", quality=92)
    return f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"


def _from_tokens(tokens: list[Token], words: list[str]) -> list[float]:
    """Follow the reply token by token. Each turn that it did not take counts for its option."""
    starts: dict[str, float] = {"": 1.0}
    said = ""
    for token in tokens:
        reach = starts.pop(said)
        starts |= {said + text: reach * odds for text, odds in token.odds.items()}
        said += token.text
        if not any(word.startswith(_bare(said)) and word != _bare(said) for word in words):
            break
    weights = [0.0] * len(words)
    for start, weight in starts.items():
        for index in (named := _named_by(start, words)):
            weights[index] += weight / len(named)
    return weights


def _named_by(start: str, words: list[str]) -> list[int]:
    """The options that a reply with this start has given, or else could be about to give."""
    start = _bare(start)
    given = [i for i, word in enumerate(words) if re.match(rf"{re.escape(word)}(?!\w)", start)]
    return given or [i for i, word in enumerate(words) if start and word.startswith(start)]


def _bare(text: str) -> str:
    return text.lstrip(" \n*\"'").casefold()


def _from_text(text: str, words: list[str]) -> list[float]:
    """The first option that the reply names wins. A reply that names none leaves them level."""
    for word in re.findall(r"\w+", text.casefold()):
        if word in words:
            rest = (1 - _UNSCORED_CONFIDENCE) / max(1, len(words) - 1)
            return [_UNSCORED_CONFIDENCE if option == word else rest for option in words]
    return [1.0] * len(words)
