"""gpupool job."""

from __future__ import annotations

from .base import group

app = group("Submit, follow, diagnose and cancel jobs.")
