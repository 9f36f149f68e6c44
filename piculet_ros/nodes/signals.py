"""Ctrl-C, a kill or a hang-up as one KeyboardInterrupt, raised where it can do no harm."""

from __future__ import annotations

import _thread
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import ExtensionFileLoader
from types import FrameType

REPEAT_S = 1.0
"""A second signal that comes this soon is a double tap, and must not cut the clean-up short."""
_RETRY_S = 0.02
_NATIVE_IMPORT = (
    ExtensionFileLoader.create_module.__code__,
    ExtensionFileLoader.exec_module.__code__,
)

_held: list[list[int]] = []
"""For each `held` block that is open, the signals that came during it."""


def stop_signals() -> list[signal.Signals]:
    """A hang-up is not among them under `nohup`."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


class Interrupts:
    """A context for a whole command. `number` is the signal that has stopped it, if one has."""

    def __init__(self) -> None:
        self.number = 0
        self._pid, self._quiet_until_s, self._open = os.getpid(), 0.0, False

    def __enter__(self) -> Interrupts:
        self._open = True
        self._hook, sys.unraisablehook = sys.unraisablehook, self._on_unraisable
        self._handlers = {each: signal.signal(each, self._on_signal) for each in stop_signals()}
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        sys.unraisablehook = self._hook
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if os.getpid() != self._pid:  # A forked worker ends as it would have without this.
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        if not self._open or time.monotonic() < self._quiet_until_s:
            return
        self.number = number
        if _held:
            _held[0].append(number)
        elif _in_native_import(frame):
            self._again()
        else:
            self._quiet_until_s = time.monotonic() + REPEAT_S
            raise KeyboardInterrupt

    def _on_unraisable(self, event: sys.UnraisableHookArgs) -> None:
        """Python would print an interrupt that lands in a finaliser, and carry on."""
        if self.number and event.exc_type is KeyboardInterrupt:
            self._quiet_until_s = 0.0
            self._again()
        else:
            self._hook(event)

    def _again(self) -> None:
        def later() -> None:
            time.sleep(_RETRY_S)
            if self._open:
                os.kill(self._pid, self.number)

        _thread.start_new_thread(later, ())  # `threading` takes locks, which a handler must not.


@contextmanager
def held() -> Iterator[None]:
    """Under `Interrupts`, a signal waits for the end of this block."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    _held.append([])
    try:
        yield
    finally:
        if caught := _held.pop():
            signal.raise_signal(caught[0])


def _in_native_import(frame: FrameType | None) -> bool:
    """An exception there may abort the process, or pass for a library that is not installed."""
    while frame and frame.f_code not in _NATIVE_IMPORT:
        frame = frame.f_back
    return frame is not None
