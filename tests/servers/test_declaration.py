from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.declaration import apply_declaration


def declare(user, *hosts):
    text = "# Our pool\nservers:\n"
    for host in hosts:
        text += (
            f"  {host.name}:  # bought in 2024\n    ssh: {host.connect_string}\n    lease_dir: {host.lease_dir}\n"
            "    data_root: ~/work  # the big disk\n    expires: 6h\n    tags: [lab]\n"
        )
    path = user.home / "pool.yml"
    path.write_text(text)
    return path


def test_apply_converges_and_export_touches_only_what_differs(lab, user):
    path = declare(user, lab.host("one"), lab.host("two"))
    original = path.read_text()
    assert user.json("apply", path, "--dry-run")["changed"]
    assert not user.memory.exists()
    assert user.json("apply", path)["changed"]
    assert not user.json("apply", path)["changed"]

    user.json("export", path)
    assert [line for line in path.read_text().splitlines() if "python:" not in line] == original.splitlines()
    assert not user.json("export", path)["changed"]

    user.json("server", "set", "one", "--tag", "fast", "--expires", "2031-01-31T18:00Z", "--disable")
    user.json("server", "remove", "two")
    user.enrol(lab.host("three"))
    assert user.json("export", path)["changed"]
    exported = path.read_text()
    assert all(comment in exported for comment in ("# Our pool", "# bought in 2024", "~/work  # the big disk"))
    assert not user.json("apply", path)["changed"]

    fresh = user.teammate("ben", own_memory=True)
    fresh.json("apply", path)
    servers = {server["name"]: server for server in fresh.json("server", "list")}
    assert set(servers) == {"one", "three"}
    assert (servers["one"]["tags"], servers["one"]["enabled"]) == (["fast"], False)
    assert servers["one"]["expires"] == "2031-01-31T18:00:00+00:00"


def test_export_starts_a_file_and_keeps_one_of_comments_alone(user, host):
    user.json("server", "set", "one", "--expires", "6h")
    path = user.home / "new.yml"
    path.write_text("# to be filled in\n")
    user.json("export", path)
    assert path.read_text().startswith("# to be filled in\nservers:\n  one:\n")
    assert not user.json("apply", path)["changed"]


def test_a_dead_host_does_not_hold_up_the_others(lab, user):
    alive, dead = lab.host("alive"), lab.host("dead")
    dead.stop()
    outcome = user.json("apply", declare(user, dead, alive), code=4)
    assert [(each["name"], each["changed"], bool(each["error"])) for each in outcome["servers"]] == [
        ("dead", False, True),
        ("alive", True, False),
    ]


def test_a_file_saved_on_windows_gives_the_same_servers(user):
    path = user.home / "pool.yml"
    path.write_bytes(
        "servers:\r\n  2080:\r\n    local: yes\r\n    profile: Rented\r\n    tags: 实验室, a\r\n".encode("utf-8-sig")
    )
    [change], _ = apply_declaration(user.context(dry_run=True), path)
    assert (change.name, change.after["profile"], change.after["tags"]) == ("2080", "rented", ["实验室", "a"])


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("  b:\n    local: true\n    expries: 6h\n", r"line 4, server b: .*did you mean 'expires'"),
        ("  b:\n    ssh: box\n    password: hunter2\n", "password_env"),
        ("  b:\n    local: true\n    hourly_price: 1,5\n", "hourly_price"),
        ("  b:\n    tags: [x]\n", "needs ssh or local"),
        ("  a:\n    local: true\n", "line 4.*given twice"),
        ("  b: user@host\n", "line 4.*mapping"),
        ("\tb: {}\n", "line 4"),
        ("b:\n  local: true\n", "indented"),
        ("  b:\n    tags: " + "[" * 3000, "nested too deeply"),
        ("#" * (1 << 20), "limit"),
    ],
    ids=range(10),
)
def test_a_bad_file_names_the_place_and_applies_nothing(user, entry, cause):
    path = user.home / "pool.yml"
    path.write_text("servers:\n  a:\n    local: true\n" + entry)
    with pytest.raises(BadInput, match=cause) as refusal:
        apply_declaration(user.context(), path)
    assert "hunter2" not in str(refusal.value)
    assert not user.memory.exists()


def test_the_example_is_valid(user):
    changes, errors = apply_declaration(
        user.context(dry_run=True), Path(__file__).parents[2] / "inventory/declaration.yml"
    )
    assert ([change.name for change in changes if change.changed], errors) == (
        ["rental", "lab", "cluster", "workstation"],
        [],
    )
