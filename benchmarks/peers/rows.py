"""A row of the table, and the way that every subject times its contenders."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    work: str
    seconds: list[float]
    peer: str
    peer_seconds: list[float]
    # The most that gpupool may take, in the peer's times. A row without one is only for comparison.
    most: float | None

    @property
    def ratio(self):
        return statistics.median(self.seconds) / statistics.median(self.peer_seconds)

    @property
    def missed(self):
        return self.most is not None and self.ratio > self.most


@dataclass(frozen=True)
class Contender:
    """Only `run` is timed. `check` gets what it returned, and raises on a wrong answer."""

    run: Callable[[], object]
    check: Callable[[object], None]
    prepare: Callable[[], None] = lambda: None

    def seconds(self):
        self.prepare()
        started = time.perf_counter()
        answer = self.run()
        seconds = time.perf_counter() - started
        self.check(answer)
        return seconds


def in_turns(contenders, rounds):
    """Each one's times. They take turns, so that a busy moment does not fall on one, after a round that warms up."""
    timed = [[each.seconds() for each in contenders] for _ in range(rounds + 1)][1:]
    return [list(column) for column in zip(*timed, strict=True)]
