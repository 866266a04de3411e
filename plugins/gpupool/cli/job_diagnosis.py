"""gpupool job diagnose."""

from __future__ import annotations

import typer

part = typer.Typer()
