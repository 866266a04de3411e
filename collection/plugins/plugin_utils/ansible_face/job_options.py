"""The options of gpupool.core.job, and the states that take each."""

from __future__ import annotations

import hashlib
import json
from typing import Any

from ...module_utils.errors import BadInput
from .action import FLAG, RAW, TEXT, TEXTS, Arguments, choice

TAIL_BYTES = 4096

_NUMBER = {"type": "int"}
# Ansible's own lists would cut `numpy>=1,<2` or `--gres=a,b` at the comma.
WHOLE_TEXTS = ("packages", "conda_packages", "sbatch_options")
# Without a default, so that what is left out stays as it is on a job that waits.
AMENDABLE: dict[str, Any] = {"queue": TEXT, "priority": _NUMBER, "hold": {"type": "bool"}}

_PROGRAM = {"command": RAW, "env": TEXTS, "variables": {"type": "dict", "default": {}}}
_SOURCE = {"wrap": TEXT, "server": TEXT, "src": TEXT}
_WAITING = {"claim": TEXT, "python_env": {"type": "dict"}, "follow": FLAG, "allow_failure": FLAG, "wait_for": TEXT}
# Each is a field of JobRequest.
REQUEST: dict[str, Any] = {
    **_PROGRAM,
    **_SOURCE,
    **AMENDABLE,
    **dict.fromkeys(("claim", "name", "cwd", "environment", "partition", "backup_to", "backup_every"), TEXT),
    **dict.fromkeys(("share", "duration", "time_limit", "gpu_model", "min_gpu_memory", "min_ram", "min_disk"), TEXT),
    **dict.fromkeys(("after", "tags", "datasets", "models", "exclude", "requirements", "extras"), TEXTS),
    **dict.fromkeys(("whole", "literal", "record", "confine_gpus"), FLAG),
    **{name: RAW | {"default": []} for name in WHOLE_TEXTS},
    "gpus": _NUMBER,
    "min_cores": {"type": "float"},
    "max_ram": TEXT,
    "max_cores": {"type": "float"},
    "installer": choice("auto", "pip", "uv"),
    "on_conflict": choice("fail", "replace", "isolate"),
    "backup_keep": _NUMBER | {"default": 3},
}
_OF_STATE: dict[str, dict[str, Any]] = {
    "finished": _PROGRAM | _WAITING,
    "started": _PROGRAM | _WAITING,
    "submitted": REQUEST,
    "resubmitted": _PROGRAM | _SOURCE | {"previous": TEXT},
    "cancelled": {"grace": {"type": "float", "default": 10}, "force": FLAG},
}
_OPTIONS = {name: option for options in _OF_STATE.values() for name, option in options.items()}
ARGUMENT_SPEC = {"state": choice(*_OF_STATE), "request_id": TEXT, **_OPTIONS}


def check_options(args: Arguments) -> None:
    """An option that its state would pass over is a mistake, such as `gpus` without `state: submitted`."""
    for name, option in _OPTIONS.items():
        if name not in _OF_STATE[args["state"]] and args[name] != option.get("default"):
            states = " or ".join(state for state, options in _OF_STATE.items() if name in options)
            raise BadInput(f"`{name}` goes with the state {states}, and this task's state is {args['state']}")


def given_variables(args: Arguments) -> dict[str, str]:
    return {name: str(value) for name, value in args["variables"].items()}


def stable_id(*parts: object) -> str:
    """For a task without a request id, so that playing it again finds the same job."""
    return f"job-{hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:10]}"
