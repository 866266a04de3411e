import json
import shlex
import shutil
import stat
import subprocess

import pytest

import gpupool
from ansible_collections.gpupool.core.plugins.module_utils.errors import PoolError, Unreachable
from ansible_collections.gpupool.core.plugins.plugin_utils.memory import link
from tests.memory.rows import add, add_many, titles
from tests.user import User, eventually, snapshot

ADD = ("pitfall", "add", "--description", "Watchdog caught collective timeout", "--workaround", "w", "--title")


def test_an_alias_and_a_path_in_the_home_lead_to_a_plain_private_folder(user, keeper):
    name = "team's $(pool) 记忆"
    bob = user.colleague("bob", keeper, f"ssh://vault/~/{name}")
    (bob.home / ".ssh/id_ed25519").rename(bob.home / "key")
    config = f"Host vault\n HostName 127.0.0.1\n Port {keeper.port}\n IdentityFile {bob.home}/key\n"
    (bob.home / ".ssh/config").write_text(config)
    before = set(keeper.home.iterdir())
    assert bob.json("memory", "info")["exists"] is False
    bob.gpupool(*ADD, "over ssh")
    assert set(keeper.home.iterdir()) - before == {keeper.home / name}
    assert titles(User(user.home, memory=keeper.home / name).context()) == ["over ssh"]
    assert [line["agent"] for line in bob.json("audit", "list")] == ["bob"]
    for folder in (keeper.home / name, bob.home / ".cache/gpupool"):
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_container_with_only_an_agent_and_no_usable_home_needs_no_set_up(lab, user, keeper):
    container = User(lab.folder / "container", "awx", keeper.url(user.memory))
    (container.home / "file").touch()
    socket = lab.folder / "agent"
    env = {"SSH_AUTH_SOCK": str(socket), "HOME": str(container.home / "file")}
    assert "ssh agent" in container.refusal(4, "pitfall", "list", env=env)
    with container.start("ssh-agent", "-D", "-a", socket) as agent:
        try:
            eventually(socket.exists)
            container.execute("ssh-add", lab.key, env=env)
            container.gpupool(*ADD, "from a container", env=env)
        finally:
            agent.terminate()
    assert titles(user.context()) == ["from a container"]


def test_a_changed_host_key_is_refused_with_the_command_that_pins_it_again(bob, keeper):
    add(bob.context(), "before")
    keeper.stop()
    keeper.start(new_host_key=True)
    with pytest.raises(Unreachable, match="not the pinned one") as refusal:
        add(bob.context(), "refused")
    subprocess.run(shlex.split(str(refusal.value).rpartition("with: ")[2]), check=True, capture_output=True)
    add(bob.context(), "after")
    assert titles(bob.context()) == ["before", "after"]


def test_the_users_own_host_key_settings_count(lab, bob, keeper):
    known_hosts = bob.home / ".ssh/known_hosts"
    known_hosts.write_text(f"[127.0.0.1]:{keeper.port} {lab.key.with_suffix('.pub').read_text()}")
    with pytest.raises(Unreachable, match=f"ssh-keygen -R .* -f {known_hosts}"):
        add(bob.context(), "wrong key")
    known_hosts.unlink()
    (bob.home / ".ssh/config").write_text("StrictHostKeyChecking yes\n")
    with pytest.raises(Unreachable, match="accepts no new one"):
        add(bob.context(), "unknown key")


def test_only_what_changed_travels(user, bob, wire):
    add_many(user.context(), 2000)
    size = (user.memory / "knowledge.json").stat().st_size
    first = bob.context().memory.version("knowledge")

    def traffic(action):
        wire.calls.clear()
        action()
        return len(wire.calls), sum(call["sent"] + call["received"] for call in wire.calls)

    calls, idle = traffic(lambda: titles(bob.context()))
    assert calls == 1
    assert wire.calls[0]["received"] < 500
    assert traffic(lambda: gpupool.Pool(bob.memory).search("bulk 7"))[0] == 1
    calls, written = traffic(lambda: add(bob.context(), "mine"))
    assert calls == 2
    assert written - 2 * idle < size / 20
    add(user.context(), "theirs")
    calls, read = traffic(lambda: titles(bob.context()))
    assert calls == 1
    assert read - idle < size / 20
    assert titles(bob.context()) == titles(user.context())
    assert first != bob.context().memory.version("knowledge") == user.context().memory.version("knowledge")


