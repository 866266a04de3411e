"""Interactive jobs, through a real terminal."""

import json
import os
import select
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.user import eventually

REPORT = """
import json, os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os._exit(7))
seen = [os.isatty(0), os.isatty(1), os.environ.get("CUDA_VISIBLE_DEVICES"), os.environ["LAB_WORD"], sys.argv[1:]]
print("SEEN", json.dumps(seen), "END", flush=True)
signal.pause()
"""


class Terminal:
    def __init__(self, master, process):
        self.master, self.process, self.screen = master, process, b""

    def type(self, keys):
        os.write(self.master, keys)

    def until(self, text):
        def appeared():
            has_ended = self.process.poll() is not None
            with suppress(OSError):  # The other end has closed.
                while select.select([self.master], [], [], 0)[0]:
                    self.screen += os.read(self.master, 1 << 16)
            assert text in self.screen or not has_ended, self.screen
            return text in self.screen

        eventually(appeared)
        return self.screen.decode()


@contextmanager
def submitted(user, server, *words, env=None):
    master, slave = os.openpty()
    argv = ["setsid", "--ctty", "gpupool", "job", "submit", server, "--interactive", "--request-id", "j", *words]
    process = user.start(*argv, env=env, stdin=slave, stdout=slave, stderr=slave)
    os.close(slave)
    try:
        yield Terminal(master, process)
    finally:
        process.kill()
        process.wait()
        os.close(master)


def is_free(user, server):
    return not user.server(server)["claims"]


@pytest.mark.parametrize("server", ["one", "here"])
def test_a_command_gets_the_terminal_its_gpu_its_words_and_ctrl_c(user, host, server):
    secret, words = "s3cret-" + os.urandom(8).hex(), ["a b", "$HOME", "'", "", "*", "é\n;"]
    if server == "here":
        user.env["PATH"] += os.pathsep + str(host.bin)
        user.gpupool("server", "add", "here", "--local", "--lease-dir", user.home / "leases")
    command = ["--env", "LAB_WORD", "--", "python", "-c", REPORT, *words]
    with submitted(user, server, *command, env={"LAB_WORD": secret}) as terminal:
        seen = json.loads(terminal.until(b" END").partition("SEEN ")[2].partition(" END")[0])
        (claim,) = user.server(server)["claims"]
        assert seen == [True, True, claim["gpus"][0], secret, words]
        assert secret.encode() not in subprocess.run(["ps", "axww"], capture_output=True, check=True).stdout
        assert user.json("job", "diagnose", "j", "--stall-after", "0.001s")["verdict"] == "running"
        terminal.type(b"\x03")
        assert terminal.process.wait(120) == 7
    job = user.json("job", "show", "j")
    assert (job["state"], job["exit_code"]) == ("failed", 7)
    assert is_free(user, server)


def test_a_shell_ends_with_its_link_and_gives_the_gpu_back(user, host):
    with submitted(user, "one") as terminal:
        terminal.type(b"setsid sleep 600 & sleep 600 & echo PID $! $((6 * 7))\n")
        pid = terminal.until(b" 42\r").rpartition("PID ")[2].split()[0]
        assert not is_free(user, "one")
        host.drop_connections()
        assert terminal.process.wait(120) != 0
    assert user.json("job", "show", "j")["state"] == "cancelled"
    assert not Path("/proc", pid).exists()
    assert is_free(user, "one")


def test_without_a_terminal_nothing_is_claimed(user, host):
    assert "needs a terminal" in user.gpupool("job", "submit", "one", "--interactive", code=125).stderr
    assert user.json("job", "list") == []
    assert is_free(user, "one")
