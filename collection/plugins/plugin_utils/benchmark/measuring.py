"""One card's figures, from the PyTorch that the host already has."""

from __future__ import annotations

import json

from ...module_utils import benchmark_program, benchmark_runner
from ...module_utils.errors import PoolError
from ..environments.models import Environment
from ..hosts.bundle import as_program
from ..hosts.host import Host
from .records import Figures

# For PyTorch to load from a slow network home, and for the card to wake.
START_SECONDS = 180


class Unmeasurable(PoolError):
    """No card of this server can be measured with this Python."""


def measure_card(host: Host, environment: Environment, uuid: str, seconds: float) -> Figures:
    limit = START_SECONDS + 4 * seconds
    request = environment.python, as_program(benchmark_program.main), uuid, seconds, environment.variables, limit
    done = host.within(limit + 30).call(benchmark_runner.run, *request)
    __, mark, rest = done["stdout"].rpartition("\n" + benchmark_program.MARK)
    if not mark:
        said = [line for line in done["stderr"].splitlines() if line.strip()]
        # CUDA's errors end with lines of advice on debugging.
        cause = next((line for line in reversed(said) if "Error: " in line), said[-1] if said else "it said nothing")
        raise PoolError(f"PyTorch ended with status {done['status']}: {cause[:500]}")
    try:
        reply = json.loads(rest.partition("\n")[0])
        if reply.get("lacking") == "torch":
            raise Unmeasurable(
                f"{host.name}: {environment.python} has no PyTorch, and a benchmark installs nothing. "
                "Name an environment that has it with --environment, or install it first with `gpupool env`"
            )
        if reply.get("lacking"):
            raise PoolError(
                f"PyTorch {reply['torch']} in {environment.python} cannot use this card: it is not a CUDA or ROCm "
                "build, it is too new for the driver, or the card cannot be opened"
            )
        return Figures.model_validate({name: reply.get(name) for name in Figures.model_fields})
    except (ValueError, KeyError, AttributeError) as error:
        raise PoolError("the measurement's answer makes no sense") from error
