"""gpupool path."""

from __future__ import annotations

from .base import group

app = group("Folders that this machine and a server both see.")
