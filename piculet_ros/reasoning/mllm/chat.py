"""A client for the streaming chat API of OpenAI-compatible servers."""

from __future__ import annotations

import asyncio
import json
import math
import os
import re
import time
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any

import httpx

from piculet_ros.errors import InputError, ModelError
from piculet_ros.reasoning.mllm.base import Stop, Stopped

_BUSY = (429, 503)
_BROKEN_OFF = ("abort", "content_filter", "error")
_POLL_S = 0.01
_FIRST_PAUSE_S = 0.25


@dataclass(frozen=True)
class Token:
    text: str
    odds: dict[str, float]
    """The probability of this token and of its likeliest rivals."""


@dataclass(frozen=True)
class Piece:
    text: str
    tokens: tuple[Token, ...]
    """Empty if the server gives no logprobs."""
    finish: str
    """Why the reply ends here; empty if it goes on."""


_Inbox = SimpleQueue[Piece | BaseException | None]
"""The pieces of a reply, and then None or what went wrong."""


class Refused(ModelError):
    """The server understood the request and will not take it as it stands."""

    def __init__(self, reason: str, field: str) -> None:
        super().__init__(reason)
        self.field = field
        """The one that it objects to, if it says."""


class ChatClient:
    """`timeout_s` bounds the wait for each part of a reply, and all the waiting on a busy server.

    A request runs on an event loop in a thread of its own, because a blocking read could not be
    given up the moment `stop()` turns true. Hanging up also tells the server to stop generating.
    """

    def __init__(self, base_url: str, timeout_s: float, key_variable: str) -> None:
        self._url = _endpoint(base_url)
        self._timeout_s = timeout_s
        self._key = os.environ.get(key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{key_variable} holds a character that no HTTP header can")
        self._options: dict[str, Any] = {
            "headers": {"Authorization": f"Bearer {self._key}"} if self._key else {},
            "timeout": None,
            "verify": httpx.create_ssl_context(),
            # Frames meant for this machine must not go out to the proxy that HTTP_PROXY names.
            "trust_env": not re.fullmatch(r"localhost|127\.[\d.]+|::1", self._url.host),
        }

    def stream(self, request: dict[str, Any], stop: Stop) -> Generator[Piece, None, None]:
        if stop():
            raise Stopped
        inbox: _Inbox = SimpleQueue()
        hung_up = Event()
        Thread(target=asyncio.run, args=[self._call(request, inbox, hung_up)], daemon=True).start()
        try:
            while piece := self._receive(inbox, stop):
                yield piece
        except httpx.HTTPError as error:
            raise ModelError(self._blame(f"failed: {str(error) or repr(error)}")) from None
        finally:
            hung_up.set()

    def _receive(self, inbox: _Inbox, stop: Stop) -> Piece | None:
        give_up_s = time.monotonic() + self._timeout_s
        while not stop():
            with suppress(Empty):
                if isinstance(news := inbox.get(timeout=_POLL_S), BaseException):
                    raise news
                return news
            if time.monotonic() > give_up_s:
                raise ModelError(self._blame(f"gave no reply in {self._timeout_s:g} s"))
        raise Stopped

    async def _call(self, request: dict[str, Any], inbox: _Inbox, hung_up: Event) -> None:
        task = asyncio.create_task(self._post(request, inbox))
        while not (task.done() or hung_up.is_set()):
            await asyncio.wait([task], timeout=_POLL_S)
        if task.done():  # If not, `asyncio.run` cancels it.
            inbox.put(task.exception())

    async def _post(self, request: dict[str, Any], inbox: _Inbox) -> None:
        give_up_s, pause_s = time.monotonic() + self._timeout_s, _FIRST_PAUSE_S
        async with httpx.AsyncClient(**self._options) as client:
            while True:
                async with client.stream(
                    "POST", self._url, json=request | {"stream": True}
                ) as reply:
                    if reply.is_success:
                        return await self._read_events(reply, inbox)
                    await reply.aread()
                complaint = self._blame(f"answered {reply.status_code}: {reply.text}")
                if reply.status_code in (400, 403, 422):
                    raise Refused(complaint, _about_error(reply, "param"))
                # OpenAI says 429 to an account without credit too, which no wait mends.
                unpaid = _about_error(reply, "code") == "insufficient_quota"
                pause_s = max(pause_s, _retry_after_s(reply))
                too_long = time.monotonic() + pause_s > give_up_s
                if reply.status_code not in _BUSY or unpaid or too_long:
                    raise ModelError(complaint)
                await asyncio.sleep(pause_s)
                pause_s = min(2 * pause_s, 4)

    async def _read_events(self, reply: httpx.Response, inbox: _Inbox) -> None:
        finished, unread = False, b""
        # Not `aiter_lines`, which also splits at U+2028 and the like inside a JSON string.
        async for block in reply.aiter_bytes():
            *lines, unread = (unread + block).split(b"\n")
            for field, _, data in (line.strip().partition(b":") for line in lines):
                if field == b"error":  # From llama.cpp, which may go on to say that it is done.
                    raise ModelError(self._blame(f"sent {data.decode(errors='replace')}"))
                if field == b"data" and (data := data.strip()):
                    if data == b"[DONE]":
                        return
                    piece = self._parse(data)
                    if piece.finish in _BROKEN_OFF:
                        raise ModelError(self._blame(f"cut its reply short: {piece.finish}"))
                    finished |= bool(piece.finish)
                    inbox.put(piece)
        if not finished:
            raise ModelError(self._blame("cut its reply short, or does not stream"))

    def _parse(self, data: bytes) -> Piece:
        with suppress(ValueError, AttributeError, LookupError, TypeError):
            chunk = json.loads(data)
            if not chunk.get("error"):
                return _piece((chunk.get("choices") or [{}])[0])
        raise ModelError(self._blame(f"sent {data.decode(errors='replace')}"))

    def _blame(self, what: str) -> str:
        """One line about the server. Some servers quote a wrong key back, so it is struck out."""
        for spelling in (self._key, json.dumps(self._key)[1:-1]) if self._key else ():
            what = what.replace(spelling, "***")
        line = " ".join("".join(c if c.isprintable() else " " for c in what[:300]).split())
        return f"the model server at {self._url.netloc.decode()} {line}"


def _piece(choice: dict[str, Any]) -> Piece:
    """Servers leave out, or set to null, any of these fields."""
    delta, tokens = choice.get("delta") or {}, []
    is_thought = delta.get("reasoning") or delta.get("reasoning_content")
    steps = () if is_thought else (choice.get("logprobs") or {}).get("content") or ()
    for step in steps:
        if step.get("logprob") is not None and step.get("top_logprobs"):
            scored = [
                each for each in [*step["top_logprobs"], step] if each.get("logprob") is not None
            ]
            odds = {each["token"]: math.exp(min(0, each["logprob"])) for each in scored}
            tokens.append(Token(step["token"], odds))
    return Piece(str(delta.get("content") or ""), tuple(tokens), choice.get("finish_reason") or "")


def _about_error(reply: httpx.Response, detail: str) -> str:
    """A field of OpenAI's error object. Other servers may send any other body."""
    with suppress(ValueError, LookupError, TypeError):
        return str(reply.json()["error"][detail] or "")
    return ""


def _endpoint(base_url: str) -> httpx.URL:
    """A bare host gets the usual `/v1`."""
    try:
        url = httpx.URL(base_url.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise InputError("the server must be a URL such as http://localhost:8080/v1")
    path = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
    return url.copy_with(path=f"{path}/chat/completions")


def _retry_after_s(reply: httpx.Response) -> float:
    """The header holds seconds or a date."""
    value = reply.headers.get("Retry-After", "")
    try:
        return float(value)
    except ValueError:
        try:
            return parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return 0.0
