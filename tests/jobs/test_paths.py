"""Shared paths, and environments that the user made."""

import subprocess
import sys

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.own_environment import own_environment
from ansible_collections.gpupool.core.plugins.plugin_utils.paths.records import SharedPath
from ansible_collections.gpupool.core.plugins.plugin_utils.paths.registry import add_path, list_paths
from ansible_collections.gpupool.core.plugins.plugin_utils.paths.translate import Translator, translator


def translator_of(pairs):
    who = {"id": "p", "server_id": "s", "server": "s", "controller": "c"}
    return Translator([SharedPath(**who, local=here, resolved=here, remote=there) for here, there in pairs.items()])


def test_only_whole_paths_under_a_shared_folder_change():
    paths = translator_of({"/mnt/lab": "/data", "/mnt/lab/fast": "/scratch/é x", "/mnt/box": "/"})
    changed = {
        "/mnt/lab": "/data",
        "/mnt/lab/": "/data/",
        "/mnt/lab/./a b//c": "/data/./a b//c",
        "/mnt/lab/fast/x": "/scratch/é x/x",
        "/mnt/lab/faster": "/data/faster",
        "/mnt/lab/fast/../y/": "/data/y/",
        "/mnt/box": "/",
        "/mnt/box/etc": "/etc",
        "--out=/mnt/lab/lr=0.1": "--out=/data/lr=0.1",
        "+data.root=/mnt/lab": "+data.root=/data",
    }
    assert paths.words(list(changed)) == list(changed.values())
    same = ["/mnt/lab2", "/mnt/lab/../../etc", "mnt/lab", "see /mnt/lab", "file:///mnt/lab", "/mnt/lab/a:/mnt/lab/b"]
    same += ["", "/mnt/lab/a\nb", "a b=/mnt/lab", "\udcff"]
    assert paths.words(same) == same
    for program in (["sh", "-c"], ["env", "/bin/bash", "-euo", "pipefail", "-lc"], ["python3", "-u", "-c"]):
        assert paths.words([*program, "/mnt/lab/go.sh", "/mnt/lab"]) == [*program, "/mnt/lab/go.sh", "/data"]
    assert paths.words(["bash", "/mnt/lab/go.sh", "-c", "/mnt/lab/c"]) == ["bash", "/data/go.sh", "-c", "/data/c"]
    assert [paths.to_local(path) for path in ("/data/a/", "/data2", "data")] == ["/mnt/lab/a/", "/mnt/box/data2", None]


def test_paths_belong_to_one_controller_and_follow_its_links(user, host):
    context = user.context()
    server, real, link = context.server("one"), user.home / "real", user.home / "link"
    (real / "sub").mkdir(parents=True)
    link.symlink_to(real)
    (user.home / "shortcut").symlink_to(real / "sub")
    (host.home / "data").mkdir()
    for local, remote, words in [
        (real / "x", "~/data", "not a folder on this machine"),
        (real, "~/x", "one: .*/x is not a folder there"),
        ("/", "~/data", "cannot be shared"),
        ("", "~/data", "empty"),
    ]:
        with pytest.raises(BadInput, match=words):
            add_path(context, "one", local, remote)
    assert user.json("path", "add", "one", "link/", "~/data", "--dry-run")["changed"]
    assert not list_paths(context)
    assert [user.json("path", "add", "one", "link/", "~/data")["changed"] for _ in range(2)] == [True, False]

    paths = translator(context, server, context.controller)
    ways = [link / "sub", real / "sub", user.home / "shortcut"]
    assert {paths.to_host(str(way)) for way in ways} == {f"{host.home}/data/sub"}
    assert paths.to_local(f"{host.home}/data/sub") == f"{link}/sub"
    assert translator(context, server, "bob@elsewhere").to_host(str(link)) is None
    assert str(link) in user.gpupool("path", "list").stdout
    link.unlink()
    assert [user.json("path", "remove", "one", link)["changed"] for _ in range(2)] == [True, False]

    task = {"gpupool.core.shared_path": {"local": "real", "remote": "~/data"}}
    report = {"ansible.builtin.set_fact": {"report": "{{ [a.changed, b.changed, c.changed] }}"}}
    tasks = [task | {"register": "a", "check_mode": True}, task | {"register": "b"}, task | {"register": "c"}, report]
    assert user.play(tasks, "--diff")[0] == [True, True, False]
    user.gpupool("server", "remove", "one")
    assert user.json("path", "list", "--all") == []


def test_an_environment_that_does_not_work_on_the_host_is_refused(user, host):
    context = user.context()
    for name in ("dangling", "system", "broken", "empty"):
        (host.home / name / "bin").mkdir(parents=True)
    (host.home / "dangling/bin/python").symlink_to("/no/such/python")
    (host.home / "system/bin/python").symlink_to("/usr/bin/python3")
    (host.home / "broken/bin/python").write_bytes(b"\x7fELF for another machine")
    (host.home / "broken/bin/python").chmod(0o755)
    reasons = {
        "absent": "no environment",
        "empty": "no bin/python",
        "dangling": "/no/such/python",
        "system": "belongs to /usr",
        "broken": "does not start",
    }
    for name, reason in reasons.items():
        with pytest.raises(BadInput, match=reason) as refusal:
            own_environment(context, context.server("one"), f"~/{name}")
        assert str(refusal.value).startswith("one: ")
        assert str(host.home / name) in str(refusal.value)
    with pytest.raises(BadInput, match="full path"):
        own_environment(context, context.server("one"), "./system")


def test_a_job_gets_the_hosts_paths_and_the_environment_under_them(user, host):
    here, there = user.home / "lab", host.home / "lab data"
    (here / "project").mkdir(parents=True)
    (there / "project").mkdir(parents=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", there / "venv"], check=True)
    user.gpupool("path", "add", "one", here, there)
    program = "import os, sys; print(sys.prefix, os.environ['VIRTUAL_ENV'], os.getcwd(), *sys.argv[1:], sep='\\n')"
    submit = ["job", "submit", "one", "--cwd", here / "project", "--environment"]
    job = user.json(*submit, here / "venv", "--", "python", "-c", program, f"--out={here}/a", f"see {here}")
    user.gpupool("job", "wait", job["id"])
    expected = [f"{there}/venv", f"{there}/venv", f"{there}/project", f"--out={there}/a", f"see {here}"]
    assert user.gpupool("job", "logs", job["id"]).stdout.splitlines() == expected

    refused = user.gpupool(*submit, here / "other", "--", "touch", host.home / "ran", code=2)
    assert f"no environment at {there}/other" in refused.stderr
    assert not (host.home / "ran").exists()
    assert not user.server("one")["claims"]