def test_the_copy_is_a_cache_and_damage_on_the_host_does_not_reach_it(user, bob, keeper):
    add(bob.context(), "one")
    cache = bob.context().memory.cache_folder
    for spoil in (lambda path: path.write_bytes(path.read_bytes()[:-9]), lambda path: path.unlink()):
        for path in cache.iterdir():
            spoil(path)
        assert titles(bob.context()) == ["one"]
    (cache / "python").write_text("/uninstalled/python")
    assert titles(bob.context()) == ["one"]
    (user.memory / "knowledge.json").write_text("{")
    with pytest.raises(PoolError, match=r"on 127.0.0.1, .* is damaged.*cp .*last-good"):
        titles(bob.context())
    keeper.stop()
    assert titles(bob.context()) == ["one"]


def test_with_the_host_down_writes_fail_and_reads_say_how_old_they_are(user, bob, keeper):
    bob.gpupool(*ADD, "NCCL hangs")
    keeper.stop()
    assert "was not made" in bob.refusal(4, *ADD, "lost")
    assert "cannot reach" in bob.refusal(4, "note", "set", "newer-than-the-copy", "disks", "text")
    listed = bob.gpupool("pitfall", "list")
    assert "NCCL hangs" in listed.stdout
    assert listed.stderr.count("warning: cannot reach the memory") == 1
    assert " s old (from " in listed.stderr
    assert "no copy" in user.colleague("eve", keeper).refusal(4, "search", "collective timeout")
    assert [each["status"] for each in bob.json("doctor", code=1)["checks"] if each["name"] == "memory"] == ["error"]


def test_a_long_lived_pool_has_one_warning_and_recovers(user, bob, keeper):
    add(bob.context(), "one")
    pool = gpupool.Pool(bob.memory)
    keeper.stop()
    assert [len(pool.status().warnings) for _ in range(3)] == [1, 1, 1]
    add(user.context(), "NCCL hangs", description="Watchdog caught collective operation timeout")
    keeper.start()
    assert pool.search("Watchdog caught collective operation timeout").hits[0].title == "NCCL hangs"
    assert pool.status().warnings == []


def test_a_silent_host_is_waited_for_once(bob, keeper, wire, monkeypatch):
    monkeypatch.setattr(link, "_MOMENT_SECONDS", 0.5)
    add(bob.context(), "one")
    keeper.freeze()
    wire.calls.clear()
    for context in (bob.context(timeout=2), bob.context(timeout=2)):
        assert [titles(context) for _ in range(3)] == [["one"]] * 3
    assert [call["limit"] for call in wire.calls] == [2, 0.5]
    keeper.thaw()
    add(context := bob.context(), "two")
    assert (titles(context), context.memory.warnings) == (["one", "two"], [])


def test_nothing_is_done_to_a_host_on_the_word_of_a_stale_copy(lab, bob, keeper):
    host = lab.host("one")
    bob.enrol(host)
    pool = gpupool.Pool(bob.memory, "bob")
    pool.release(pool.claim(task="earlier"))
    bob.context().memory.log("finished-claims.jsonl")
    claim = pool.claim(task="train")
    keeper.stop()
    leases = snapshot(host.lease_dir)
    for action in (lambda: pool.release(claim), lambda: pool.claim(task="train"), lambda: pool.claim(task="more")):
        with pytest.raises(Unreachable, match="cannot reach the memory"):
            action()
    with pytest.raises(Unreachable, match="cannot reach the memory"):  # And not "no such claim".
        pool.release("a task that the copy has not heard of")
    assert snapshot(host.lease_dir) == leases
    shutil.rmtree(host.lease_dir)  # With the memory at hand, status would write the lease back.
    assert pool.status().servers[0].online
    assert not any(claim.id.encode() in data for data in snapshot(host.lease_dir).values())

    report, output = bob.play(
        [{"gpupool.core.pitfall_info": {}}, {"set_fact": {"report": "{{ gpupool_memory }}"}}],
        env={"GPUPOOL_TIMEOUT": "60"},
    )
    assert report == bob.memory
    assert "[WARNING]: cannot reach the memory" in output


