"""Whether a card is slow, and what may be the cause. Nothing here has effects."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from statistics import median

from ..power.readings import GpuPower
from ..status.views import GpuView, ServerStatus
from .published import published_for
from .records import CardResult, Figures

SLOW_BELOW_PERCENT_OF_USUAL = 85
SLOW_BELOW_PERCENT_OF_BANDWIDTH = 50
_HOT_C = 80


def judge(
    figures: Figures, card: GpuView, server: ServerStatus, baseline: list[Figures], disturbed: bool, now: datetime
) -> CardResult:
    """`card` and `server` are as the probe saw them after the measurement."""
    published = None if card.parent_uuid else published_for(card.name)
    percents: dict[str, int | None] = {}
    reasons = []
    for short, field, what in (("tflops", "tflops", "matrix throughput"), ("bandwidth", "bandwidth_gbs", "bandwidth")):
        floor = published.slow_below_percent if published and short == "tflops" else SLOW_BELOW_PERCENT_OF_BANDWIDTH
        usual = median(getattr(each, field) for each in baseline) if baseline else None
        for against, reference, limit, named in (
            ("published", getattr(published, field, None), floor, "the published figure"),
            ("usual", usual, SLOW_BELOW_PERCENT_OF_USUAL, "its own usual figure"),
        ):
            percent = round(100 * getattr(figures, field) / reference) if reference else None
            percents[f"{short}_percent_of_{against}"] = percent
            if percent is not None and percent < limit and not disturbed:
                reasons.append(f"{what} is {percent}% of {named}, and slow is below {limit}%")
    return CardResult(
        **figures.model_dump(),
        **percents,
        time=now,
        server=server.name,
        uuid=str(card.uuid),
        gpu=card.label,
        name=card.name,
        temperature_c=card.temperature_c,
        disturbed=disturbed,
        published=published,
        slow=bool(reasons) if (published or baseline) and not disturbed else None,
        reasons=reasons,
        causes=list(_causes(figures, card, server, baseline)) if reasons else [],
    )


def power_causes(power: GpuPower) -> list[str]:
    cap, default = power.cap_watts, power.default_cap_watts
    return [f"its power is capped at {cap:g} W of {default:g} W"] if cap and default and cap < default else []


def _causes(figures: Figures, card: GpuView, server: ServerStatus, baseline: list[Figures]) -> Iterator[str]:
    if card.fault:
        yield f"the driver reports a fault: {card.fault}"
    if (card.temperature_c or 0) >= _HOT_C:
        yield f"it was at {card.temperature_c} °C just afterwards, so heat may have lowered its clock"
    for process in card.processes[:3]:
        yield f"{process.name} of {process.owner or 'an unknown user'} is on the card"
    if server.load_1m and server.cpu_cores and server.load_1m > 2 * server.cpu_cores:
        yield f"the host is overloaded, with a load of {server.load_1m:g} on {server.cpu_cores:g} cores"
    for field, what in (("driver", "the driver"), ("torch", "PyTorch")):
        then, now = getattr(baseline[-1], field) if baseline else None, getattr(figures, field)
        if then and now and then != now:
            yield f"{what} was {then} for its usual figures, and is now {now}"
