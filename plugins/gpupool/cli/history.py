"""gpupool report and metrics."""

from __future__ import annotations

import typer

top = typer.Typer()
