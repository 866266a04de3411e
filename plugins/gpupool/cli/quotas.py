"""gpupool quota."""

from __future__ import annotations

from .base import group

app = group("Limits on what an agent may hold.")
