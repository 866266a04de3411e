"""What the pool shows of limits. These field names are public."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, Field, computed_field

from ..memory.records import Enforcement
from .amounts import spell

Resource = Literal["ram_mib", "cores", "gpus", "cards"]
LABELS = {"ram_mib": "RAM", "cores": "CPU", "gpus": "GPUs", "cards": "cards"}
# What a host calls each.
ON_HOST = {"ram_mib": "ram", "cores": "cores", "gpus": "gpus", "cards": "cards"}


class Standing(BaseModel):
    """One resource's limit, and what becomes of it."""

    resource: Resource
    limit: int | float | list[str]
    mode: Literal["enforced", "standby", "advisory"] = Field(description="standby: no process yet to check it on")
    by: str | None = Field(description="What enforces it")
    why: str = Field(description="Why it is not enforced, or what its enforcement leaves out")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def enforced(self) -> bool:
        return self.mode == "enforced"

    def amount(self) -> str:
        return ("only " if isinstance(self.limit, list) and self.limit else "") + self._spell(self.limit)

    def _spell(self, amount: float | list[str]) -> str:
        return spell(self.resource, amount)

    def how(self) -> str:
        return (f"enforced by {self.by}" if self.enforced else self.mode) + (f": {self.why}" if self.why else "")

    def describe(self) -> str:
        return f"{self.amount()}{' of RAM' if self.resource == 'ram_mib' else ''}, {self.how()}"


def standing(resource: str, limit: float | list[str], found: Enforcement) -> Standing:
    mode = "enforced" if found.by else "standby" if found.standby else "advisory"
    return Standing.model_validate(
        {"resource": resource, "limit": limit, "mode": mode, "by": found.by, "why": found.why}
    )


class LimitView(Standing):
    server: str
    scope: Literal["user", "each_user", "job", "each_job"] = Field(description="Which kind of limit this comes from")
    user: str | None = None
    job: str | None = None
    used: int | float | list[str] | None = Field(default=None, description="In the limit's unit; null is unknown")
    over: bool = False
    # How people point at the server's cards, by UUID.
    labels: dict[str, str] = Field(default_factory=dict, exclude=True, repr=False)

    def _spell(self, amount: float | list[str]) -> str:
        named = [self.labels.get(uuid, uuid) for uuid in amount] if isinstance(amount, list) else amount
        return spell(self.resource, named)

    def who(self) -> str:
        if self.job:
            return f"job {self.job}"
        whom = self.scope.replace("_", " ")
        return whom if self.user is None else self.user if self.scope == "user" else f"{self.user} ({whom})"

    def use(self) -> str:
        if self.used is None:
            return "?" if self.user or (self.job and self.resource in ("ram_mib", "cores")) else "-"
        return self._spell(self.used)

    def summary(self) -> str:
        return f"{self.server}: {self.who()}: {self.describe()}"

    def excess(self) -> str:
        return (
            f"{self.server}: {self.who()} is over the {LABELS[self.resource]} limit ({self.amount()}) with {self.use()}"
        )


class LimitsResult(BaseModel):
    changed: bool = False
    limits: list[LimitView] = Field(default_factory=list)
    before: list[str] = Field(default_factory=list, description="A line for each limit that a change was for")
    after: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
