from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Backup
from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.tick import tick
from tests.lab import needs_root
from tests.user import eventually

from .machines import machine, orders, program, workspace

pytestmark = needs_root


def test_a_server_that_was_shut_down_is_out_of_the_pool_until_it_is_enabled(lab, user):
    box = machine(lab, user, "box", container=True)
    # As AutoDL's, it has no #! line.
    program(box, "shutdown", (box.bin / "shutdown").read_text().partition("\n")[2])
    assert user.json("power", "shutdown", "box", "--yes")["servers"][0]["state"] == "off"
    assert orders(box) == ["-h now"] and not box.is_running()
    assert user.json("status")["servers"] == [] and "shut down" in user.gpupool("server", "list").stdout
    assert not user.json("power", "shutdown", "box", "--yes")["changed"]

    box.stop()
    box.start()
    assert user.json("server", "set", "box", "--enable")["after"]["shut_down_at"] is None
    assert user.json("claim", "--task", "fit")["server"] == "box"


def test_by_hand_a_partial_evacuation_or_work_in_progress_keeps_it_on(lab, user):
    box = machine(lab, user, "box", "--profile", "rented")
    output = workspace(box)
    command = "power", "shutdown", "box", "--evacuate", "--force", "--yes"
    pid = box.run(f"cd {output}; sleep 600 </dev/null >/dev/null 2>&1 & echo $!").stdout.strip()
    assert "still at work" in user.refusal(3, *command)
    box.run(f"kill {pid}; sleep 600 </dev/null >{output}/checkpoint 2>&1 & echo $! >{box.home}/writer")
    assert "partial" in user.json(*command, code=1)["servers"][0]["error"] and not orders(box)

    box.run(f"kill $(cat {box.home}/writer)")
    (done,) = user.json(*command)["servers"]
    assert done["state"] == "off" and user.json("backup", "verify", done["backups"][0])["intact"]


def test_tick_shuts_down_only_an_idle_server_that_has_opted_in(lab, user):
    box = machine(lab, user, "box", "--expires", "50m")
    workspace(box)
    assert "only a rented server" in user.refusal(2, "server", "set", "box", "--shutdown-after-evacuation")
    assert tick(user.context()).backups and not orders(box)

    user.gpupool("server", "set", "box", "--profile", "rented", "--shutdown-after-evacuation")
    box.gpus.occupy(0, 30000)
    assert any("not shut down yet" in each for each in tick(user.context()).warnings)
    box.gpus.vacate(0)

    def extend(step, *_):
        if step.startswith("verifying "):
            user.gpupool("server", "set", "box", "--expires", "2d")

    context = user.context()
    context.on_progress = extend
    assert "no longer due" in " ".join(tick(context).warnings) and not orders(box)
    user.gpupool("server", "set", "box", "--expires", "50m")
    assert tick(user.context(dry_run=True)).shut_down == ["box"] and not orders(box)
    assert user.json("tick")["shut_down"] == ["box"]
    eventually(lambda: not box.is_running())
    assert Path(user.json("backup", "list")[-1]["location"], "output/result").read_text() == "42\n"
    later = user.json("tick")
    assert not later["changed"] and not later["failures"] and not any("box" in each for each in later["warnings"])


def test_a_copy_that_reads_back_wrong_or_a_file_written_after_it_keeps_it_on(lab, user):
    box = machine(lab, user, "box")
    output = workspace(box)

    def failure(meddle):
        def before_reading_back(step, *_):
            if step.startswith("verifying "):
                meddle(Path(step.removeprefix("verifying ")))

        context = user.context()
        context.on_progress = before_reading_back
        return switch_power(context, Request("shutdown", yes=True, backup="evacuation"), ["box"]).failures[0].error

    assert "still being written" in failure(lambda copy: (output / "late").write_text("more"))
    assert "damaged" in failure(lambda copy: (copy / "output/result").write_text("43\n"))
    assert not orders(box) and box.is_running()


def shut_down(user, *names, **request):
    return switch_power(user.context(), Request("shutdown", yes=True, backup="evacuation", **request), names)


def test_servers_that_go_off_together_are_not_saved_on_each_other(lab, user):
    one, two = machine(lab, user, "one"), machine(lab, user, "two")
    for host in (one, two):
        workspace(host)
        (host.folder / "slow").touch()  # So that the first still answers while the second is saved.
    shut_down(user, "one", "two", batch=2, within="0.1s")
    eventually(lambda: orders(one) and orders(two))
    copies = user.context().knowledge().all(Backup)
    assert sorted((each.server, each.storage) for each in copies) == [("one", "controller"), ("two", "controller")]


def test_what_a_server_stores_for_others_is_verified_in_its_new_place(lab, user):
    one, _ = machine(lab, user, "one"), machine(lab, user, "keeper")
    workspace(one)
    assert not shut_down(user, "one").failures
    machine(lab, user, "rented", "--expires", "9d")
    assert not shut_down(user, "keeper").failures
    (copy,) = user.context().knowledge().all(Backup)
    assert copy.holder_id == user.context().server("rented").id


def test_a_copy_on_the_same_machine_under_another_name_keeps_it_on(lab, user):
    box = machine(lab, user, "box", accounts={"bob": None})
    user.gpupool("server", "add", "twin", "--ssh", box.connect_string_for("bob"), "--lease-dir", box.lease_dir)
    workspace(box)
    assert "twin, which is the same machine" in shut_down(user, "box").failures[0].error and not orders(box)
