"""gpupool power."""

from __future__ import annotations

from .base import group

app = group("Reboots, shutdowns, power caps and fans.")
