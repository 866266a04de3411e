"""gpupool queue."""

from __future__ import annotations

from .base import group

app = group("Named queues of waiting jobs.")
