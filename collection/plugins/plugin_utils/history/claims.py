"""When claims were held, from their own records: the live ones and the finished."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from ..context import Context
from ..memory.records import Claim
from ..memory.store import archive_of
from ..memory.tables import Tables

_NEVER_TAKEN = ("it was never taken", "it was claimed elsewhere instead")


def fraction_held(share_mib: int | None, total_mib: int | None) -> float:
    """Of one GPU. A share of a card whose size is unknown counts as the card."""
    return min(1, share_mib / total_mib) if share_mib and total_mib else 1


def claims_between(
    context: Context, state: Tables, start: float, end: float
) -> Iterator[tuple[dict[str, Any], float, float | None]]:
    """Each claim held at some time in that span, with its own start and its end, which is None while it is held.

    The records stay plain rows, since there may be 100,000.
    """
    # One that ends between the two reads is in both.
    rows = {row["id"]: row for row in (*state.rows(Claim), *context.memory.log(archive_of(Claim)))}
    for row in rows.values():
        until = datetime.fromisoformat(row["ended_at"]).timestamp() if row.get("ended_at") else None
        if until is not None and until <= start:
            continue
        since = datetime.fromisoformat(row["created_at"]).timestamp()
        was_held = row.get("gpus") or (row.get("state") != "pending" and row.get("end_reason") not in _NEVER_TAKEN)
        if was_held and since < end:
            yield row, since, until
