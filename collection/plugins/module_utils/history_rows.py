"""The rows of the history. Every figure is a sum over time, so rows can be split and merged without changing a total.

A row is [start, length, server id, sums, hottest temperature, {agent: [GPU-seconds observed, and of those working]}].
"""

from __future__ import annotations

from operator import add
from typing import Any, Iterable, List, NamedTuple

Row = List[Any]


class Sums(NamedTuple):
    """Each is a figure times the seconds for which it held. New ones need a new format number."""

    # Seconds in which the server answered.
    seen: float = 0
    gpus: float = 0
    claimed: float = 0
    # GPUs of which it was known whether they worked.
    known: float = 0
    working: float = 0
    # Percent added over the GPUs that report it, and how many those are.
    utilization: float = 0
    utilization_gpus: float = 0
    memory_used_mib: float = 0
    memory_total_mib: float = 0
    # Seconds in which any GPU reported its memory.
    memory_seen: float = 0
    # GPUs that worked, and of which no claim of this memory held any part.
    working_unclaimed: float = 0


def is_row(row: Any) -> bool:
    return isinstance(row, list) and len(row) == 6 and isinstance(row[3], list) and len(row[3]) == len(Sums._fields)


def part_of(row: Row, start: int, length: int, factor: float) -> Row:
    agents = {agent: [observed * factor, used * factor] for agent, (observed, used) in row[5].items()}
    return [start, length, row[2], [each * factor for each in row[3]], row[4], agents]


def cut(row: Row, start: int, end: int, step: int) -> Iterable[Row]:
    """What the row has between `start` and `end`, in pieces that cross no multiple of `step`."""
    at, last = max(row[0], start), min(row[0] + row[1], end)
    while at < last:
        length = min(last, at - at % step + step) - at
        yield part_of(row, at, length, length / row[1])
        at += length


def regroup(rows: Iterable[Row], start: int, end: int, step: int) -> list[Row]:
    """One row for each server and multiple of `step`. It uses up `rows`."""
    merged: dict[tuple[int, str], Row] = {}
    for row in rows:
        first, last = row[0], row[0] + row[1]
        fits = start <= first and last <= end and last <= first - first % step + step
        for piece in (row,) if fits else cut(row, start, end, step):
            at = piece[0] - piece[0] % step
            into = merged.get((at, piece[2]))
            if into is None:
                merged[at, piece[2]] = [at, step, *piece[2:]]
            else:
                _add(into, piece)
    return list(merged.values())


def _add(into: Row, row: Row) -> None:
    into[3] = list(map(add, into[3], row[3]))
    if row[4] is not None and (into[4] is None or row[4] > into[4]):
        into[4] = row[4]
    agents = into[5]
    for agent, hours in row[5].items():
        total = agents.setdefault(agent, hours)
        if total is not hours:
            total[0] += hours[0]
            total[1] += hours[1]


def rounded(row: Row) -> Row:
    """To a hundredth of a GPU-second, which keeps the lines short."""

    def short(values: list[float]) -> list[float]:
        return [int(each) if each == int(each) else round(each, 2) for each in values]

    return [*row[:3], short(row[3]), row[4], {agent: short(hours) for agent, hours in row[5].items()}]
