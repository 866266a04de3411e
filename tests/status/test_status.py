import json
import os

from ansible_collections.gpupool.core.plugins.module_utils.dispatch import REPLY_MARK
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.manage import ensure_server
from ansible_collections.gpupool.core.plugins.plugin_utils.servers.spec import ServerSpec
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from gpupool.demo.simulated_gpus import SimulatedCard
from tests.lab import faults


def test_dead_frozen_and_hanging_hosts_do_not_hide_the_rest(lab, user):
    hosts = {name: lab.host(name) for name in ("dead", "fine", "frozen", "hanging")}
    for host in hosts.values():
        user.enrol(host)
    held = user.json("claim", "dead", "--task", "t")
    user.json("status")
    hosts["dead"].stop()
    hosts["frozen"].freeze()
    faults.hang(hosts["hanging"].gpus)
    dead, fine, frozen, hanging = user.json("status", "--timeout", "10")["servers"]
    assert (fine["online"], fine["error"], fine["free_gpus"]) == (True, None, 2)
    assert (dead["online"], [claim["id"] for claim in dead["claims"]]) == (False, [held["id"]])
    assert (frozen["online"], frozen["free_gpus"], frozen["ram_total_mib"]) == (False, 0, None)
    assert (hanging["online"], hanging["free_gpus"]) == (True, 0)
    assert "nvidia-smi" in hanging["error"]
    table = user.gpupool("status", "--cached").stdout
    assert all(word in table for word in ("offline", "degraded", "2 of 2", held["id"]))


def test_filters(lab, user):
    user.enrol(lab.host("big", [SimulatedCard("NVIDIA A100-SXM4-80GB", 81920)]), "--tag", "fast", "--expires", "30m")
    user.enrol(lab.host("mixed", [SimulatedCard("NVIDIA A10", 23028), SimulatedCard("NVIDIA A40", 46068)]))

    def names(*flags):
        return user.json("status", "--cached", *flags, "--query", "servers[].name")

    assert [server["is_server_expiring_soon"] for server in user.json("status")["servers"]] == [True, False]
    assert names("--gpu-model", "a100") == names("--min-gpu-memory", "80") == names("--tag", "FAST") == ["big"]
    assert names("--gpu-model", "a10") == names("--where", "length(gpus) > `1`") == ["mixed"]
    assert names("--gpu-model", "a10", "--min-gpu-memory", "40GB") == []
    assert names("--min-cores", "0.1", "--min-ram", "100MiB") == ["big", "mixed"]
    assert names("--min-cores", os.cpu_count() + 1) == names("--min-ram", "900TB") == []
    assert "JMESPath" in user.refusal(2, "status", "--where", "gpus[")
    assert "did you mean 'free_gpus'" in user.refusal(2, "status", "--where", "fre_gpus > `1`")


def test_what_the_memory_knows_is_shown_and_cannot_drive_the_terminal(user, host):
    (host.home / "data").mkdir()
    (host.home / "data" / "rows").write_text("12345")
    user.json("dataset", "add", "one", "rows", "~/data")
    user.json(
        "pitfall", "add", "--title", "[red]x\x1b]0;t\x07", "--description", "d", "--workaround", "w", "--server", "one"
    )
    user.json("claim", "--task", "[/bold]\x1b[2J")
    server = user.server("one")
    assert (server["datasets"][0]["size_bytes"], server["pitfalls"][0]["workaround"]) == (5, "w")
    table = user.gpupool("status").stdout
    assert "[/bold]" in table
    assert "\x1b" not in table


def test_more_hosts_than_there_are_files_to_open_take_turns(lab, user):
    context = user.context()
    for number in range(8):
        host = lab.host(f"lab{number}")
        ensure_server(context, ServerSpec(name=host.name, ssh=host.connect_string, lease_dir=str(host.lease_dir)))
    done = user.execute("sh", "-c", "ulimit -n 20; exec gpupool status --query 'servers[].free_gpus'")
    assert json.loads(done.stdout) == [2] * 8


def test_a_reply_of_another_shape_spoils_only_its_own_server(lab, user, host):
    user.enrol(lab.host("odd"))
    python = lab.folder / "python"
    python.touch(0o755)
    context = user.context()
    odd = context.server("odd")
    odd.logins[0].python = str(python)
    context.change(lambda transaction: transaction.save(odd, "server.update"))
    for reply in ("7", "[]", '{"error": "x"}', '{"result": null}', '{"result": {}}', "[" * 100_000):
        python.write_text(f"#!/bin/sh\ncat > /dev/null\nprintf '\\n%s\\n' '{REPLY_MARK}{reply}'\n")
        spoilt, fine = pool_status(context).servers
        assert (spoilt.online, fine.free_gpus) == (False, 2)
        assert "garbled" in spoilt.error or "could not be understood" in spoilt.error
