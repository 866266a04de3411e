"""Which machines may be rebooted or shut down, and whether the GPUs are back."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from ...module_utils import power_switch
from ...module_utils.errors import BadInput, Held, PoolError, Unreachable
from ..context import Context
from ..disks.records import DiskMount
from ..memory.records import Backup, Server
from ..probe.observation import Gpu, Hardware
from ..servers.work import reserved_on
from .records import Action


class Machine(BaseModel):
    kernel: str
    boot: str
    has_init: bool
    has_program: bool
    outcome: str | None


def look(context: Context, server: Server, token: str = "") -> Machine:
    """Needs no memory, which may be on the machine that is down."""
    host = context.host(server, own_connection=True, only_looking=True).within(context.timeout)
    try:
        return Machine.model_validate(host.call(power_switch.look, token))
    except ValidationError as error:
        raise Unreachable(f"{server.name}: its answer could not be understood") from error


def holds_memory(context: Context, machine: Machine) -> bool:
    return context.memory.is_remote and context.memory.storage.call(power_switch.kernel_boot) == machine.kernel


def require_possible(context: Context, server: Server, machine: Machine, action: Action, force: bool) -> None:
    name = server.name
    if context.login(server).route.host is None or machine.kernel == power_switch.kernel_boot():
        raise BadInput(
            f"{name} is the machine that this command runs on, or shares its kernel, so nobody would be left to "
            "finish the work. Run it from another machine"
        )
    if action == "reboot" and not machine.has_init:
        raise PoolError(
            f"{name} has no init to ask for a reboot, as in a container, where `shutdown -r` may stop it for good. "
            "Restart it at its provider"
        )
    if not machine.has_program:
        raise PoolError(f"{name} has no working `shutdown` program, as in most containers. Stop it at its provider")
    if action == "shutdown" and holds_memory(context, machine):
        raise BadInput(f"{name} holds the pool's memory. Move that first: see gpupool memory snapshot")
    if server.engine == "slurm" and not force:
        raise Held(f"{name} is a Slurm login node, whose other users the pool cannot see. Force it if you are sure")


def side_effects(context: Context, server: Server, action: Action) -> list[str]:
    state, name = context.state(), server.name
    mounts = [each for each in state.all(DiskMount) if server.id in (each.server_id, each.peer_id)]
    said = [f"{each.server} loses its mount of {each.peer}:{each.folder}" for each in mounts]
    said += [f"on {name}, {each}" for each in reserved_on(state, server, context.now())]
    if action == "shutdown" and (held := context.knowledge().all(Backup, holder_id=server.id)):
        said.append(f"{name} stores {len(held)} backups, which are out of reach while it is off unless it is evacuated")
    if action == "shutdown" and (server.profile == "rented" or server.hourly_price):
        said.append(f"whether {name} still costs money when off, and keeps its disk, is up to its provider")
    return said


def in_pool(server: Server, hardware: Hardware) -> list[Gpu]:
    return [gpu for gpu in hardware.gpus if not gpu.references.intersection(server.excluded_gpus)]


def gpu_problems(server: Server, expected: Sequence[str], hardware: Hardware) -> list[str]:
    present, cards = {gpu.uuid for gpu in hardware.gpus}, in_pool(server, hardware)
    problems = [f"{uuid} is missing" for uuid in expected if uuid not in {*present, *server.excluded_gpus}]
    problems += [f"{gpu.uuid or f'GPU {gpu.index}'} is faulty: {gpu.fault}" for gpu in cards if gpu.fault]
    # An excluded card that stays broken may be what the driver complains of.
    if hardware.gpu_error and (problems or not cards):
        problems.append(hardware.gpu_error)
    return problems
