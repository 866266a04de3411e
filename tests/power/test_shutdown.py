from pathlib import Path

from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request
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
    assert user.json("tick")["backups"] and not orders(box)

    user.gpupool("server", "set", "box", "--profile", "rented", "--shutdown-after-evacuation")
    box.gpus.occupy(0, 30000)
    assert any("not shut down yet" in each for each in user.json("tick")["warnings"])
    box.gpus.vacate(0)
    assert user.json("tick", "--dry-run")["shut_down"] == ["box"] and not orders(box)
    assert user.json("tick")["shut_down"] == ["box"]
    eventually(lambda: not box.is_running())
    assert Path(user.json("backup", "list")[-1]["location"], "output/result").read_text() == "42\n"
    later = user.json("tick")
    assert not later["changed"] and not later["failures"] and not any("box" in each for each in later["warnings"])


def test_a_copy_that_reads_back_wrong_or_a_file_written_after_it_keeps_it_on(lab, user, monkeypatch):
    monkeypatch.setenv("GPUPOOL_BACKUPS", str(user.home / "backups"))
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
