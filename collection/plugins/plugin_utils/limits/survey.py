"""A host's answer about its users, and the rows that it makes."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel, ValidationError

from ...module_utils.errors import PoolError
from ...module_utils.limit_policy import EACH_USER
from ..memory.records import Enforcement
from ..status.views import ServerStatus
from .records import EACH_JOB, Limit, given
from .views import ON_HOST, LimitView, Standing, standing

UNASKED = "the host could not be asked"
_COUNTED = Enforcement(why="no kernel counts GPUs; --only-gpus names cards, which can be enforced")
# A short sample of CPU use is not exact.
_CPU_SLACK = 1.1


class UserSeen(BaseModel):
    name: str
    is_person: bool = True
    # Empty where /proc hides other accounts.
    use: dict[str, float] = {}
    verdicts: dict[str, Enforcement] = {}


class Survey(BaseModel):
    users: list[UserSeen] = []
    each_user: dict[str, Enforcement] = {}
    # What the host was told to enforce.
    installed: dict[str, dict[str, Any]] = {}
    # Why this login cannot change that.
    obstacle: str | None = None


def read_survey(server: str, answer: object) -> Survey:
    try:
        return Survey.model_validate(answer)
    except ValidationError as error:
        raise PoolError(f"{server}: its answer about limits makes no sense") from error


def user_rows(status: ServerStatus, limits: dict[str, Limit], survey: Survey, silence: str = "") -> list[LimitView]:
    """`silence` says why there is no survey."""
    each = given(limits[EACH_USER].amounts) if EACH_USER in limits else {}
    seen = {user.name: user for user in survey.users}
    rows = []
    for name in sorted({*seen, *limits} - {EACH_USER, EACH_JOB}):
        user, own = (
            seen.get(name, UserSeen(name=name, is_person=False)),
            given(limits[name].amounts) if name in limits else {},
        )
        for resource, amount in ((each if user.is_person else {}) | own).items():
            missing = Enforcement(why=silence or "the host has no such account")
            found = _COUNTED if resource == "gpus" else user.verdicts.get(ON_HOST[resource], missing)
            scope = "user" if resource in own else "each_user"
            rows.append(row(status, standing(resource, amount, found), _used(status, user, resource), scope, user=name))
    for resource, amount in each.items():
        if not any(shown.scope == "each_user" and shown.resource == resource for shown in rows):
            found = (
                _COUNTED if resource == "gpus" else survey.each_user.get(ON_HOST[resource], Enforcement(why=silence))
            )
            rows.append(row(status, standing(resource, amount, found), None, "each_user"))
    return rows


def row(status: ServerStatus, limit: Standing, used: float | list[str] | None, scope: str, **who: str) -> LimitView:
    if isinstance(used, list) and isinstance(limit.limit, list):
        over = not set(used) <= set(limit.limit)
    elif isinstance(used, float | int) and not isinstance(limit.limit, list):
        # Under the kernel's limit only a user can be over, with RAM that was taken before it.
        can_be_over = not limit.enforced or (limit.resource == "ram_mib" and "user" in who)
        over = can_be_over and used > limit.limit * (_CPU_SLACK if limit.resource == "cores" else 1)
    else:
        over = False
    labels = {gpu.uuid: f"GPU {gpu.label}" for gpu in status.gpus if gpu.uuid}
    seen = {"server": status.name, "scope": scope, "used": used, "over": over, "labels": labels}
    return LimitView.model_validate({**dict(limit), **who, **seen})


def cards_of(status: ServerStatus, account: str) -> list[str] | None:
    """None where none is known to be theirs, and some could be."""
    own = [gpu.uuid for gpu in status.gpus if gpu.uuid and any(each.owner == account for each in gpu.processes)]
    is_unsure = any(
        gpu.busy and not (gpu.processes and all(each.owner for each in gpu.processes)) for gpu in status.gpus
    )
    return own if own or (status.online and not status.error and not is_unsure) else None


def _used(status: ServerStatus, user: UserSeen, resource: str) -> float | list[str] | None:
    if resource == "ram_mib":
        return int(user.use["ram"]) >> 20 if "ram" in user.use else None
    if resource == "cores":
        return user.use.get("cores")
    cards = cards_of(status, user.name)
    return cards if resource == "cards" or cards is None else len(cards)
