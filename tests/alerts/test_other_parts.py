"""Where alerts meet reboots, lockdowns, MIG and Slurm. The hosts are real, and their GPUs simulated."""

from concurrent.futures import ThreadPoolExecutor

from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.check import check_alerts, check_now
from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.manage import add_rule
from ansible_collections.gpupool.core.plugins.plugin_utils.live.usage import describe_usage
from ansible_collections.gpupool.core.plugins.plugin_utils.power.batches import switch_power
from ansible_collections.gpupool.core.plugins.plugin_utils.power.request import Request
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
from tests.lab import faults, needs_root
from tests.lockdown.machine import lent_machine
from tests.power.machines import machine
from tests.user import eventually

from .conftest import heat, later


@needs_root
def test_a_reboot_is_no_outage_and_no_fault_unless_it_takes_too_long(lab, user, hook):
    one, context = machine(lab, user, "one"), user.context()
    add_rule(context, "lab", ["host_down", "gpu_fault"], [hook.url])

    def would_fire_later():
        late = later(user, minutes=31)
        late.dry_run = True
        return [each.when for each in check_now(late).fired]

    with ThreadPoolExecutor() as workers:
        reboot = workers.submit(switch_power, user.context(), Request("reboot", yes=True, backup="none"), ["one"])
        eventually(lambda: reboot.done() or not one.is_running())
        one.stop()
        seen = [check_now(context).firing, would_fire_later()]
        faults.unload_driver(one.gpus)  # sshd is up before the driver.
        one.start()
        seen += [check_now(context).firing, would_fire_later()]
        faults.repair(one.gpus)
    assert seen == [[], ["host_down"], [], ["gpu_fault"]]
    assert (reboot.result().servers[0].state, hook.tries) == ("rebooted", 0)


@needs_root
def test_a_lockdown_is_no_fault(lab, user, hook):
    lent, bob = lent_machine(lab, user), user.teammate("bob", own_memory=True)
    faults.before_answering(lent.gpus, "[ -r /dev/nvidia0 ] || { echo 'Failed to initialize NVML'; exit 4; }")
    bob.json("server", "add", "lent", "--ssh", lent.connect_string_for("bob"), "--lease-dir", lent.lease_dir)
    add_rule(bob.context(), "lab", ["gpu_fault", "host_down"], [hook.url])
    user.gpupool("lockdown", "lent", "--yes")
    assert pool_status(bob.context()).servers[0].error
    assert (check_now(bob.context()).firing, hook.tries) == ([], 0)


def test_a_card_that_is_cut_into_slices_is_one_alert(user, host, hook):
    context = user.context()
    add_rule(context, "lab", ["gpu_temperature", "gpu_fault"], [hook.url])
    host.gpus.cut(0, ["3g.40gb", "1g.10gb", "1g.10gb"])
    host.gpus.cards[0].compute_mode = "Prohibited"
    heat(host, 91)
    check_now(context)
    assert hook.news() == [
        "FIRING: GPU 0 of one is at 91 C, above 85 C",
        "FIRING: GPU 0 of one is faulty: its compute mode is Prohibited",
    ]
    host.gpus.cut(0, ["7g.80gb"])
    check_now(context)
    assert hook.news() == []


def test_what_slurm_hands_out_lacks_no_claim(user, host, hook):
    context = user.context()
    add_rule(context, "lab", ["unclaimed_use"], [hook.url], hold="0")
    host.gpus.occupy(0, 9000)
    (status,) = pool_status(context).servers
    for engine, expected in [("slurm", 0), ("plain", 1)]:
        status.engine = engine
        check_alerts(context, [status], TickResult(time=context.now()))
        assert (len(hook.news()), describe_usage([status], {}, context.now()).totals["unclaimed"]) == (expected,) * 2
