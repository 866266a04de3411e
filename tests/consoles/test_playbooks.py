"""The collection's own playbooks for what the consoles offer, from a terminal."""

import json

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim


def test_the_playbooks_take_the_memory_from_the_inventory(lab, user, host):
    user.enrol(lab.host("two"))
    user.json("job", "submit", "one", "--hold", "--request-id", "held", "--", "true")
    variables = {
        "claim_task": "by hand",
        "claim_duration": "10m",
        "extend_claim": "by hand",
        "extend_duration": "2h",
        "release_claim": "by hand",
        "pitfall_title": "Workers die",
        "pitfall_description": "Bus error in worker",
        "pitfall_workaround": "Use fewer",
        "search_query": "Bus error in worker",
        "cancel_job": "held",
    }
    names = ["claim", "extend", "status", "release", "pitfall", "search", "cancel", "job_report"]
    output = user.execute(
        "ansible-playbook",
        *("-i", user.inventory(memory=str(user.memory), probe=False), "-e", json.dumps(variables)),
        *(f"gpupool.core.{name}" for name in names),
        env={"GPUPOOL_MEMORY": ""},
    ).stdout
    assert output.count("ada holds 1 for by hand, 1") == 1
    assert "Workers die: Use fewer" in output and "held cancelled" in output
    assert [claim.task for claim in user.context().memory.archived(Claim)] == ["by hand"]
