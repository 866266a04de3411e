"""The main job as a workflow: the experiment role starts it detached, and its steps see it through."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..consoles.playbooks import Task
from ..consoles.templates import EXPERIMENT, Template, fresh_id

NAME = "gpupool experiment workflow"


@dataclass(frozen=True)
class Node:
    identifier: str
    template: Template
    # `success`, `failure` or `always` -> the node that follows.
    then: dict[str, str] = field(default_factory=dict)
    first: tuple[Task, ...] = ()


# AWX hands what set_stats publishes to later nodes, even from a job that fails.
_PUBLISH_ID = (
    {
        "name": "Name the run",
        "ansible.builtin.set_fact": {"experiment_request_id": f"{{{{ {fresh_id('run')} }}}}"},
        "run_once": True,
    },
    {
        "name": "Tell the later steps",
        "ansible.builtin.set_stats": {"data": {"gpupool_run": "{{ experiment_request_id }}"}, "aggregate": False},
        "run_once": True,
    },
)
START = replace(
    EXPERIMENT,
    name="step start",
    asks=" ".join(word for word in EXPERIMENT.asks.split() if word not in ("request_id", "detach")),
    fixed={"experiment_detach": True},
    summary="Elect a host, claim, set up and start the job",
)


def _step(name: str, **then: str) -> Node:
    fixed = {"experiment_request_id": "{{ gpupool_run }}"}
    return Node(name, Template(f"step {name}", "experiment", fixed=fixed, entry_point=f"step_{name}"), then)


# AWX calls a workflow successful when every failed node has a follower, so the last one judges the run.
NODES = [
    Node("start", START, {"success": "wait", "failure": "release"}, _PUBLISH_ID),
    _step("wait", always="backup"),
    _step("backup", always="release"),
    _step("release", always="report"),
    _step("report"),
]
