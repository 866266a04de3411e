import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from ansible_collections.gpupool.core.plugins.module_utils import power_closing, power_switch
from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, Held, PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.hosts.host import Host
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Backup
from ansible_collections.gpupool.core.plugins.plugin_utils.power import cycle
from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
from ansible_collections.gpupool.core.plugins.plugin_utils.power.records import PowerOrder
from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request
from tests.lab import needs_root
from tests.user import eventually

from .machines import firmware, machine, orders, pool_of, set_cards, workspace

pytestmark = needs_root


def reboot(user, *names, dry_run=False, **request):
    return switch_power(user.context(dry_run=dry_run), Request("reboot", **{"yes": True, **request}), names)


def states(result):
    return [each.state for each in result.servers]


def is_draining(user, name):
    return user.context().server(name).draining


def test_a_group_is_backed_up_rebooted_and_put_back_as_it_was(lab, user):
    one, two = machine(lab, user, "one", "--tag", "lab"), machine(lab, user, "two", "--tag", "lab", "--drain")
    workspace(one)
    assert "would reboot one, two" in user.refusal(2, "power", "reboot", "--tag", "lab")
    assert [each.batch for each in reboot(user, "one", "two", dry_run=True, yes=False).servers] == [1, 2]
    assert not orders(one) and not is_draining(user, "one")

    with firmware(one, two):
        first, second = user.json("power", "reboot", "--tag", "lab", "--batch", "2", "--yes")["servers"]
    assert (first["state"], first["gpus"], second["state"]) == ("rebooted", one.gpus.uuids, "rebooted")
    assert orders(one) == orders(two) == ["-r now"]
    (backup,) = map(dict, user.context().knowledge().all(Backup))
    assert first["backups"] == [backup["id"]] and Path(backup["location"], "output/result").read_text() == "42\n"
    assert (is_draining(user, "one"), is_draining(user, "two")) == (False, True)
    audited = [each["action"] for each in user.context().memory.log("audit.jsonl") if each.get("server") == "one"]
    assert [each for each in audited if each.startswith("power.")][:3] == ["power.drain", "power.reboot", "power.back"]
    assert not user.context().state().all(PowerOrder)


def test_a_lost_gpu_stops_the_later_batches_and_is_still_owed_on_a_repeat(lab, user, monkeypatch):
    monkeypatch.setattr(cycle, "_SECONDS_FOR_GPUS", 0)
    one, two = machine(lab, user, "one"), machine(lab, user, "two")
    lost = one.gpus.uuids[1]
    context = user.context()

    with firmware(one, before_boot=lambda host: set_cards(host, 1)):
        result = reboot(user, "one", "two")
        assert states(result) == ["failed", "not_started"] and not orders(two)
        assert f"{lost} is missing" in result.failures[0].error and "--no-drain" in result.failures[0].error
        assert context.server("one").draining
        assert lost in reboot(user, "one", "two").failures[0].error
    set_cards(one, 2)
    with firmware(two):
        assert states(reboot(user, "one", "two")) == ["rebooted", "rebooted"]
    assert (len(orders(one)), len(orders(two))) == (2, 1) and not context.server("one").draining


def test_a_killed_command_is_repeated_without_a_second_reboot(lab, user):
    one, two = machine(lab, user, "one"), machine(lab, user, "two")
    with firmware(one):
        command = user.start("gpupool", "power", "reboot", "one", "two", "--yes")
        eventually(lambda: orders(two) and not two.is_running())
    command.kill()
    command.communicate()
    assert is_draining(user, "two")
    with firmware(one, two):
        assert states(reboot(user, "one", "two")) == ["already_done", "rebooted"]
    assert orders(one) == orders(two) == ["-r now"] and not is_draining(user, "two")


def test_a_play_that_is_repeated_passes_over_the_servers_that_are_done(lab, user):
    one, two = machine(lab, user, "one"), machine(lab, user, "two")
    request = Request("reboot", yes=True, backup="none")
    with firmware(one, two):
        results = [
            switch_power(user.context(), request, [name], among=["one", "two"]) for name in ("one", "one", "two")
        ]
    assert [each.changed for each in results] == [True, False, True] and orders(one) == orders(two) == ["-r now"]
    assert not user.context().state().all(PowerOrder)


def test_a_repeated_host_call_acts_once_and_never_in_another_boot(lab, user):
    one = machine(lab, user, "one")
    (one.folder / "slow").touch()
    host = user.context().host(user.context().server("one"))
    boot = host.call(power_switch.look)["boot"]
    for token in ("order-1", "order-1"):
        host.call(power_switch.act, "reboot", boot, token)
    host.call(power_switch.act, "shutdown", boot, "order-2")
    eventually(lambda: "-h now" in orders(one))
    eventually(lambda: one.run("pgrep -f '[g]pupool.pop'", check=False).returncode)
    assert sorted(orders(one)) == ["-h now", "-r now"]
    one.stop()
    one.start()
    host.call(power_switch.act, "reboot", boot, "order-1")
    assert host.call(power_switch.look, "order-1")["outcome"] is None


def test_work_is_refused_waited_for_or_forced(lab, user):
    one = machine(lab, user, "one")
    claim = pool_of(user).claim("one", task="fit").id
    with pytest.raises(Held, match=claim):
        reboot(user, "one")
    assert not is_draining(user, "one")
    assert reboot(user, "one", wait="0.1s").failures[0].error_kind == "held" and not orders(one)
    with firmware(one), ThreadPoolExecutor() as workers:
        assert claim in reboot(user, "one", force=True).servers[0].work[0]
        assert not is_draining(user, "one")
        waiting = workers.submit(reboot, user, "one", wait="5m")
        eventually(lambda: is_draining(user, "one"))
        assert len(orders(one)) == 1
        pool_of(user).release(claim)
        assert states(waiting.result()) == ["rebooted"]


