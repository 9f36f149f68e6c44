"""How much memory a process holds."""

from __future__ import annotations

import psutil


def memory_mb(process: psutil.Process | None = None) -> float:
    """By default, this process."""
    return (process or psutil.Process()).memory_info().rss / 2**20
