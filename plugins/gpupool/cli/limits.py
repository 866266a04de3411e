"""gpupool limit."""

from __future__ import annotations

from .base import group

app = group("CPU, RAM and GPUs for a user or a job.")
