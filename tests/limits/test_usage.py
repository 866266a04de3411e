import os
import subprocess
import sys

from ansible_collections.gpupool.core.plugins.module_utils import limit_usage
from tests.limits.hosts import MIB

FORKS = """
import os, sys
held = b'x' * (60 << 20)
if os.fork():
    sys.stdin.read()
    os.wait()
else:
    print(os.getpid(), flush=True)
    sys.stdin.read()
"""


def test_pages_that_workers_share_do_not_put_a_user_over():
    with subprocess.Popen([sys.executable, "-c", FORKS], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        pids = [parent.pid, int(parent.stdout.readline())]
        table = limit_usage.processes()
        assert limit_usage.ram_of(table, pids, None) > 120 * MIB
        assert 60 * MIB < limit_usage.ram_of(table, pids, 100 * MIB) < 100 * MIB

        as_on_a_mac = limit_usage._from_ps()[parent.pid]
        assert as_on_a_mac.uid == os.getuid()
        assert 60 * MIB < as_on_a_mac.ram < 100 * MIB
