"""gpupool benchmark."""

from __future__ import annotations

import typer

top = typer.Typer()
