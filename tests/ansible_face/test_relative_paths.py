"""Relative paths never lead into the collection's own roles and playbooks."""

import json


def test_a_dot_in_a_role_is_the_playbooks_folder(host, user):
    project = user.home / "project"
    project.mkdir()
    roles = ["gpupool.core.claim", "gpupool.core.workspace"]
    play = {"hosts": "all", "gather_facts": False, "vars": {"claim_task": "t", "workspace_src": "."}, "roles": roles}
    (project / "play.yml").write_text(json.dumps([play]))
    user.execute("ansible-playbook", "-i", user.inventory(probe=False), project / "play.yml")
    assert [path.name for path in host.home.glob("projects/*/src/*")] == ["play.yml"]


def test_a_playbook_of_the_collection_writes_where_ansible_was_started(host, user):
    user.execute(
        "ansible-playbook", "-i", user.inventory(probe=False), "gpupool.core.audit", "-e", "audit_export_to=audit.csv"
    )
    assert "server.add" in (user.home / "audit.csv").read_text()
