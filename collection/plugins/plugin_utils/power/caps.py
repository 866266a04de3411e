"""Setting and resetting the power cap of GPUs."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ...module_utils import power_sensors
from ...module_utils.errors import BadInput, PoolError
from ..admin.root import as_root
from ..admin.targets import audit, confirm, select_servers
from ..context import Context
from ..hosts.host import Host
from ..memory.records import Server
from .readings import GpuPower, ServerPower
from .settings import Setting, Settings, servers_to_change, with_earlier
from .status import read_power

# Drivers keep whole watts.
_TOLERANCE = 1.0


def set_cap(
    context: Context,
    cap: str | float | None,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    gpus: Sequence[str] = (),
    yes: bool = False,
    force: bool = False,
) -> Settings:
    """`cap` is watts, a percentage of the card's default, or None for that default. `gpus` are UUIDs or indexes."""
    amount = None if cap is None else _parse(cap)
    servers = select_servers(context, names, tags)
    roots = as_root(context, servers, "a power cap")
    found = [read_power(context, server, roots[server.name]) for server in servers]
    cards = [(server, gpu) for server, each in zip(servers, found, strict=True) for gpu in _chosen(server, each, gpus)]
    if unknown := [each for each in gpus if not any(each in (gpu.uuid, str(gpu.index)) for __, gpu in cards)]:
        raise BadInput(f"there is no GPU {', '.join(map(repr, unknown))} there; a cap is for a whole card")
    plan = [(server, gpu, _watts(server, gpu, amount)) for server, gpu in cards]
    settings = [_setting(*each) for each in plan]
    if changing := [server for server in servers if server.name in servers_to_change(settings)]:
        doing = "reset the GPUs' power cap on" if amount is None else f"cap GPUs at {amount[0]:g} {amount[1]} on"
        confirm(context, changing, doing, yes, force or amount is None)
    done: list[Setting] = []
    for (server, gpu, watts), setting in zip(plan, settings, strict=True):
        if setting.changed and not context.dry_run:
            action = "power.cap" if amount else "power.cap_reset"
            audit(context, server, action, gpu=gpu.uuid, watts=watts, before=gpu.cap_watts, forced=force)
            try:
                _apply(context, server, roots[server.name], gpu, watts)
            except PoolError as error:
                audit(context, server, "power.fail", error=str(error))
                raise type(error)(with_earlier(error, done)) from error
            done.append(setting)
    warnings = ["a cap does not survive a reboot or a reload of the driver"] if amount and changing else []
    for name in sorted({server.name for server, gpu in cards if amount and gpu.persistent is False}):
        warnings.append(f"{name} is not in persistence mode, so the cap may go when the GPU is idle: nvidia-smi -pm 1")
    return Settings(changed=bool(changing), settings=settings, warnings=warnings)


def _parse(cap: str | float) -> tuple[float, str]:
    match = re.fullmatch(r"([0-9]{1,5}(?:\.[0-9]{1,3})?) ?(W|%)?", str(cap).strip().upper())
    if not (match and float(match[1])):
        raise BadInput(f"{str(cap)[:40]!r} is no power cap; write watts, as in 250, or a share of the default, as 70%")
    return float(match[1]), match[2] or "W"


def _chosen(server: Server, found: ServerPower, gpus: Sequence[str]) -> list[GpuPower]:
    if not found.gpus:
        raise PoolError(f"{server.name} shows no GPU to cap" + (f": {found.error}" if found.error else ""))
    if gpus:
        return [gpu for gpu in found.gpus if {gpu.uuid, str(gpu.index)}.intersection(gpus)]
    return [gpu for gpu in found.gpus if not {gpu.uuid, str(gpu.index)}.intersection(server.excluded_gpus)]


def _watts(server: Server, gpu: GpuPower, amount: tuple[float, str] | None) -> float:
    card = f"{gpu.uuid} on {server.name}"
    if gpu.cap_watts is None or gpu.min_cap_watts is None or not gpu.max_cap_watts:
        raise PoolError(f"{card} offers no power cap. Nothing was changed")
    if not gpu.default_cap_watts:
        raise PoolError(f"{card} does not say what its default is, so a cap could not be reset. Nothing was changed")
    if amount is None:
        return gpu.default_cap_watts
    watts = amount[0] if amount[1] == "W" else round(gpu.default_cap_watts * amount[0] / 100)
    # To amdgpu, a cap of 0 means the default.
    if not max(gpu.min_cap_watts, 1) <= watts <= gpu.max_cap_watts:
        raise BadInput(f"{card} takes {gpu.min_cap_watts:g} to {gpu.max_cap_watts:g} W, not {watts:g}")
    return watts


def _has(gpu: GpuPower, watts: float) -> bool:
    return gpu.cap_watts is not None and abs(gpu.cap_watts - watts) < _TOLERANCE


def _setting(server: Server, gpu: GpuPower, watts: float) -> Setting:
    before, after = f"{gpu.cap_watts:g} W", f"{watts:g} W"
    return Setting(server=server.name, target=str(gpu.uuid), before=before, after=after, changed=not _has(gpu, watts))


def _apply(context: Context, server: Server, root: Host, gpu: GpuPower, watts: float) -> None:
    if gpu.chip:
        root.call(power_sensors.cap_amd, gpu.chip, watts)
    else:
        root.call(power_sensors.cap_nvidia, str(gpu.uuid), watts, context.timeout)
    # nvidia-smi ends with 0 on cards that do not let the cap be changed.
    if not any(each.uuid == gpu.uuid and _has(each, watts) for each in read_power(context, server, root).gpus):
        raise PoolError(
            f"{server.name}: {gpu.uuid} did not keep {watts:g} W. Its firmware may lock the cap, "
            "or its driver drops it without persistence mode"
        )
