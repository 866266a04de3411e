"""gpupool reservation."""

from __future__ import annotations

from .base import group

app = group("Claims that start later.")
