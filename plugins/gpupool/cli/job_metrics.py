"""gpupool job metrics."""

from __future__ import annotations

import typer

part = typer.Typer()
