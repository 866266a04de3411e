"""Whom a change of a host's limits would hurt. `new` is all that the host would then enforce."""

from __future__ import annotations

from typing import Any

from ...module_utils.errors import BadInput
from ...module_utils.limit_policy import EACH_USER, Limits
from ..status.views import ServerStatus
from .amounts import spell
from .survey import Survey, UserSeen, cards_of

# sudo stays in its login's cgroup, where the probe and the call that lifts a limit must still finish in time.
_LEAST_FOR_LOGIN = {"ram": 256 << 20, "cores": 0.5}


def cuts_of(status: ServerStatus, survey: Survey, new: Limits) -> list[str]:
    """Who holds more than the change leaves them."""
    cuts = []
    for user in survey.users:
        before, after = _amounts(user, survey.installed), _amounts(user, new)
        held = user.use.get("ram", 0)
        if after.get("ram", held) < min(held, before.get("ram", held)):
            sizes = [spell("ram_mib", int(size) >> 20) for size in (held, after["ram"])]
            cuts.append(f"{user.name} on {status.name} from the {sizes[0]} in use to {sizes[1]}")
        in_use = set(cards_of(status, user.name) or ())
        if in_use.intersection(before.get("cards", in_use)).difference(after.get("cards", in_use)):
            cuts.append(f"{user.name} on {status.name} off a GPU in use")
    return cuts


def spare_login(server: str, account: str, survey: Survey, new: Limits) -> None:
    for user in (each for each in survey.users if each.name == account):
        before, after = _amounts(user, survey.installed), _amounts(user, new)
        if any(
            after.get(name, least) < min(least, before.get(name, least)) for name, least in _LEAST_FOR_LOGIN.items()
        ):
            raise BadInput(
                f"{server}: this would leave less than 256 MiB or half a core to {account}, the login that would have "
                f"to undo it. First give that account more, with --user {account}"
            )


def _amounts(user: UserSeen, limits: Limits) -> dict[str, Any]:
    return (limits.get(EACH_USER, {}) if user.is_person else {}) | limits.get(user.name, {})
