"""gpupool ray."""

from __future__ import annotations

from .base import group

app = group("Ray clusters on claimed servers.")