def test_a_run_works_through_a_memory_on_the_expiring_server_and_warns_of_it(lab, user):
    host, neighbour = lab.host("one"), lab.host("two", gpus=0)
    bob = user.colleague("bob", host)
    assert bob.enrol(neighbour, "--expires", "1h")["warnings"] == []
    (warning,) = bob.enrol(host, "--expires", "6h")["warnings"]
    assert "the memory lives on one, which expires in" in warning
    done = bob.gpupool("run", "--json", "--name", "hello", "--server", "one", "--", "echo", "hello")
    assert json.loads(done.stdout)["exit_code"] == 0
    assert done.stderr.count("the memory lives on one") == 1
    assert "the memory lives on one" in bob.gpupool("status").stderr
    bob.execute(*shlex.split(warning.rpartition(": ")[2]))
    assert (bob.home / "gpupool-memory.json.gz").exists()


def test_the_expiring_server_is_recognised_behind_an_alias_and_as_this_machine(user, keeper):
    user.enrol(keeper, "--expires", "6h")
    bob = user.colleague("bob", keeper, f"ssh://vault{user.memory}")
    (bob.home / ".ssh/config").write_text(
        f"Host vault\n HostName localhost\n AddressFamily inet\n Port {keeper.port}\n"
    )
    assert "lives on keeper" in bob.json("memory", "info")["warnings"][0]
    assert user.json("memory", "info")["warnings"] == []
    added = user.json("server", "add", "here", "--local", "--lease-dir", keeper.lease_dir, "--expires", "1h")
    assert "lives on here" in added["warnings"][0]


def test_whoever_puts_knowledge_on_an_expiring_server_is_warned(user, bob, keeper):
    user.enrol(keeper, "--expires", "6h")
    user.gpupool("memory", "snapshot", saved := user.home / "saved.json.gz")
    for words in (
        (*ADD, "t"),
        ("pitfall", "import", "--starter"),
        ("note", "set", "keeper", "disks", "small"),
        ("memory", "restore", saved, "--memory", keeper.url(keeper.home / "restored")),
        ("memory", "merge", saved, "--memory", keeper.url(keeper.home / "merged")),
    ):
        assert bob.gpupool(*words).stderr.count("the memory lives on keeper") == 1, words
    (user.memory / "state.json").write_text("{")
    assert bob.json(*ADD, "although the servers cannot be read")["changed"]


def test_a_pitfalls_life_in_a_shared_memory(user, bob):
    ours, theirs = gpupool.Pool(user.memory, "ada"), gpupool.Pool(bob.memory, "bob")
    key = theirs.record_pitfall("NCCL hangs", "Watchdog caught collective timeout", "first").key
    ours.pitfall_failed(key)
    theirs.edit_pitfall(key, workaround="second")
    assert theirs.pitfall_worked(key).votes == {"ada": False, "bob": True}
    added = theirs.import_starter().added
    assert theirs.export_pitfalls(bob.home / "all.md").exported == added + 1
    ours.remove_pitfall(key)
    assert theirs.import_pitfalls(bob.home / "all.md").added == 1
    assert ours.pitfalls() == theirs.pitfalls()
    assert (ours.pitfall(key).workaround, ours.pitfall(key).worked) == ("second", 1)
