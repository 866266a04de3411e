"""The job modules, in one play that is the same on every engine."""

from tests.ansible_face.test_modules import task

SECRET = "hunter2-7d6c5b"
FAILING = 'echo "$TOKEN" | rev; echo "ValueError: bad shape" >&2; exit 3'


def play_the_job_modules(user, target, inventory_host, cards):
    """`cards` are the UUIDs that the metrics of a job with one GPU list."""
    sleeper = {"state": "submitted", "server": target, "request_id": "sleeper", "gpus": 1, "record": True}
    sleeper["wrap"] = "setsid sleep 900 & sleep 900"
    is_measured = [
        "(measured.metrics.processes or 0) >= 2",
        f"measured.metrics.gpus | map(attribute='uuid') == {cards}",
    ]
    checks = [
        "planned is changed and sleeper is changed and repeated is not changed and started.state == 'running'",
        "measured.metrics.rss_mib > 0 and cancelled is changed and cancelled.state == 'cancelled'",
        "summed.metrics.summary.complete and summed.metrics.summary.sampled_peak_processes >= 2",
        "[ended.state, ended.exit_code] == ['failed', 3] and found.diagnosis.error.text == 'ValueError: bad shape'",
        "fixed.state == 'succeeded' and fixed.stdout == 'good\\n' and fixed.workspace == ended.workspace",
    ]
    tasks = [
        task("job", "planned", **sleeper) | {"check_mode": True},
        task("job", "sleeper", **sleeper),
        task("job", "started", state="started", request_id="sleeper"),
        task("job", "repeated", **sleeper),
        task("job_metrics_info", "measured", request_id="sleeper") | {"until": is_measured, "retries": 60, "delay": 2},
        task("job", "cancelled", state="cancelled", request_id="sleeper"),
        task("job_metrics_info", "summed", request_id="sleeper"),
        task("job", state="submitted", server=target, request_id="failing", wrap=FAILING, env=["TOKEN"]),
        task("job", "ended", request_id="failing", allow_failure=True),
        task("job_diagnosis_info", "found", request_id="failing"),
        task("job", state="resubmitted", previous="failing", request_id="mended", wrap="echo good"),
        task("job", "fixed", request_id="mended"),
        {"assert": {"that": checks}},
        {"set_fact": {"report": "{{ ended.stdout }}"}},
    ]
    printed, output = user.play(tasks, "-vvv", hosts=inventory_host, env={"TOKEN": SECRET})
    assert printed == SECRET[::-1] + "\n"
    assert SECRET not in output
