"""gpupool alert."""

from __future__ import annotations

from .base import group

app = group("Who is told when something goes wrong.")
