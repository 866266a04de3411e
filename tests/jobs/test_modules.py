import dataclasses
import json
from pathlib import Path

import yaml

from ansible_collections.gpupool.core.plugins.plugin_utils.ansible_face.job_options import REQUEST
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from tests.ansible_face.test_modules import changes, task
from tests.user import snapshot

FORWARDED, GIVEN = "hunter2-9f8e7d", "swordfish-1a2b3c"
SECRETS = {"TOKEN": FORWARDED, "VAULTED": GIVEN}
VARIABLES = {"KEY": "{{ lookup('env', 'VAULTED') }}"}
BRACES = "{{ 7*7 }}"


def everything(user, host):
    return snapshot(user.memory), snapshot(user.home / ".local/share/gpupool/spool"), snapshot(host.home)


def test_the_module_and_the_role_pass_on_every_field_of_a_request():
    fields = {each.name for each in dataclasses.fields(JobRequest)} - {"interactive"}
    tasks = yaml.safe_load((Path(__file__).parents[2] / "collection/roles/submit/tasks/submit.yml").read_text())
    assert {*REQUEST, "request_id"} == tasks[-1]["gpupool.core.job"].keys() - {"state"} == fields


def test_a_play_queues_amends_waits_and_cancels_and_then_changes_nothing(user, host):
    first = {"state": "submitted", "wrap": 'echo "$TOKEN $KEY" | rev', "env": ["TOKEN"], "variables": VARIABLES}
    tasks = [
        task("queue", name="night", priority=-5, servers=["one"]),
        task("job", "first", **first, queue="night", priority=3, hold=False),
        task("job", "second", state="submitted", server="any", command="sleep 600", after=["{{ first.id }}"]),
        task("job", "ended", request_id="{{ first.id }}"),
        task("job", "started", state="started", request_id="{{ second.id }}"),
        task("job", "cancelled", state="cancelled", request_id="{{ second.id }}", grace=0),
    ]
    names = [each["register"] for each in tasks]
    before = everything(user, host)
    ahead = [task(module, request_id="unborn") for module in ("job_info", "job_diagnosis_info", "job_metrics_info")]
    ahead.append(task("job", state="submitted", server="unformed", command="true"))
    report, output = user.play([*tasks, *ahead, changes(*names)], "--check", "--diff", env=SECRETS)
    assert "cluster unformed does not exist yet" in " ".join(output.split())
    assert [name for name in names if report[name]] == ["queue", "first", "second"]
    assert everything(user, host) == before

    checks = [
        "held.state == 'pending' and held.id == first.id and planned is changed and planned.priority == 9",
        "first is changed and [first.server, first.queue, first.priority, first.held] == ['one', 'night', 3, false]",
        "ended is changed and ended.backup.server == 'one' and ended.stdout == log.stdout and rest.stdout == ''",
        "started.state == 'running' and cancelled is changed and cancelled.state == 'cancelled'",
        "job_info.jobs | map(attribute='id') == [first.id] and queue_info.queues[0].servers == ['one']",
        "'goes with the state submitted' in misplaced.msg and 'new request_id' in nameless.msg",
        "'as a mapping' in mapping.msg and 'there is no job' in mistyped.msg",
    ]
    story = [
        task("job", "held", **first, hold=True),
        task("job", "planned", **first, priority=9) | {"check_mode": True},
        *tasks,
        task("job_info", "log", request_id="{{ first.id }}"),
        task("job_info", "rest", request_id="{{ first.id }}", since="{{ log.cursor }}"),
        task("job_info", queue="night", states=["succeeded"]),
        task("queue_info", name="night"),
        task("job", "misplaced", command="true", gpus=2) | {"ignore_errors": True},
        task("job", "nameless", state="resubmitted", previous="{{ first.id }}") | {"ignore_errors": True},
        task("job", "mapping", state="submitted", command={"echo": "hi"}) | {"ignore_errors": True},
        task("job", "mistyped", request_id="frist", wait_for="1m") | {"ignore_errors": True},
        {"assert": {"that": checks}},
        {"set_fact": {"report": "{{ log.stdout }}"}},
    ]
    printed, output = user.play(story, "-vvv", "--diff", env=SECRETS)
    assert printed == f"{FORWARDED} {GIVEN}"[::-1] + "\n"
    assert '+    "priority": 3' in output
    assert FORWARDED not in output
    assert GIVEN not in output
    assert user.play([*tasks, changes(*names)], env=SECRETS)[0] == dict.fromkeys(names, False)


def test_the_playbook_submits_once_diagnoses_and_resubmits(lab, user, host):
    other = lab.host("two")
    user.enrol(other)
    script = user.home / "project" / "train.py"
    script.parent.mkdir()
    script.write_text("import sys; raise ValueError('bad ' + sys.argv[1])")
    settings = {"submit_src": "project", "submit_wait": True, "submit_env": ["TOKEN"], "submit_variables": VARIABLES}
    (user.home / "job.yml").write_text(
        yaml.safe_dump(settings) + f"submit_command: [python, train.py, !unsafe '{BRACES}']"
    )

    def playbook(*flags, code=0):
        words = ("ansible-playbook", "-i", user.inventory(probe=False), "gpupool.core.submit", "-e", "@job.yml")
        done = user.execute(*words, *flags, code=code, env=SECRETS)
        assert not any(secret in done.stdout + done.stderr for secret in SECRETS.values())
        return done.stdout

    output = playbook("-vvv", "--diff", code=2)
    (failed,) = user.json("job", "list")
    assert failed["command"] == ["python", "train.py", BRACES]
    report = output[output.index("Report the result") :]
    assert f"ValueError: bad {BRACES}" in report
    assert f"submit_previous={failed['id']}" in report

    script.write_text("import sys; print('good', sys.argv[1])")
    again = ("-e", json.dumps({"submit_previous": failed["id"], "submit_request_id": "fixed"}))
    before = everything(user, host), snapshot(other.home)
    assert "changed=1" in playbook(*again, "--check")
    assert (everything(user, host), snapshot(other.home)) == before
    assert f"good {BRACES}" in playbook(*again)
    assert user.json("job", "show", "fixed")["workspace"] == failed["workspace"]
    assert "changed: " not in playbook(*again)

    playbook("--limit", "two", "-e", "submit_request_id=there submit_wait=false submit_hold=true")
    assert user.json("job", "show", "there")["server"] == "two"
