"""gpupool lockdown and unlock."""

from __future__ import annotations

import typer

top = typer.Typer()
