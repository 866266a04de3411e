"""A rule as it is shown. These field names are public."""

from __future__ import annotations

from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from ..memory.tables import Tables
from .firing import AlertView, view_of
from .recipients import is_here
from .records import Alert, AlertRule, Message, Watch
from .watches import spell_watch


class RecipientView(BaseModel):
    to: str = Field(description="Masked, or the variable or file that has the URL")
    usable_here: bool


class Undelivered(BaseModel):
    to: str
    title: str
    created_at: datetime
    attempts: int
    error: str | None


class RuleView(BaseModel):
    name: str
    agent: str
    when: list[str] = Field(description="Each condition in words")
    watches: list[Watch]
    servers: list[str]
    tags: list[str]
    notify: list[RecipientView]
    firing: list[AlertView]
    pending: list[AlertView] = Field(description="What holds, and not yet for its hold time")
    undelivered: list[Undelivered]

    @property
    def scope(self) -> str:
        return ", ".join(self.servers) or (f"tag {' and '.join(self.tags)}" if self.tags else "every server")


def settings_of(rule: AlertRule | None) -> dict[str, Any]:
    if rule is None:
        return {}
    return {
        "name": rule.name,
        "when": list(map(spell_watch, rule.watches)),
        "servers": sorted(rule.servers.values()),
        "tags": rule.tags,
        "notify": [each.shown for each in rule.recipients],
    }


def describe_rule(rule: AlertRule, state: Tables) -> RuleView:
    alerts = list(map(view_of, state.all(Alert, rule_id=rule.id)))
    shown = {each.id: each.shown for each in rule.recipients}
    return RuleView(
        **settings_of(rule)
        | {"notify": [RecipientView(to=each.shown, usable_here=is_here(each)) for each in rule.recipients]},
        agent=rule.agent,
        watches=rule.watches,
        firing=[each for each in alerts if each.fired_at],
        pending=[each for each in alerts if not each.fired_at],
        undelivered=[
            Undelivered(to=shown[each.recipient_id], **each.model_dump(include=set(Undelivered.model_fields)))
            for each in state.all(Message, rule_id=rule.id)
        ],
    )
