"""The exported files, against the rules in the servers' source and against ansible-builder itself."""

import json
import re
from pathlib import Path

import pytest
import yaml
from dateutil.rrule import rrulestr

from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import role_spec
from gpupool.awx.configuration import configuration, survey
from gpupool.awx.workflow import NODES
from gpupool.consoles.project import as_yaml
from gpupool.consoles.settings import settle
from gpupool.consoles.templates import CONFINED, MULTILINE, TEMPLATES
from gpupool.semaphore.export import project
from tests.user import User, snapshot

from .servers import Loader

SETTINGS = settle("/mnt/pool/memory", "ada", "/mnt/pool", [], "https://git.example.org/ml.git", "main", 10)


@pytest.fixture
def admin(tmp_path):
    return User(tmp_path / "admin")


def objects(module, image="image"):
    tasks = configuration(SETTINGS, "Default", image)[0]["tasks"]
    return [task[f"awx.awx.{module}"] for task in tasks if f"awx.awx.{module}" in task]


def test_both_servers_ask_the_same_and_follow_the_roles(monkeypatch):
    claim = role_spec("claim")["options"]
    monkeypatch.setitem(claim, "claim_gpus", {"description": "Changed, to V(7).", "type": "int", "default": 7})
    in_awx = {each["name"]: each.get("survey_spec", {}).get("spec", []) for each in objects("job_template")}
    in_semaphore = {each["name"]: each["survey_vars"] for each in project(SETTINGS)["templates"]}
    assert in_awx.keys() - in_semaphore.keys() == {node.template.title for node in NODES}
    for name, variables in in_semaphore.items():
        assert [(each["name"], each["required"]) for each in variables] == [
            (each["variable"], each["required"]) for each in in_awx[name]
        ]
    assert (in_awx["gpupool claim"][2]["default"], in_semaphore["gpupool claim"][2]["description"]) == (
        "7",
        "Changed, to 7. Blank means 7.",
    )


def test_the_templates_fit_their_roles_and_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "awx.md").read_text()
    asked = set()
    for template in TEMPLATES:
        options = role_spec(template.role)["options"]
        own = {each.option for each in template.questions()}
        assert {name for name, spec in options.items() if spec.get("required")} <= own
        assert {*template.fixed, *template.if_blank} <= options.keys()
        assert f"| `{template.title}` | `{template.role}` | {template.description} |" in manual
        asked |= own
    assert {*CONFINED, *MULTILINE} <= asked
    assert {each for each in asked if each.endswith(("_src", "_requirements", "_source"))} == CONFINED.keys()


def test_awx_would_take_the_surveys_and_their_blanks():
    for spec in filter(None, map(survey, [*TEMPLATES, NODES[0].template])):
        assert spec.keys() == {"name", "description", "spec"}
        assert len({item["variable"] for item in spec["spec"]}) == len(spec["spec"])
        for item in spec["spec"]:
            assert isinstance(item["required"], bool) and isinstance(item["default"], str) and item["question_name"]
            if item["type"] == "multiplechoice":
                assert item["default"] in item["choices"]
            else:
                assert item["type"] in ("text", "textarea") and item["min"] == item["required"]


def test_awx_would_take_the_credential_type_and_the_schedule():
    [kind] = objects("credential_type")
    # AWX refuses ANSIBLE_* and a list of others, none of which starts like this.
    assert all(name.startswith("GPUPOOL_") for name in kind["injectors"]["env"])
    fields = {field["id"] for field in kind["inputs"]["fields"]}
    assert set(re.findall(r"\{\{ (\w+) }}", json.dumps(kind["injectors"]))) == fields
    assert set(kind["inputs"]["required"]) <= objects("credential")[0]["inputs"].keys() <= fields
    [schedule] = objects("schedule")
    first, second = rrulestr(schedule["rrule"])[:2]
    assert first.tzinfo and (second - first).seconds == 600
    assert "survey_spec" not in next(each for each in objects("job_template") if each["name"] == "gpupool tick")


