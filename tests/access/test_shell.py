import json
import os
import signal
import socket
import subprocess
from contextlib import suppress

import pytest

from tests.jobs.test_interactive import Terminal
from tests.jobs.test_submit import AWKWARD
from tests.user import eventually

REPORT = "import json, os, sys; print(json.dumps([os.getcwd(), sys.argv[1:], dict(os.environ)])); sys.exit(7)"


def seen(user, target):
    return json.loads(user.gpupool("ssh", target, "--", "python3", "-c", REPORT, *AWKWARD, code=7).stdout)


def test_a_command_runs_in_the_workspace_on_the_claimed_gpus(user, host):
    folder, _, variables = seen(user, "one")
    assert (folder, variables["CUDA_VISIBLE_DEVICES"]) == (str(host.home), "")

    claim = user.json("claim", "--task", "it's $(mine)")
    assert user.json("ssh", "one", "--dry-run")["gpus"] == claim["gpus"]
    assert not (host.home / "projects").exists()
    folder, words, variables = seen(user, "it's $(mine)")
    workspace = user.server("one")["claims"][0]["workspace"]
    assert (folder, words) == (f"{workspace}/src", AWKWARD)
    assert (variables["CUDA_VISIBLE_DEVICES"], variables["GPUPOOL_OUTPUT"]) == (claim["gpus"][0], f"{workspace}/output")
    assert "ada" in user.refusal(3, "ssh", claim["id"], "--agent", "bob")
    assert "goes after --" in user.refusal(2, "ssh", "one", "ls")
    assert "cannot forward" in user.refusal(2, "ssh", "one", "-L", "0.0.0.0:80:elsewhere:80")

    job = user.json("job", "submit", "--follow", "--", "true")
    folder, _, variables = seen(user, job["id"])
    assert (folder, variables["CUDA_VISIBLE_DEVICES"]) == (f"{job['workspace']}/src", "")


def test_a_shell_on_a_terminal(user, host):
    claim = user.json("claim", "--task", "t")
    master, slave = os.openpty()
    process = user.start("setsid", "--ctty", "gpupool", "ssh", "t", stdin=slave, stdout=slave, stderr=slave)
    os.close(slave)
    try:
        terminal = Terminal(master, process)
        terminal.until(b"1 GPU(s)")
        terminal.type(b'[ -t 0 ] && echo "on:$CUDA_VISIBLE_DEVICES"; exit 5\n')
        terminal.until(f"on:{claim['gpus'][0]}".encode())
        assert process.wait(120) == 5
    finally:
        process.kill()
        os.close(master)


@pytest.mark.parametrize("own_master", [False, True])
def test_a_forward_lasts_as_long_as_its_command(lab, user, own_master):
    host, master = lab.host("one"), lab.folder / "master"
    flags = ["--ssh", f"{host.connect_string} -S {master}"] if own_master else []
    if own_master:
        ssh, *login = host.ssh_command()
        subprocess.run(
            [ssh, "-fNM", "-S", master, *login], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
    user.enrol(host, *flags)
    with socket.create_server(("127.0.0.1", 0)) as free:
        here = free.getsockname()[1]

    def connect():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", here))

    with socket.create_server(("127.0.0.1", 0)) as board:
        there = board.getsockname()[1]
        user.gpupool("ssh", "one", "-L", there, "--", "true", code=255)  # The lab's host shares this machine's ports.
        process = user.start("gpupool", "ssh", "one", "-L", f"{here}:{there}", "-N", start_new_session=True)
        try:
            with eventually(connect) as browser, board.accept()[0] as served:
                served.sendall(b"scalars")
                assert browser.recv(7) == b"scalars"
        finally:
            os.killpg(process.pid, signal.SIGINT)
            process.communicate()
    assert connect() is None


def test_a_claim_that_has_given_way_opens_no_shell_on_its_gpus(user, host):
    user.json("claim", "--gpus", "2", "--for", "1s", "--task", "t")
    eventually(lambda: user.server("one")["free_gpus"])
    share = user.json("claim", "--share", "1000MiB", "--task", "part", "--agent", "bob")
    assert "claim again" in user.refusal(3, "ssh", "t")
    variables = user.json("ssh", "part", "--agent", "bob")["variables"]
    assert (variables["CUDA_VISIBLE_DEVICES"], variables["GPUPOOL_SHARE_MIB"]) == (share["gpus"][0], "1000")
