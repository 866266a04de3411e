"""Which questions to put to rocm-smi or amd-smi, and the order in which ROCm counts the cards."""

from __future__ import annotations

import os
import time
from typing import Any

from .probe_runner import find, is_stuck, run_together
from .probe_system import read_text

QUERIES = {
    "rocm-smi": {
        "cards": "--showuniqueid --showbus --showproductname --showmeminfo vram --showuse --showtemp --showpids "
        "--showdriverversion --json",
        "pids": "--showpidgpus",
    },
    "amd-smi": {
        "static": "static --asic --bus --driver --json",
        "metric": "metric --usage --mem-usage --temperature --json",
        "process": "process --json",
    },
}
_NODES = "/sys/class/kfd/kfd/topology/nodes"


def find_tool() -> str | None:
    return next(filter(None, (find(name, "/opt/rocm/bin") for name in QUERIES)), None)


def ask_driver(timeout: float) -> dict[str, Any] | None:
    """None on a host with neither tool."""
    program = find_tool()
    if program is None:
        return None
    tool, stuck = os.path.basename(program), is_stuck(program)
    queries = {} if stuck else QUERIES[tool]
    results = run_together(program, [each.split() for each in queries.values()], time.monotonic() + timeout)
    answers = [{"query": query, **result} for query, result in zip(queries, results)]
    return {"tool": tool, "stuck": stuck, "answers": answers, "order": runtime_order()}


def outputs_of(answers: list[dict[str, Any]]) -> dict[str, str]:
    return {answer["query"]: answer["stdout"] for answer in answers if answer["status"] is not None}


def runtime_order() -> list[str] | None:
    """The bus addresses of the cards that this account can open, as ROCr numbers them. None without the topology."""
    if not os.path.isdir(_NODES):
        return None
    buses = []
    for node in sorted(filter(str.isdigit, os.listdir(_NODES)), key=int):
        rows = (line.partition(" ") for line in read_text(f"{_NODES}/{node}/properties").splitlines())
        facts = {name: int(value) for name, __, value in rows if value.isdigit()}
        device = f"/dev/dri/renderD{facts.get('drm_render_minor')}"
        if facts.get("simd_count") and os.access(device, os.R_OK | os.W_OK):
            place = facts.get("location_id", 0)
            buses.append(f"{facts.get('domain', 0):04x}:{place >> 8:02x}:{place >> 3 & 31:02x}.{place & 7}")
    return buses
