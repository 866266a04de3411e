import json
import re
import sys
from pathlib import Path

from tests.environments.wheels import build_wheel, offline_variables
from tests.lab import needs_root
from tests.user import snapshot

MODULES = sorted(path.stem for path in (Path(__file__).parents[2] / "collection/plugins/modules").glob("*.py"))
SPECS = """
import importlib, json, sys
from ansible.plugins.loader import init_plugin_loader
init_plugin_loader()
load = lambda name: importlib.import_module("ansible_collections.gpupool.core.plugins.action." + name)
print(json.dumps({name: load(name).ActionModule.argument_spec for name in sys.argv[1:]}))
"""


def task(module, register=None, **arguments):
    return {f"gpupool.core.{module}": arguments, "register": register or module}


def changes(*names):
    return {"set_fact": {"report": {name: f"{{{{ {name} is changed }}}}" for name in names}}}


def test_documentation_and_arguments_agree(user):
    docs = json.loads(user.execute("ansible-doc", "--json", *(f"gpupool.core.{name}" for name in MODULES)).stdout)
    specs = json.loads(user.execute(sys.executable, "-c", SPECS, *MODULES).stdout)

    def essentials(options):
        keys = ("type", "default", "choices", "required", "elements")
        return {
            name: [option.get(key) for key in keys]
            for name, option in options.items()
            if name not in ("memory", "agent")
        }

    for name in MODULES:
        assert essentials(docs[f"gpupool.core.{name}"]["doc"]["options"]) == essentials(specs[name]), name


def test_every_module_honours_check_and_diff_and_converges(lab, user):
    build_wheel(lab.folder / "wheels", "tiny", "1.0")
    host = lab.host("one", env=offline_variables(lab.folder / "wheels"))
    user.enrol(host)
    (user.home / "project").mkdir()
    (user.home / "project" / "main.py").write_text("import tiny; print(tiny.__version__)")
    (host.home / "raw").mkdir()
    tasks = [
        task("server", name="one", expires="6h", tags=["a"]),
        task("dataset", name="raw", path="~/raw"),
        task("note", topic="t", text="x"),
        task("pitfall", title="t", description="Bus error", workaround="w"),
        task("claim", task="t", duration=60),
        task("workspace", name="w", claim="{{ claim.id }}", src="project"),
        task("python_env", packages="tiny>=1,<2"),
        task("job", claim="{{ claim.id }}", command="python main.py", python_env="{{ python_env }}"),
    ]
    names = [each["register"] for each in tasks]
    before = snapshot(user.memory), snapshot(host.home), host.lease_dir.exists()
    report, output = user.play([*tasks, changes(*names)], "--check", "--diff")
    assert report == dict.fromkeys(names, True)
    assert (snapshot(user.memory), snapshot(host.home), host.lease_dir.exists()) == before
    assert all(
        re.search(line, output, re.MULTILINE) for line in (r"^\+tiny==1.0", r"^\+.*/src/main.py", r"^\+python main.py")
    )

    tasks += [
        task("backup", workspace="{{ workspace.path }}"),
        task("claim", "longer", state="extended", task="t", duration="none"),
    ]
    names += ["backup", "longer"]
    facts = [
        task("server_info"),
        task("backup_info"),
        task("pitfall_info", query="Bus error"),
        task("run_info", request_id="{{ job.id }}"),
    ]
    checks = ["server_info.servers[0].claims[0].id == claim.id", "backup_info.backups[0].id == backup.id"]
    checks += ["pitfall_info.hits[0].key == pitfall.key", "run_info.run.exit_code == 0"]
    assert user.play([*tasks, *facts, {"assert": {"that": checks}}, changes(*names)])[0] == dict.fromkeys(names, True)
    assert user.play([*tasks, changes(*names)])[0] == dict.fromkeys(names, False)

    removals = [
        task("claim", task="t", state="absent"),
        task("dataset", name="raw", state="absent"),
        task("note", topic="t", state="absent"),
        task("pitfall", title="t", state="absent"),
    ]
    names = [each["register"] for each in removals]
    again = [each | {"register": each["register"] + "_again"} for each in removals]
    report, _ = user.play([*removals, *again, changes(*names, *(name + "_again" for name in names))])
    assert report == dict.fromkeys(names, True) | {name + "_again": False for name in names}


