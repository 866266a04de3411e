"""`module_defaults` for group/gpupool.core.pool."""

import json
import re
from pathlib import Path

import pytest
import yaml

COLLECTION = Path(__file__).parents[2] / "collection"


def test_the_group_has_every_module():
    group = yaml.safe_load((COLLECTION / "meta/runtime.yml").read_text())["action_groups"]["pool"]
    assert sorted(group) == sorted(path.stem for path in (COLLECTION / "plugins/modules").glob("*.py"))


@pytest.mark.main_job
def test_the_group_sets_the_memory_and_agent_of_modules_and_roles(lab, user):
    host = lab.host("one")
    team = user.teammate("team", own_memory=True)
    server = {"name": host.name, "ssh": host.connect_string, "lease_dir": str(host.lease_dir)}
    tasks = [
        {"gpupool.core.server": server},
        {"import_role": {"name": "gpupool.core.claim"}, "vars": {"claim_server": "one", "claim_task": "imported"}},
        {"include_role": {"name": "gpupool.core.claim"}, "vars": {"claim_server": "one", "claim_task": "included"}},
        {"gpupool.core.note": {"server": "one", "topic": "disk", "text": "Slow", "agent": "its own"}},
    ]
    defaults = {"group/gpupool.core.pool": {"memory": str(team.memory), "agent": "nightly"}}
    variables = {"gpupool_memory": str(user.memory), "gpupool_agent": "a variable"}
    play = {"hosts": "localhost", "gather_facts": False, "module_defaults": defaults, "vars": variables, "tasks": tasks}
    (user.home / "play.yml").write_text(json.dumps([play]))
    user.execute("ansible-playbook", "play.yml")

    claims = team.server("one")["claims"]
    assert {(claim["task"], claim["agent"]) for claim in claims} == {("imported", "nightly"), ("included", "nightly")}
    assert {entry["agent"] for entry in team.json("audit", "list") if "note" in entry["action"]} == {"its own"}
    assert not user.memory.exists()


def test_the_readmes_play_shows_the_pool_or_that_its_memory_is_missing(lab, user):
    play = (COLLECTION / "README.md").read_text().partition("```yaml\n")[2].partition("```")[0]
    (user.home / "play.yml").write_text(re.sub(r"ssh://\S+", str(user.memory), play))
    elsewhere = {"GPUPOOL_MEMORY": str(user.home / "elsewhere")}
    assert "there is no memory at" in user.execute("ansible-playbook", "play.yml", env=elsewhere).stderr
    user.enrol(lab.host("one"))
    done = user.execute("ansible-playbook", "play.yml", env=elsewhere)
    assert '"one": 2' in done.stdout and "no memory" not in done.stderr
