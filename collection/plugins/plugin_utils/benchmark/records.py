"""What the memory keeps of each card's measurements."""

from __future__ import annotations

from datetime import datetime

from pydantic import Field

from ...module_utils.gpu_variables import AMD_BY_BUS
from ..memory.records import Record, Server, Stored
from .published import Published

_RESULTS_KEPT = 20
_BASELINE_KEPT = 5


class Figures(Stored):
    tflops: float = Field(gt=1e-6, lt=1e9)
    bandwidth_gbs: float = Field(gt=1e-6, lt=1e9)
    method: str = Field(max_length=100, description="Only results of one method are compared")
    torch: str = Field(max_length=100)
    driver: str | None = None


class CardResult(Figures):
    time: datetime
    server: str
    uuid: str
    gpu: str = Field(description="Its index at that time")
    name: str | None
    temperature_c: int | None = Field(description="Just after the measurement")
    disturbed: bool = Field(description="Something else was on the card, so it gets no verdict")
    published: Published | None
    tflops_percent_of_published: int | None
    bandwidth_percent_of_published: int | None
    tflops_percent_of_usual: int | None
    bandwidth_percent_of_usual: int | None
    slow: bool | None = Field(description="None where there is nothing to judge by")
    reasons: list[str]
    causes: list[str] = Field(description="What may explain a slow result")


def history_id(server: Server, uuid: str) -> str:
    """A UUID follows its card to another slot or server. A place on the bus is another card on each server."""
    return f"{server.id}-{uuid}" if uuid.startswith(AMD_BY_BUS) else uuid


class CardHistory(Record):
    document = "knowledge"
    table = "benchmarks"

    server: str
    results: list[CardResult] = Field(default_factory=list)
    # Its first sound results. Later ones never replace them, or a card that fades slowly would always pass.
    baseline: list[Figures] = Field(default_factory=list)

    def baseline_for(self, method: str) -> list[Figures]:
        return [each for each in self.baseline if each.method == method]

    def with_result(self, result: CardResult) -> CardHistory:
        baseline = self.baseline_for(result.method)
        if not (result.slow or result.disturbed):
            baseline.append(Figures(**result.model_dump(include=set(Figures.model_fields))))
        results = [*self.results, result][-_RESULTS_KEPT:]
        return self.model_copy(
            update={"server": result.server, "results": results, "baseline": baseline[:_BASELINE_KEPT]}
        )
