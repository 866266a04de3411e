"""The hosts and terminals are real; GPUs and clocks are simulated."""

import fcntl
import json
import os
import pty
import select
import struct
import termios
import threading
from datetime import UTC, datetime, timedelta

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.history.recording import record_samples
from ansible_collections.gpupool.core.plugins.plugin_utils.live.marks import Marks
from ansible_collections.gpupool.core.plugins.plugin_utils.live.polling import Poller, parse_interval
from ansible_collections.gpupool.core.plugins.plugin_utils.live.usage import pool_usage
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Run
from ansible_collections.gpupool.core.plugins.plugin_utils.status.report import pool_status
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
from gpupool import BadInput, Pool, PoolError
from gpupool.cli.live_text import table
from tests.user import eventually


def everything_in(folder):
    return {
        path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in [folder, *folder.rglob("*")]
    }


def test_every_gpu_by_process_user_and_task(lab, user):
    box, gone = lab.host("box", 6), lab.host("gone", 1)
    user.enrol(box)
    user.enrol(gone)
    ada, bob = Pool(user.memory, "ada"), Pool(user.memory, "bob")
    ada.claim("box", task="[/bold]train\x1b[2J\nagain", gpus=2, duration="2h")
    bob.claim("box", task="notebook")
    bob.claim("gone", task="lost")
    box.gpus.occupy(0, 30720, os.getpid())
    box.gpus.occupy(3, 2048, os.getpid())
    box.gpus.occupy(4, 4096)
    gone.stop()
    before = everything_in(user.memory)

    usage = user.json("top")
    gpus = usage["servers"][0]["gpus"]
    assert [gpu["state"] for gpu in gpus] == ["working", "claimed", "idle", "unclaimed", "unclaimed", "free"]
    assert (gpus[0]["processes"][0]["pid"], gpus[0]["claims"][0]["agent"]) == (os.getpid(), "ada")
    users = {each.pop("name"): list(each.values()) for each in usage["users"]}
    assert users.pop("ada") == [2, 1, 0, 0]
    assert users.pop("bob") == [2, 0, 1, 0]
    assert sum(counts[3] for counts in users.values()) == 2
    assert (usage["servers"][1]["online"], usage["servers"][1]["claims"][0]["is_idle"]) == (False, False)

    text = user.gpupool("top", "--once").stdout
    assert all(word in text for word in ("[/bold]train again", "IDLE", "UNCLAIMED", "not visible", "OFFLINE", "lost"))
    assert "\x1b" not in text
    assert [gpu.index for gpu in ada.top("box", marked=True).servers[0].gpus] == [2, 3, 4]
    assert [claim.task for claim in ada.top("box", user="", marked=True).servers[0].claims] == ["notebook"]
    mine = ada.top("box", user="ada")
    assert ([gpu.index for gpu in mine.servers[0].gpus], mine.totals["free"]) == ([0, 1], 1)
    narrow = table(ada.top("box"), 80)
    assert max(line.cell_len for line in narrow) <= 80
    assert everything_in(user.memory) == before
    with pytest.raises(BadInput, match="did you mean 'box'"):
        ada.top("bxo")
    with pytest.raises(BadInput, match="has the tag fast"):
        ada.top(tags=["fast"])


def test_slices_are_named_as_claims_name_them(user, host):
    host.gpus.cut(0, ["3g.40gb", "1g.10gb"])
    host.gpus.occupy(0, 2048, os.getpid(), slice_index=1)
    rows = [line.plain.split()[:4] for line in table(Pool(user.memory).top(), None)[2:]]
    assert rows[:2] == [["0.0", "A100", "MIG", "3g.40gb"], ["0.1", "A100", "MIG", "1g.10gb"]]


def test_a_job_on_slurm_is_left_alone(user, host):
    """Its handle is that of a job which Slurm has forgotten, so no Slurm is needed."""
    context, folder = user.context(), host.home / "fit" / ".gpupool" / "jobs" / "fit"
    folder.mkdir(parents=True)
    handle = {"format": 1, "engine": "slurm", "id": "", "name": "fit", "priority": 0}
    (folder / "engine.json").write_text(json.dumps(handle))
    server = context.server("one")
    place = {"server_id": server.id, "account": context.login(server).account, "workspace": str(host.home / "fit")}
    terms = {"id": "fit", "name": "fit", "agent": "ada", "command": ["true"], "created_at": context.now()}
    run = Run(**terms, **place, engine="slurm", state="running")
    context.change(lambda transaction: transaction.save(run, "test.add"))
    before = everything_in(host.home)
    pool_usage(context)
    assert everything_in(host.home) == before
    pool_status(context)
    assert everything_in(host.home) != before


def test_for_how_long_by_the_history_and_then_by_its_own_looks(user, host):
    Pool(user.memory, "ada").claim(task="notebook")
    host.gpus.occupy(1, 4096)
    start, marks = datetime.now(UTC), Marks()

    def at(minutes):
        return user.context(clock=lambda: start + timedelta(minutes=minutes))

    def minutes_at(minutes):
        return [gpu.minutes for gpu in pool_usage(at(minutes), marks=marks).servers[0].gpus]

    for minutes in (1, 16):
        record_samples(at(minutes), pool_status(at(minutes)).servers, TickResult(time=start))
    assert minutes_at(21) == [20, 20]
    host.gpus.occupy(0, 4096)
    assert minutes_at(22) == [None, 21]
    host.gpus.vacate(0)
    assert [minutes_at(23), minutes_at(26)] == [[0, 22], [3, 25]]


def test_the_screen_follows_the_pool_scrolls_and_gives_the_terminal_back(lab, user):
    host = lab.host("many", 12)
    user.enrol(host)
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 10, 100, 0, 0))
    settings, shown = termios.tcgetattr(terminal), bytearray()

    def shows(text):
        while select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 65536))
        return text.encode() in shown

    sized = {"TERM": "xterm", "COLUMNS": "", "LINES": ""}
    top = user.start("gpupool", "top", "--every", "1", stdin=terminal, stdout=terminal, env=sized)
    try:
        eventually(lambda: shows("rows 1-6 of 13"))
        os.write(screen, b"\x1b[Bj")
        eventually(lambda: shows("rows 3-8 of 13"))
        host.gpus.occupy(4, 4096)
        eventually(lambda: shows("UNCLAIMED"))
        os.write(screen, b"q")
        eventually(lambda: shows("\x1b[?1049l"))
        assert (top.wait(120), top.stderr.read()) == (0, "")
        assert termios.tcgetattr(terminal) == settings
    finally:
        top.kill()
        os.close(screen)
        os.close(terminal)


def test_a_failed_look_keeps_the_last_one_and_is_tried_again():
    may_succeed = threading.Event()

    def look():
        if not may_succeed.is_set():
            raise PoolError("the memory is damaged")
        return "second"

    with Poller(look, 0.01, "first") as poller:
        eventually(lambda: poller.reading.error == "the memory is damaged")
        assert poller.reading.value == "first"
        may_succeed.set()
        eventually(lambda: (poller.reading.value, poller.reading.error) == ("second", None))


def test_intervals():
    assert [parse_interval(each) for each in (2, "2.5", "30s", "1m")] == [2, 2.5, 30, 60]
    for bad in ("0", "0.1", "2h", "none", "", "soon", "-1"):
        with pytest.raises(BadInput):
            parse_interval(bad)
