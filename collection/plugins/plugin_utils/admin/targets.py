"""The servers that an administrator's action is for, and the consent that a disruptive one needs."""

from __future__ import annotations

from collections.abc import Sequence

from pydantic import BaseModel

from ...module_utils.errors import BadInput, Held, Unreachable
from ...module_utils.job_state import UNENDED
from ..context import Context
from ..memory.records import Server
from ..status.filters import Filter
from ..status.report import pool_status
from ..status.usage import is_unclaimed_use
from ..status.views import ServerStatus


class Target(BaseModel):
    server: str
    # A sentence for each claim, job and busy GPU that the action would disturb.
    work: list[str]


def select_servers(context: Context, names: Sequence[str], tags: Sequence[str] = ()) -> list[Server]:
    """The named ones, or the enabled ones with all of the tags. Never the whole pool by default."""
    if bool(names) == bool(tags):
        raise BadInput("name the servers, or give a tag of theirs, and not both")
    state = context.state()
    if names:
        return list({each.id: each for each in (context.server(name, state) for name in names)}.values())
    tagged = list(filter(Filter.of(tags=tags).admits_record, state.all(Server, enabled=True)))
    if not tagged:
        raise BadInput(f"no enabled server has the tag {' and '.join(tags)}")
    return sorted(tagged, key=lambda server: server.name)


def confirm(context: Context, servers: Sequence[Server], doing: str, yes: bool, force: bool) -> list[Target]:
    """Looks at the servers now. A dry run needs no `yes`. `doing` follows "this would", as in "reboot"."""
    statuses = {each.name: each for each in pool_status(context, [server.name for server in servers]).servers}
    if silent := [f"{each.name}: {each.error}" for each in statuses.values() if not each.online]:
        raise Unreachable(f"nothing was changed, since not every server answers. {'; '.join(silent)}")
    targets = [Target(server=server.name, work=work_seen(statuses[server.name])) for server in servers]
    listed = ", ".join(each.server + (f" ({'; '.join(each.work)})" if each.work else "") for each in targets)
    if any(each.work for each in targets) and not force:
        raise Held(f"this would {doing} {listed}. Wait for that work to end, or force it")
    if not (yes or context.dry_run):
        raise BadInput(f"this would {doing} {listed}. To go ahead, repeat it with --yes (in a playbook, confirm: true)")
    return targets


def work_seen(status: ServerStatus) -> list[str]:
    # A card is often excluded because somebody uses it outside the pool.
    cards = [gpu.model_copy(update={"excluded": False}) for gpu in status.gpus]
    return [
        *(f"{claim.agent} holds {claim.id} for {claim.task!r}" for claim in status.claims),
        *(f"the job {run.id} of {run.agent} is {run.state}" for run in status.runs if run.state in UNENDED),
        *(f"GPU {gpu.label} is in use without a claim" for gpu in cards if is_unclaimed_use(gpu)),
    ]


def audit(context: Context, server: Server, action: str, **details: object) -> None:
    context.change(lambda transaction: transaction.audit(server, action, **details))
