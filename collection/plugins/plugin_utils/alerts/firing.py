"""What fires now, by the memory alone. These field names are public."""

from __future__ import annotations

from datetime import datetime

from pydantic import BaseModel, Field

from ..context import Context
from ..memory.records import Hit
from .records import Alert


class AlertView(BaseModel):
    id: str
    rule: str
    when: str
    server: str | None
    summary: str = Field(description="One line that names the server, as it was when the alert fired")
    since: datetime
    fired_at: datetime | None = Field(description="None while its hold time has not passed")
    pitfalls: list[Hit]


def view_of(alert: Alert) -> AlertView:
    return AlertView.model_validate(alert, from_attributes=True)


def firing_alerts(context: Context) -> list[AlertView]:
    """Newest first, as of the last tick. Nothing is probed, sent or written."""
    firing = (view_of(alert) for alert in context.state().all(Alert) if alert.fired_at)
    return sorted(firing, key=lambda alert: alert.since, reverse=True)
