"""Finding out which targets a host can use by itself, before it has to."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from ...module_utils import evacuation, places
from ...module_utils.errors import BadInput, PoolError, certain
from ..context import Context
from ..memory.records import Backup, Server
from ..peers.room import objection
from ..quantities import spell_size
from ..status.protection import Protection, guard_folder
from ..transfers.direct import grant, way_between, withdraw
from ..transfers.ends import call_at
from .destinations import Destination, for_evacuation, named
from .items import stock_of
from .saver import fields_for, place_from

# A target as the host's process has it.
HostTarget = dict[str, Any]

_KEY_MARGIN = timedelta(days=1)


@dataclass
class Proof:
    """`targets` also has those that are too small, or worked before and fail now: they are better than none."""

    targets: list[HostTarget] = field(default_factory=list)
    # By target, the credentials that are lent.
    secrets: dict[str, dict[str, str]] = field(default_factory=dict)
    bytes_per_second: float = 0
    is_sound: bool = False
    doubts: list[str] = field(default_factory=list)


def prove_targets(context: Context, server: Server, to: Sequence[str], known: Protection | None) -> Proof:
    """Without `to`: each drive, and peers until one is sound."""
    proof = Proof(bytes_per_second=known.bytes_per_second if known else 0)
    earlier = dict(zip(known.names, known.targets, strict=True)) if known else {}
    chosen = [named(context, name) for name in to]
    for destination in chosen:
        if destination.storage == "controller" or (destination.holder and destination.holder.id == server.id):
            raise BadInput(f"{destination.name} is no target that {server.name} could use by itself")
        if reason := destination.holder and objection(destination.holder, server, context.now()):
            raise BadInput(f"{destination.name} cannot keep the work of {server.name}: {reason}")
    items = call_at(context, server)(evacuation.plan, stock_of(context, server))["items"]
    for destination in chosen or for_evacuation(context, server, proof.doubts):
        if destination.storage == "controller":
            break
        was_sound = _try(context, server, destination, destination.name in earlier, items, proof)
        if was_sound and destination.holder and not to:
            break
    if not (proof.is_sound or to):
        tried = {target["fields"]["target"] for target in proof.targets}
        proof.targets += [
            each for name, each in earlier.items() if name not in tried and not why_unfit(context, server, each)
        ]
    return proof


def why_unfit(context: Context, server: Server, target: HostTarget) -> str | None:
    """What the records alone hold against a target that was once proven."""
    fields = target["fields"]
    if fields["storage"] != "peer":
        return None
    peer = context.state().first(Server, id=fields["holder_id"])
    reason = objection(peer, server, context.now()) if peer else "it has left the pool"
    return reason and f"{fields['target']}: {reason}"


def revoke(context: Context, server: Server | None, target: HostTarget) -> None:
    if peer := context.state().first(Server, id=target["fields"]["holder_id"]):
        withdraw(context, server, peer, target["place"]["way"])


def _try(
    context: Context,
    server: Server,
    destination: Destination,
    is_known: bool,
    items: list[dict[str, Any]],
    proof: Proof,
) -> bool:
    place = place_from(context, server, destination)
    target = {"place": place, "root": destination.root, "fields": fields_for(context, server, destination)}
    try:
        speed, free = _sample(context, server, destination, place)
    except PoolError as error:
        lend = destination.target and destination.storage == "rclone" and not destination.target.lend_config
        remedy = f". Set it up there, or: gpupool backup target add {destination.name} --lend-config" if lend else ""
        doubt: str | None = f"{error}{remedy}"
        if not is_known or (destination.holder and "way" not in place):
            if "way" in place and not context.dry_run:
                revoke(context, server, target)
            proof.doubts.append(f"{destination.name}: {doubt}")
            return False
    else:
        saved = context.knowledge().all(Backup, server_id=server.id, target=destination.name)
        there = {backup.workspace: backup.size_bytes for backup in saved}
        sizes = {item["path"]: item["size_bytes"] for item in items}
        needed = sum(max(0, size - there.get(path, 0)) for path, size in sizes.items())
        is_short = free is not None and free < needed
        doubt = f"it has {spell_size(free or 0)} free, and {spell_size(needed)} is needed" if is_short else None
        proof.bytes_per_second = proof.bytes_per_second if proof.is_sound else speed
    if lent := place.pop("variables", None):
        proof.secrets[destination.name] = lent
    proof.targets.append(target)
    proof.doubts += [f"{destination.name}: {doubt}"] if doubt else []
    proof.is_sound |= not doubt
    return not doubt


def _sample(
    context: Context, server: Server, destination: Destination, place: dict[str, Any]
) -> tuple[float, int | None]:
    """The speed, and the room where that is known. A peer's `place` gets its way."""
    if peer := destination.holder:
        key_folder = posixpath.join(guard_folder(context.login(server), server), f"key-{destination.name}")
        place["way"] = way_between(context, server, peer, key_folder)
    if context.dry_run:
        if not peer:
            call_at(context, server)(places.check, place)
        return 0, None
    context.report(f"proving that {server.name} can save to {destination.name}")
    if peer:
        lasts = max(certain(server.expires_at) - context.now(), timedelta()) + _KEY_MARGIN
        grant(context, server, peer, place["location"], place["way"], lasts)
    speed, free = call_at(context, server)(places.on_shelf, place, "assess")
    return speed, free
