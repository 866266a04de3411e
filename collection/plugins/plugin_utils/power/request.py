"""What a reboot or shutdown is asked to do, and what came of it. The results' field names are public."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput
from ..backups.saver import Item
from ..quantities import parse_duration
from .records import Action

Duration = str | float | timedelta | None
Saving = Literal["auto", "evacuation", "none"]


@dataclass(frozen=True)
class Request:
    action: Action
    yes: bool = False
    force: bool = False
    batch: int = 1
    backup: Saving = "auto"
    # For the work on a server to end, once it is drained.
    wait: Duration = None
    # For it to be back with its GPUs, or to be off.
    within: Duration = "15m"
    # Goes into each item of an evacuation.
    series: Item = field(default_factory=dict)
    # Asked again at the last moment, since the backup may have taken long.
    is_wanted: Callable[[], bool] = lambda: True

    def __post_init__(self) -> None:
        if self.batch < 1:
            raise BadInput("a batch is at least one server")
        if self.wait is not None and not self.wait_seconds:
            raise BadInput("say how long to wait for the work to end, such as 2h")
        if not self.within_seconds:
            raise BadInput("say how long a server may take, such as 15m")

    @property
    def wait_seconds(self) -> float:
        return (parse_duration(self.wait) or timedelta()).total_seconds()

    @property
    def within_seconds(self) -> float:
        return (parse_duration(self.within) or timedelta()).total_seconds()

    @property
    def verb(self) -> str:
        return "reboot" if self.action == "reboot" else "shut down"


class Outcome(BaseModel):
    server: str
    batch: int = 1
    state: Literal["planned", "rebooted", "off", "already_done", "failed", "not_started"] = "planned"
    changed: bool = False
    work: list[str] = Field(default_factory=list, description="What was on it")
    backups: list[str] = Field(default_factory=list)
    gpus: list[str] = Field(default_factory=list, description="The UUIDs that are back")
    error: str | None = None
    error_kind: str | None = None
    warnings: list[str] = Field(default_factory=list, exclude=True)


class PowerResult(BaseModel):
    action: Action
    changed: bool
    servers: list[Outcome]
    warnings: list[str]

    @property
    def failures(self) -> list[Outcome]:
        return [each for each in self.servers if each.state == "failed"]

    def lines(self) -> list[str]:
        def line(each: Outcome) -> str:
            said = {
                "planned": f"{self.action} in batch {each.batch}" + "".join(f"\n  {work}" for work in each.work),
                "rebooted": "rebooted" + (f", and its GPUs are back ({len(each.gpus)})" if each.gpus else ""),
                "off": f"shut down. Once it is on again: gpupool server set {each.server} --enable",
                "already_done": "already shut down" if self.action == "shutdown" else "rebooted by the earlier attempt",
                "failed": "failed",
                "not_started": "not started",
            }
            saved = f"\n  backups: {', '.join(each.backups)}" if each.backups else ""
            return f"{each.server}: {said[each.state]}{saved}"

        return list(map(line, self.servers))
