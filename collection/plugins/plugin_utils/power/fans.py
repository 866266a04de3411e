"""Setting and resetting a fan policy: a fixed speed, or one of the firmware's profiles."""

from __future__ import annotations

from collections.abc import Sequence

from ...module_utils import power_fans
from ...module_utils.errors import BadInput, PoolError
from ...module_utils.power_fans import FULL_DUTY, PROFILE_CONTROL
from ..admin.root import as_root
from ..admin.targets import audit, confirm, select_servers
from ..context import Context
from .readings import Fan, ServerPower
from .settings import Setting, Settings, servers_to_change, with_earlier
from .status import read_power

# A fixed speed no longer follows the temperature, so it has to be enough for a load.
SLOWEST_PERCENT = 60
_HOT_C = 80
_SAME_PERCENT = 2


def set_fans(
    context: Context,
    speed: int | None = None,
    profile: str | None = None,
    names: Sequence[str] = (),
    tags: Sequence[str] = (),
    fans: Sequence[str] = (),
    yes: bool = False,
    force: bool = False,
) -> Settings:
    """With neither a `speed` in percent nor a `profile`, it puts back what was there. `fans` are names or chips."""
    if profile is not None and (speed is not None or fans):
        raise BadInput("a profile is for the whole machine; give it without a speed and without fans")
    if speed is not None and not SLOWEST_PERCENT <= speed <= 100:
        raise BadInput(f"a fixed speed ignores the temperature, so it is from {SLOWEST_PERCENT} to 100 percent")
    is_reset = speed is None and profile is None
    servers = select_servers(context, names, tags)
    roots = as_root(context, servers, "a fan policy")
    settings: list[Setting] = []
    for found in [read_power(context, server, roots[server.name]) for server in servers]:
        if speed is not None:
            settings += _plan_speed(found, fans, speed)
        else:
            settings += _plan_reset(found, fans) if profile is None else [_plan_profile(found, profile)]
    if changing := [server for server in servers if server.name in servers_to_change(settings)]:
        doing = f"fix the fans at {speed}% on" if speed else f"set the profile {profile} on"
        confirm(context, changing, "reset the fans on" if is_reset else doing, yes, force or is_reset)
    done: list[Setting] = []
    for server in [] if context.dry_run else changing:
        own = [each for each in settings if each.server == server.name and each.changed]
        targets = [each.target for each in own]
        action = "power.fan_reset" if is_reset else "power.fan"
        audit(context, server, action, fans=targets, speed=speed, profile=profile, forced=force)
        try:
            if is_reset:
                roots[server.name].call(power_fans.reset, targets)
            else:
                value = str(round(speed * FULL_DUTY / 100) if speed else profile)
                roots[server.name].call(power_fans.set_controls, dict.fromkeys(targets, value))
        except PoolError as error:
            audit(context, server, "power.fail", error=str(error))
            raise type(error)(with_earlier(error, done)) from error
        done += own
    warnings = ["these fans no longer follow the temperature, until a reset or a reboot"] if speed and changing else []
    return Settings(changed=bool(changing), settings=settings, warnings=warnings)


def _chosen(found: ServerPower, wanted: Sequence[str]) -> list[Fan]:
    settable = [fan for fan in found.fans if fan.settable]
    if unknown := [each for each in wanted if not any(each in (fan.name, fan.chip) for fan in settable)]:
        known = ", ".join(f"{fan.name} ({fan.chip})" for fan in settable) or "none"
        raise BadInput(f"{found.server} has no fan {unknown[0]!r} that can be set; it has {known}")
    return [fan for fan in settable if not wanted or fan.name in wanted or fan.chip in wanted]


def _offers_none(found: ServerPower, what: str) -> PoolError:
    if found.profiles:
        other = f"It has the profiles {', '.join(found.profiles)}"
    elif any(fan.settable for fan in found.fans):
        other = "Its fans take a speed"
    else:
        what, other = "fan policy", "Its fans are left to its firmware or BMC, and NVIDIA cards run their own"
    return PoolError(f"{found.server} offers no {what}. {other}. Nothing was changed")


def _plan_speed(found: ServerPower, wanted: Sequence[str], speed: int) -> list[Setting]:
    fans = _chosen(found, wanted)
    if not fans:
        raise _offers_none(found, "fan speed")
    settings = []
    for fan in fans:
        is_same = fan.mode == "manual" and fan.percent is not None and abs(fan.percent - speed) <= _SAME_PERCENT
        if not is_same:
            _require_cooling(found, fan, speed)
        settings.append(
            Setting(server=found.server, target=fan.name, before=_said(fan), after=f"{speed}%", changed=not is_same)
        )
    return settings


def _require_cooling(found: ServerPower, fan: Fan, speed: int) -> None:
    """Whatever an automatic fan does now, it can still go to full speed."""
    is_slower = speed < (fan.percent if fan.mode == "manual" and fan.percent is not None else 100)
    if is_slower and (fan.temperature_c or 0) >= _HOT_C:
        raise PoolError(f"{found.server}: {fan.chip} is at {fan.temperature_c} C, so {fan.name} is not slowed")


def _plan_profile(found: ServerPower, profile: str) -> Setting:
    if not found.profiles:
        raise _offers_none(found, "profiles")
    if profile not in found.profiles:
        raise BadInput(f"{found.server} has the profiles {', '.join(found.profiles)}, not {profile[:40]!r}")
    before = found.profile or "unknown"
    return Setting(server=found.server, target=PROFILE_CONTROL, before=before, after=profile, changed=before != profile)


def _plan_reset(found: ServerPower, wanted: Sequence[str]) -> list[Setting]:
    fans = [fan for fan in _chosen(found, wanted) if fan.is_set]
    for fan in fans:
        if fan.reset_percent is not None:
            _require_cooling(found, fan, fan.reset_percent)
    now = {fan.name: _said(fan) for fan in fans}
    now |= {PROFILE_CONTROL: found.profile or "unknown"} if found.is_profile_set and not wanted else {}
    return [
        Setting(server=found.server, target=name, before=before, after="as it was", changed=True)
        for name, before in now.items()
    ]


def _said(fan: Fan) -> str:
    return f"{fan.percent}%" if fan.mode == "manual" else fan.mode or "unknown"