@pytest.mark.parametrize(("image", "pull"), [("registry.example.org/ee", "always"), ("localhost/ee", "missing")])
def test_a_rebuilt_image_is_pulled_again(image, pull):
    [environment] = objects("execution_environment", image)
    assert environment["pull"] == pull


def test_semaphores_own_ansible_cfg_does_not_choose_the_callback(admin):
    """ansible-runner brings a callback of its own, so the templates' tests cannot see this."""
    (admin.home / "ansible.cfg").write_text("[defaults]\nstdout_callback = yaml\n")
    (admin.home / "play.yml").write_text("[{hosts: localhost, gather_facts: false}]")
    settings = json.loads(project(SETTINGS)["environments"][0]["env"]) | {"ANSIBLE_CONFIG": "ansible.cfg"}
    assert "PLAY RECAP" in admin.execute("ansible-playbook", "play.yml", env=settings).stdout


def test_every_name_in_the_semaphore_project_leads_somewhere():
    backup = project(SETTINGS)
    targets = {"ssh_key": "keys", "repository": "repositories", "environment": "environments", "template": "templates"}
    for entry in (
        entry for kind in ("repositories", "inventories", "templates", "schedules") for entry in backup[kind]
    ):
        for field, kind in (targets | ({"inventory": "inventories"} if "playbook" in entry else {})).items():
            assert field not in entry or entry[field] in [each["name"] for each in backup[kind]]
    assert backup["schedules"][0]["cron_format"] == "*/10 * * * *"


def test_a_setting_with_braces_stays_text():
    settings = settle("/mnt/{{ 7*7 }}", "ada", None, [], None, "main", 5)
    text = as_yaml(configuration(settings, "Default", "image")).decode()
    assert 'memory: !unsafe "/mnt/{{ 7*7 }}"' in text
    assert yaml.load(text, Loader)[0]["hosts"] == "localhost"


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ([], "name the team's memory"),
        (["--memory", "here"], "full path"),
        (["--memory", "/m", "--volume", "~/v"], "--volume"),
        (["--memory", "/m", "--tick-minutes", "90"], "from 1 to 30"),
        (["--memory", "/m", "--repository", "https://ada:secret@git.example.org/ml"], "token"),
        (["--memory", "/m", "--host-key", "nonsense"], "ssh-keyscan"),
    ],
)
def test_bad_settings_write_nothing(admin, flags, reason):
    error = admin.refusal(2, "awx", "export", "repo", *flags, env={"GPUPOOL_MEMORY": ""})
    assert reason in error and "secret" not in error
    assert not (admin.home / "repo").exists()


def test_an_export_converges_spares_other_files_and_builds(admin):
    repo = admin.home / "repo"
    (repo / "collections").mkdir(parents=True)
    (repo / "collections" / "requirements.yml").write_text("collections: [community.general]")
    before = snapshot(repo)
    assert "collections/requirements.yml" in admin.refusal(2, "awx", "export", repo)
    assert snapshot(repo) == before
    assert admin.json("awx", "export", repo, "--force")["changed"]
    (repo / "gpupool_tick.yml").unlink()
    drift = admin.json("semaphore", "export", repo, "--dry-run")["written"]
    assert drift == ["gpupool_tick.yml", "semaphore-project.json", "semaphore-requirements.txt"]
    assert not (repo / "gpupool_tick.yml").exists()

    admin.execute("ansible-builder", "create", "-f", repo / "execution-environment.yml", "-c", "context")
    [recipe] = (admin.home / "context").glob("*file")
    assert 'PYCMD="/usr/bin/python3.12"' in recipe.read_text() and "ansible-core>=2.19" in recipe.read_text()
    # The steps of that recipe which need no container.
    install = "cd context/_build && ansible-galaxy collection install --offline -r requirements.yml -p ../../installed"
    admin.execute("sh", "-c", install, env={"ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false"})
    found = admin.execute("ansible-builder", "introspect", "installed").stdout
    assert all(name in found for name in ("pydantic", "tinydb", "openssh-clients", "rsync"))
