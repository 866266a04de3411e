"""A lockdown that is in force, as its host tells it."""

from __future__ import annotations

from pydantic import BaseModel, field_validator

from ...module_utils import lockdown_hold
from ..probe.untrusted import printable


class Hold(BaseModel):
    """A field is None where it was not given, or the host's record cannot be read."""

    owner: str | None = None
    contact: str | None = None
    reason: str | None = None
    agent: str | None = None
    since: str | None = None

    @field_validator("*", mode="before")
    @classmethod
    def _one_line(cls, value: object) -> str | None:
        return printable(value) or None

    def summary(self) -> str:
        return lockdown_hold.spell(self.model_dump())