def test_from_localhost_a_server_is_enrolled_and_chosen(lab, user):
    host = lab.host("one")
    tasks = [
        task("server", name="one", ssh=host.connect_string, lease_dir=str(host.lease_dir)),
        task("claim", task="t", whole=True),
        task("claim", "refused", task="other") | {"ignore_errors": True},
        {"set_fact": {"report": ["{{ claim.gpus }}", "{{ refused.error_kind }}"]}},
    ]
    assert user.play(tasks, hosts="localhost")[0] == [host.gpus.uuids, "held"]


def test_a_failed_job_fails_its_task_with_the_end_of_its_log(user, host):
    tasks = [
        task("claim", task="t"),
        task("workspace", claim="{{ claim.id }}"),
        task("job", claim="{{ claim.id }}", command=["sh", "-c", "echo oh no >&2; exit 3"]) | {"ignore_errors": True},
        {"set_fact": {"report": ["{{ job.failed }}", "{{ job.exit_code }}", "{{ job.stderr }}"]}},
        {"assert": {"that": "job.error_kind == 'failed'"}},
    ]
    assert user.play(tasks)[0] == [True, 3, "oh no\n"]


def test_a_starter_set_with_a_removed_pitfall_is_not_reported_as_a_skipped_task(user):
    user.json("pitfall", "import", "--starter")
    user.json("pitfall", "remove", user.json("pitfall", "list")[0]["key"])
    report = {"set_fact": {"report": ["{{ pitfall_import is skipped }}", "{{ pitfall_import.left_alone }}"]}}
    assert user.play([task("pitfall_import", starter=True), report], hosts="localhost")[0] == [False, 1]


@needs_root
def test_a_module_on_its_own_host_uses_ansibles_connection(lab, user):
    host = lab.host("one", accounts={"other": None})
    user.enrol(host, "--data-root", host.lease_dir.parent / "data")
    tasks = [
        task("workspace", name="w") | {"vars": {"ansible_user": "other"}},
        {"set_fact": {"report": "{{ workspace.path }}"}},
    ]
    assert host.run(f"stat -c %U {user.play(tasks)[0]}").stdout == "other\n"


def test_the_playbook_elects_within_the_limit_and_never_passes_silently(lab, user):
    for name in ("one", "two"):
        user.enrol(lab.host(name))
    user.json("claim", "two", "--task", "t")
    playbook = [
        "ansible-playbook",
        "gpupool.core.experiment",
        "-e",
        "experiment_name=n experiment_command='echo hello'",
    ]
    assert "-i pool.gpupool.yml" in " ".join(user.execute(*playbook, code=4).stderr.split())
    playbook += ["-i", user.inventory()]
    done = user.execute(*playbook, "--limit", "one", "-e", "experiment_duraton=1h experiment_owner=ada")
    assert "hello" in done.stdout
    warnings = " ".join(done.stderr.split())
    assert re.findall(r"(\w+) is not a variable .*? did you mean (\w+)", warnings) == [
        ("experiment_duraton", "experiment_duration")
    ]
    assert [backup["server"] for backup in user.json("backup", "list")] == ["one"]
    assert "ada holds GPU 0" in user.execute(*playbook, "--limit", "two", "-e", "experiment_gpus=2", code=2).stdout


def test_the_manuals_play_of_roles_works_in_check_mode_and_releases_after_a_failure(user, host):
    manual = (Path(__file__).parents[2] / "docs/ansible.md").read_text()
    (user.home / "roles.yml").write_text(
        re.search(r"```yaml\n(- hosts: lab1\n.*?)```", manual, re.DOTALL)[1].replace("lab1", "one")
    )
    changed = {"workspace_src": None, "python_env_packages": [], "job_command": "false"}
    playbook = ["ansible-playbook", "-i", user.inventory(), "roles.yml", "-e", json.dumps(changed)]
    user.execute(*playbook, "--check", "--diff")
    assert not (host.home / "projects").exists()
    assert "failed with exit code 1" in user.execute(*playbook, code=2).stdout
    server = user.server("one")
    assert (server["claims"], server["runs"], len(user.json("backup", "list"))) == ([], [], 1)
