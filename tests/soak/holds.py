"""When a GPU was surely someone's, as far as the history alone can tell."""

import math
from collections import defaultdict
from dataclasses import dataclass

# A step of a clock is on record a moment before it happens.
_STEP_SECONDS = 1
# An extension may leave a claim a tenth short of what was asked, so that a repeat changes nothing.
_PART_OF_EXTENSION = 0.9


@dataclass(frozen=True)
class Hold:
    holder: str
    agent: str
    server: str
    gpus: frozenset
    start: float
    end: float
    exclusive: bool = True


def claim_holds(history):
    """From its acknowledgement, until its holder began to release it or its host's clock could call it overdue.

    An extension that is acknowledged is a promise of its own, so it gives another hold.
    """
    released = defaultdict(lambda: math.inf)
    for release in reversed(history.of("release")):
        released[release.arguments["task"]] = release.start
    first_asked = {claim.arguments["task"]: claim.start for claim in reversed(history.of("claim"))}
    claims = {claim.result["id"]: claim for claim in history.acknowledged("claim")}

    def hold(claim, asked, answered, seconds):
        granted = claim.result
        overdue = _earliest_expiry(history.steps.get(granted["server"], []), asked, answered, seconds)
        window = answered, min(overdue, released[claim.arguments["task"]])
        gpus, exclusive = frozenset(granted["gpus"]), not granted["share_mib"]
        return Hold(granted["id"], claim.agent, granted["server"], gpus, *window, exclusive)

    holds = [
        hold(each, first_asked[each.arguments["task"]], each.end, each.arguments["seconds"]) for each in claims.values()
    ]
    holds += [
        hold(claims[each.arguments["claim"]], each.start, each.end, each.arguments["seconds"] * _PART_OF_EXTENSION)
        for each in history.acknowledged("extend")
    ]
    return [each for each in holds if each.start < each.end]


def job_holds(history):
    """By the word of the job's own process. One that never wrote its end held its GPUs at least as it started."""
    return [
        Hold(job, job, start["server"], frozenset(start["gpus"].split(",")), time, history.job_ends.get(job, time))
        for start in history.job_starts
        for job, time in [(start["job"], start["time"])]
    ]


def _earliest_expiry(steps, asked, answered, seconds):
    """The true time at which a countdown that began between `asked` and `answered` can first have run out."""
    starts, offsets = [-math.inf, *(time for time, _ in steps)], [0, *(offset for _, offset in steps)]
    ends = [*(time + _STEP_SECONDS for time in starts[1:]), math.inf]
    periods = [(start, end, offset) for start, end, offset in zip(starts, ends, offsets, strict=True) if end > asked]
    deadline = asked + seconds + min(offset for start, _, offset in periods if start <= answered)
    return min(max(start, deadline - offset) for start, end, offset in periods if deadline - offset < end)