def test_a_failed_backup_or_a_refusal_by_the_host_leaves_it_up_and_drained(lab, user):
    one = machine(lab, user, "one")
    workspace(one)
    (user.home / "file").touch()
    done = user.json("power", "reboot", "one", "--yes", code=1, env={"GPUPOOL_BACKUPS": str(user.home / "file/in")})
    assert "backup failed" in done["servers"][0]["error"]
    (one.folder / "inhibited").touch()
    assert "Operation inhibited" in reboot(user, "one", backup="none").failures[0].error
    assert not orders(one) and is_draining(user, "one")
    user.gpupool("server", "set", "one", "--no-drain")
    assert not user.context().state().all(PowerOrder)
    assert pool_of(user).claim("one", task="fit").gpus


def test_a_claim_from_another_memory_either_stops_the_reboot_or_is_refused(lab, user, monkeypatch):
    one = machine(lab, user, "one")
    stranger = user.teammate("bob", own_memory=True)
    stranger.enrol(one)
    theirs, call, taken = pool_of(stranger), Host.call, []

    def claiming_before(moment):
        def calling(host, operation, *args, **kwargs):
            if operation is moment:
                with suppress(PoolError):
                    taken.append(theirs.claim("one", task="fit").id)
            return call(host, operation, *args, **kwargs)

        monkeypatch.setattr(Host, "call", calling)
        return reboot(user, "one", backup="none")

    assert claiming_before(power_closing.close).failures[0].error_kind == "held" and not orders(one)
    theirs.release(taken.pop())
    theirs.release(theirs.claim("one", task="open again").id)
    with firmware(one):
        assert states(claiming_before(power_switch.act)) == ["rebooted"] and not taken


def test_work_on_an_excluded_gpu_or_leases_that_cannot_be_read_need_force(lab, user):
    one = machine(lab, user, "one", "--exclude-gpu", "0")
    one.gpus.occupy(0, 30000)
    with pytest.raises(Held, match="GPU 0 is in use"):
        reboot(user, "one")
    one.gpus.vacate(0)
    shutil.rmtree(one.lease_dir, ignore_errors=True)
    one.lease_dir.touch()
    assert "claims cannot be read" in reboot(user, "one", backup="none").failures[0].error and not orders(one)


def test_a_server_that_was_only_late_is_not_rebooted_again_for_a_slow_driver(lab, user, monkeypatch):
    monkeypatch.setattr(cycle, "_SECONDS_FOR_GPUS", 0)
    one = machine(lab, user, "one")
    (one.folder / "slow").touch()
    assert states(reboot(user, "one", backup="none", within="0.1s")) == ["failed"]
    eventually(lambda: orders(one))
    one.stop()
    set_cards(one, 1)
    one.start()
    assert "is missing" in reboot(user, "one", backup="none", within="0.1s").failures[0].error
    assert orders(one) == ["-r now"]


def test_what_cannot_work_is_refused_before_any_server_is_touched(lab, user):
    one = machine(lab, user, "one", accounts={"bob": None})
    box = machine(lab, user, "box", container=True)
    with pytest.raises(PoolError, match="box has no init"):
        reboot(user, "one", "box")
    user.gpupool("server", "add", "plain", "--ssh", one.connect_string_for("bob"), "--lease-dir", one.lease_dir)
    with pytest.raises(PoolError, match="needs root, and bob on plain"):
        reboot(user, "one", "plain")
    user.gpupool("server", "set", "one", "--engine", "slurm")
    with pytest.raises(Held, match="Slurm login node"):
        reboot(user, "one")
    one.run(f"echo {power_switch.kernel_boot()} >/run/boot_id")
    assert "this command runs on" in user.refusal(2, "power", "reboot", "one", "--force", "--dry-run")
    with pytest.raises(BadInput, match="name the servers"):
        reboot(user, dry_run=True)
    assert not (orders(one) or orders(box) or is_draining(user, "one"))


def test_the_host_of_the_memory_reboots_last_and_is_never_shut_down(lab, user):
    keeper, two = machine(lab, user, "keeper"), machine(lab, user, "two")
    remote = user.colleague("ada2", keeper)
    assert "holds the pool's memory" in remote.refusal(2, "power", "shutdown", "keeper", "--yes")
    with firmware(keeper, two):
        done = remote.json("power", "reboot", "keeper", "two", "--batch", "2", "--yes")
    assert [(each["state"], each["batch"]) for each in done["servers"]] == [("rebooted", 2), ("rebooted", 1)]
    assert not is_draining(user, "keeper")


def test_the_playbook_reboots_through_sudo(lab, user):
    one = machine(lab, None, "one", accounts={"bob": None})
    one.run("echo 'bob ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/bob")
    user.gpupool("server", "add", "one", "--ssh", one.connect_string_for("bob"), "--lease-dir", one.lease_dir)
    play = ["ansible-playbook", "-i", user.inventory(probe=False), "gpupool.core.power"]
    with firmware(one):
        done = user.execute(*play, "-e", "power_hosts=one power_state=rebooted power_confirm=true")
    assert "failed=0" in done.stdout and orders(one) == ["-r now"] and not is_draining(user, "one")
    assert not user.context().state().all(PowerOrder)
