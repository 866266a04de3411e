"""Arguments that several tools take."""

from __future__ import annotations

from typing import Annotated

from pydantic import Field

ServerId = Annotated[str, Field(description="A server's name or id")]
JobId = Annotated[str, Field(description="The id of a job or run")]
Offset = Annotated[int, Field(ge=0, description="The `next_offset` of the reply before")]
GpuModel = Annotated[str, Field(description="Such as a100 or 4090")]
Gigabytes = Annotated[float, Field(ge=0, le=1e9)]
Minutes = Annotated[float, Field(ge=0, description="0 is no limit")]
Gpus = Annotated[int, Field(ge=1, description="How many GPUs")]
Datasets = Annotated[tuple[str, ...], Field(description="Names of registered datasets")]


def size(gigabytes: float | None) -> str | None:
    """With its unit, since the core refuses a large bare number."""
    return f"{gigabytes:f}GB" if gigabytes else None


def in_gigabytes(size_bytes: float) -> float:
    """What is small is not shown as empty."""
    return float(f"{size_bytes / 1e9:.4g}")
