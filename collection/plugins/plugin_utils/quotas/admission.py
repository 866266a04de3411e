"""Whether a claim is allowed, apart from whether it fits."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime

from ..claims.request import ClaimRequest
from ..memory.tables import Tables
from ..status.views import ServerStatus


def refusals(
    state: Tables, agent: str, request: ClaimRequest, servers: Sequence[ServerStatus], now: datetime
) -> dict[str, str]:
    """By server name, why the agent may not have this claim there now."""
    return {}
