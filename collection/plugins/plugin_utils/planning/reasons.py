"""Why a task went where it did, and why not elsewhere. The words are made only when they are asked for."""

from __future__ import annotations

from ...module_utils.lease_slots import MOST_SHARES
from ..quantities import minutes_until, spell_minutes
from ..status.views import GpuView
from ..status.wording import spell_mib, who_holds, who_reserved
from .layout import Layout, Rank, rank
from .room import Cause, Room
from .task import Need

# For each field of a rank: what is said of the server that wins by it, and of the one that loses.
_CRITERIA = (
    ("it holds the most of the datasets", "holds more of the datasets"),
    ("it has the least to fetch", "has less to fetch"),
    ("it is the sort of machine that the task needs", "is the sort of machine that the task needs"),
    ("it has a whole card free, not only a MIG slice", "has a whole card free, not only a MIG slice"),
    ("it is not about to expire", "is not about to expire"),
    ("it has room on a card that is shared already", "has room on a card that is shared already"),
    ("no overdue claim has to give way there", "needs no overdue claim to give way"),
    ("it is the cheapest", "is cheaper"),
    ("it has the smallest card that fits", "has a smaller card that fits"),
    ("it has the fewest free cards, which leaves bigger gaps to others", "has fewer free cards, so it fits tighter"),
    ("it is the first by name among equals", "is as good and comes first by name"),
)


def why_chosen(layout: Layout, need: Need) -> str:
    seat = layout.seats[need]
    if seat.claim_id:
        return f"it already holds {seat.claim_id}"
    here, elsewhere = need.datasets & seat.room.holds, need.datasets - seat.room.holds
    reasons = [f"it holds {_listed(here)}"] if here else []
    if need.server:
        reasons.append("it was asked for")
    elif len(layout.candidates[need]) == 1:
        reasons.append("it is the only server that fits")
    elif seat.made_room:
        reasons.append("other tasks could move to make room there")
    elif seat.runner_up:
        reasons.append(_CRITERIA[_deciding(seat.rank, seat.runner_up)][0])
    elif not here:
        shares_a_fetch = seat.rank[1] != need.all_datasets_mib
        reasons.append(_CRITERIA[1][0] if shares_a_fetch else "the others that fit went to other tasks")
    if seat.gave_way:
        reasons.append("{} is left to {!r}".format(*seat.gave_way))
    if elsewhere:
        size = sum(need.dataset_mib[name] for name in elsewhere)
        reasons.append(f"{_listed(elsewhere)} ({spell_mib(size)}) would have to be fetched")
    return "; ".join(reasons)


def rejections(layout: Layout, need: Need) -> dict[str, str]:
    """The reason against each server that the task did not get, with the other tasks where the plan has them."""
    seat = layout.seats.get(need)
    reasons = {}
    for room in layout.rooms:
        if seat and (seat.claim_id or room is seat.room):
            continue
        if cause := room.lacks(need):
            reasons[room.name] = spell_cause(layout, need, room, cause)
        elif seat and seat.rank < (other := rank(need, room)):
            reasons[room.name] = f"it fits, but {seat.room.name} {_CRITERIA[_deciding(seat.rank, other)][1]}"
        else:
            reasons[room.name] = "it fits, but became as good a choice only as other tasks were placed"
    return reasons


def spell_cause(layout: Layout, need: Need, room: Room, cause: Cause) -> str:
    server = room.status
    match cause:
        case "disabled":
            return f"it is disabled; enable it with: gpupool server set {server.name} --enable"
        case "locked" if server.lockdown:
            return f"it is {server.lockdown.summary()}"
        case "draining":
            return f"it is being drained; end that with: gpupool server set {server.name} --no-drain"
        case "slurm":
            return f"it is a Slurm login node, and Slurm gives out its GPUs: gpupool job submit {server.name}"
        case "expired":
            return f"it has expired; if it is still yours: gpupool server set {server.name} --expires DURATION"
        case "unreachable":
            return server.error or "it did not answer"
        case "stale" if server.observed_at:
            age = spell_minutes(minutes_until(layout.now, server.observed_at))
            return f"it was last seen {age} ago, too long to count as free; look again with: gpupool status"
        case "stale":
            return server.error or "it has not been probed yet"
        case "not_named":
            return f"the task asks for {need.server}"
        case "tags":
            return f"it lacks the tags {_listed(need.tags - room.tags)}"
        case "expires":
            return f"it expires in {spell_minutes(server.server_remaining_minutes)}, before the task would end"
        case "hardware":
            cards = sorted({f"{gpu.name} ({gpu.memory_total_mib or 'unknown'} MiB)" for gpu in server.gpus})
            return f"it does not meet the requirements; it has {', '.join(cards) or 'no GPUs'}"
        case "maker":
            return f"its GPUs are not {need.maker}'s; name it, or ask for them with --gpu-model {server.gpu_maker}"
        case "dataset":
            return f"it does not have {_listed(need.datasets - room.holds)}"
        case "gpus":
            return _too_few_cards(need, room)
        case _:
            return _too_little(need, room, cause)


