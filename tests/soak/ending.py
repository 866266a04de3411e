"""The end of a soak, once every link is back: what the memories, the hosts and the backups hold."""

import shutil
from contextlib import suppress
from pathlib import Path

from ansible_collections.gpupool.core.plugins.module_utils import leases
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim
from gpupool import PoolError
from tests.user import eventually

from .agents import Agent
from .clocks import true_time
from .files import fingerprint

# Past every countdown, also one that began on a clock that was ahead.
_LATER_SECONDS = 6 * 3600


def wind_up(world):
    """Let the jobs end and every countdown run out, and tick once for each memory. Nothing else tidies up."""
    with suppress(AssertionError):  # A job that never ends shows as a lease that is left over.
        eventually(lambda: not any(lease["job_running"] for lease in _leases(world)), seconds=60)
    final = {"before_tick": _holdings(world), "started": []}
    for clock in world.clocks:
        world.step(clock, _LATER_SECONDS)
    for keeper in world.keepers.values():
        with keeper.taken() as pool:
            final["started"] += (Agent(keeper, pool, life="end").tick() or {}).get("started", [])
    final["after_tick"] = _holdings(world)
    final["memories"] = {}
    for memory, keeper in world.keepers.items():
        with keeper.taken() as pool:
            final["memories"][memory] = _contents(pool, world.folder / "restored")
    return final


def _leases(world):
    """From the lease files, since asking the pool would have it reconcile."""
    with world.keepers["team"].taken():
        ledgers = {name: leases.look(str(host.lease_dir)) for name, host in world.servers.items()}
    return [lease | {"server": name} for name, ledger in ledgers.items() for lease in ledger["leases"]]


def _holdings(world):
    claims = []
    for keeper in world.keepers.values():
        with keeper.taken() as pool:
            claims += [each.model_dump(mode="json") for each in pool._context.state().all(Claim)]
    return {"claims": claims, "leases": _leases(world), "time": true_time()}


def _contents(pool, scratch):
    return {
        "pitfalls": {each.title: each.workaround for each in pool.pitfalls()},
        "notes": {f"{each.server} {each.topic}": each.text for each in pool.notes()},
        "jobs": [each.id for each in pool.jobs(cached=True)],
        "backups": {each.id: _restored(pool, each, scratch) for each in pool.backups()},
        "audit_intact": pool.verify_audit().ok,
    }


def _restored(pool, backup, scratch):
    found = {"workspace": backup.workspace, "source": fingerprint(Path(backup.workspace))}
    try:
        pool.restore(backup.id, scratch)
        return found | {"content": fingerprint(scratch)}
    except PoolError as error:
        return found | {"error": str(error)}
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
