"""Reads the scenarios without running them."""

import re

import pytest
import yaml

from .catalogue import BASE, CHECKOUT, SCENARIOS, lab_of

PREFIX = "gpupool.core."
ROLES = sorted(path.parents[1].name for path in CHECKOUT.glob("collection/roles/*/tasks/main.yml"))


def read(path):
    return yaml.safe_load(path.read_text())


def roles_in(playbook):
    """Those of its plays and of the collection's playbooks that it imports; a role that a role calls does not count."""
    for play in read(playbook):
        if imported := play.get("ansible.builtin.import_playbook"):
            yield from roles_in(CHECKOUT / "playbooks" / f"{imported.removeprefix(PREFIX)}.yml")
        for entry in play.get("roles", []):
            yield (entry if isinstance(entry, str) else entry["role"]).removeprefix(PREFIX)


def test_every_role_is_converged_by_a_scenario():
    converged = {role for name in SCENARIOS for role in roles_in(CHECKOUT / "molecule" / name / "converge.yml")}
    assert sorted(converged) == ROLES


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_scenario_has_a_lab_and_checks_idempotence_and_the_effect(name):
    folder = CHECKOUT / "molecule" / name
    settings = read(BASE)["scenario"] | read(folder / "molecule.yml").get("scenario", {})
    assert "converge idempotence verify" in " ".join(settings["test_sequence"])
    assert (folder / "verify.yml").exists()
    assert callable(lab_of(name))


def test_nothing_is_hidden_from_the_idempotence_step():
    patterns = ("molecule/*/converge.yml", "playbooks/*.yml", "collection/roles/*/tasks/*.yml")
    files = [path for pattern in patterns for path in CHECKOUT.glob(pattern)]
    assert [path for path in files if re.search(r"notest|changed_when:\s*(false|no)\b", path.read_text(), re.I)] == []
