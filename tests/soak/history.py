"""What happened, on the true clock: one file to which the agents, their jobs and the faults append."""

import json
import math
import os
from dataclasses import dataclass, field

from .clocks import true_time


def record(path, event, **fields):
    """One write for each line, so that neither another writer nor a kill can tear it."""
    line = json.dumps({"time": true_time(), "event": event, **fields}) + "\n"
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
    try:
        os.write(descriptor, line.encode())
    finally:
        os.close(descriptor)


@dataclass
class Operation:
    id: str
    agent: str
    memory: str
    kind: str
    arguments: dict
    start: float
    end: float = math.inf
    # acknowledged, failed (with a PoolError) or crashed. None while it runs, and for good if its agent was killed.
    outcome: str | None = None
    result: dict = field(default_factory=dict)
    error: str = ""

    @property
    def acknowledged(self):
        return self.outcome == "acknowledged"


@dataclass
class Fault:
    kind: str
    target: str
    start: float
    end: float = math.inf


class History:
    def __init__(self, events=()):
        self.operations = {}
        self.faults = {}
        # Clock -> (true time, new offset), in order.
        self.steps = {}
        # What the jobs themselves wrote.
        self.job_starts, self.job_ends = [], {}
        # What an agent printed or died of, outside any operation.
        self.mishaps = []
        self._read_to = 0
        for event in events:
            self.add(event)

    def catch_up(self, path):
        with open(path, "rb") as file:
            file.seek(self._read_to)
            for line in file:
                if line.endswith(b"\n"):
                    self._read_to += len(line)
                    self.add(json.loads(line))
        return self

    def add(self, event):
        time = event["time"]
        match event:
            case {"event": "invoked", "id": id, "agent": agent, "memory": memory, "kind": kind}:
                self.operations[id] = Operation(id, agent, memory, kind, event["arguments"], time)
            case {"event": "acknowledged" | "failed" | "crashed" as outcome, "id": id}:
                operation = self.operations[id]
                operation.end, operation.outcome = time, outcome
                operation.result, operation.error = event.get("result", {}), event.get("error", "")
            case {"event": "fault", "id": id, "kind": kind, "target": target}:
                self.faults[id] = Fault(kind, target, time)
            case {"event": "killed", "agent": agent}:
                for operation in self.operations.values():
                    if operation.agent == agent and operation.end == math.inf:
                        operation.end = time
            case {"event": "healed", "id": id}:
                self.faults[id].end = time
            case {"event": "step", "clock": clock, "offset": offset}:
                self.steps.setdefault(clock, []).append((time, offset))
            case {"event": "job started"}:
                self.job_starts.append(event)
            case {"event": "job ended", "job": job}:
                self.job_ends[job] = time
            case {"event": "mishap", "text": text}:
                self.mishaps.append(text)
            case _:
                raise ValueError(f"not an event of a soak: {event}")

    def of(self, *kinds):
        return [each for each in self.operations.values() if each.kind in kinds]

    def acknowledged(self, *kinds):
        return [each for each in self.of(*kinds) if each.acknowledged]
