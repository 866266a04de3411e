"""gpupool job submit and resubmit."""

from __future__ import annotations

import typer

part = typer.Typer()
