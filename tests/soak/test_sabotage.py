"""The checker finds what is really done to a real pool."""

import shutil
from pathlib import Path

from tests.soak.agents import Agent
from tests.soak.checker import check
from tests.soak.ending import wind_up
from tests.soak.history import History
from tests.soak.world import STRANGERS, TEAM, new_world


def test_each_invariant_fails_on_a_sabotaged_pool():
    with new_world(agents=0, hosts=1) as world:
        team, strangers, knowledge = (
            world.keepers[TEAM],
            world.keepers[STRANGERS],
            world.memories[TEAM] / "knowledge.json",
        )
        with team.taken() as pool:
            ada = Agent(team, pool)
            ada.backup(to="controller")
            saved = next(Path(pool.backups()[0].location).rglob("part *"))
            saved.write_bytes(saved.read_bytes()[::-1])

            before = knowledge.read_bytes()
            ada.pitfall()
            knowledge.write_bytes(before)

            ada.claim(gpus=2, seconds=3600)
        # The host forgets the claim, so it gives the same GPUs to another memory.
        shutil.rmtree(world.servers["gpu1"].lease_dir)
        with strangers.taken() as pool:
            Agent(strangers, pool).claim(gpus=2, seconds=10**6)  # Which also outlasts the last tick.
        final = wind_up(world)
        findings = check(History().catch_up(world.history), final)

    for expected in ("two holders: GPU-", "lost write: the pitfall", "bad backup: bak-", "left over: the lease"):
        assert any(finding.startswith(expected) for finding in findings), "\n".join(findings)