def _too_few_cards(need: Need, room: Room) -> str:
    server = room.status
    if not server.gpus and room.cards_needed(need):
        return "it has no GPUs; claim it whole to use its CPUs"
    if claims := room.blocking_claims(need):
        return who_holds(claims[0], [])
    if reservations := room.blocking_reservations(need):
        return who_reserved(reservations[0], server.gpus)
    if tenants := room.blocking_tenants(need):
        return f"this plan puts {', '.join(repr(each.task.name) for each in tenants)} there, and one needs all of it"
    fitting = {gpu.uuid for gpu in room.suitable(need)}
    holding = {gpu.claim_id for gpu in server.gpus if gpu.uuid in fitting}
    claims = [claim for claim in server.claims if claim.id in holding]
    claims += [claim for claim in room.claims if claim.id not in holding and not fitting.isdisjoint(claim.gpus)]
    reasons = [who_holds(claim, server.gpus) for claim in claims]
    reasons += [
        who_reserved(each, server.gpus) for each in room.reservations_met(need) if not fitting.isdisjoint(each.gpus)
    ]
    unexplained = fitting - room.reserved(need)
    for gpu in server.gpus:
        if gpu.excluded or (gpu.uuid in unexplained and not gpu.free and (gpu.fault or not gpu.claim_id)):
            reasons.append(_why_not(gpu))
        elif need.share_mib and gpu.uuid in unexplained and (gpu.free or gpu.shares):
            reasons.append(_why_no_share(gpu))
    for tenant, cards in room.tenants.items():
        if indexes := ",".join(gpu.label for gpu in cards if gpu.uuid in fitting and gpu.free):
            reasons.append(f"this plan gives GPU {indexes} to {tenant.task.name!r}")
    if any(gpu.parent_uuid and gpu.uuid not in fitting for gpu in room.pooled) and room.cards_needed(need) > 1:
        reasons.append("its MIG slices are claimed one at a time, since a process can use only one")
    if need.share_mib:
        return "; ".join([f"no GPU has {spell_mib(need.share_mib)} to share", *reasons])
    return "; ".join([f"{len(unexplained & room.free)} free of the {room.cards_needed(need)} needed", *reasons])


def _why_no_share(gpu: GpuView) -> str:
    if gpu.memory_total_mib is None or gpu.memory_used_mib is None:
        return f"GPU {gpu.label} does not report its memory, so it cannot be shared"
    if len(gpu.shares) >= MOST_SHARES:
        return f"GPU {gpu.label} has {MOST_SHARES} shares, which is the limit"
    return f"GPU {gpu.label} has {spell_mib(gpu.shareable_mib)} that is neither promised nor in use"


def _why_not(gpu: GpuView) -> str:
    if gpu.excluded:
        return f"GPU {gpu.label} is kept out of the pool"
    if gpu.fault:
        return f"GPU {gpu.label} is unusable: {gpu.fault}"
    if not gpu.busy:
        return f"GPU {gpu.label} is kept for other work"
    owners = ", ".join(sorted({process.owner for process in gpu.processes if process.owner})) or "an unknown owner"
    return f"GPU {gpu.label} is in use by {owners} without a claim ({gpu.memory_used_mib or 'unknown'} MiB)"


def _too_little(need: Need, room: Room, cause: Cause) -> str:
    server, fetch = room.status, room.fetch_mib(need)
    if cause == "cores":
        what, seen = "number of cores", server.cpu_cores
        left, needed = f"{max(0, room.millicores) / 1000:g} cores", f"{need.millicores / 1000:g}"
    elif cause == "ram":
        what, seen = "available RAM", server.ram_available_mib
        left, needed = f"{spell_mib(room.ram_mib)} of RAM available", spell_mib(need.ram_mib)
    else:
        what, seen = "free disk", server.disk_free_gib
        left, needed = f"{spell_mib(room.disk_mib)} of disk free", spell_mib(need.disk_mib + fetch)
        if fetch:
            needed += f" ({spell_mib(fetch)} to fetch {_listed(need.datasets - room.datasets)})"
    if seen is None:
        return f"its {what} is unknown, and the task needs {needed}"
    return f"it has {left}{' after the other tasks of this plan' if room.tenants else ''}, and the task needs {needed}"


def _deciding(winner: Rank, loser: Rank) -> int:
    return next(place for place, pair in enumerate(zip(winner, loser, strict=True)) if pair[0] != pair[1])


def _listed(names: frozenset[str]) -> str:
    return ", ".join(sorted(names))
