import pytest

# A new process, so that the threads also race for the first import and the first use of each model.
PROGRAM = """
import sys, threading, warnings
from concurrent.futures import ThreadPoolExecutor
import gpupool

sys.setswitchinterval(1e-4)
pool, line = gpupool.Pool(sys.argv[1]), threading.Barrier(8)

def work(number):
    line.wait()
    [pool.status, pool.jobs, pool.backups, pool.top, pool.disks, pool.alerts, pool.limits, pool.tick][number]()
    pool.set_server("one", expires="2099-01-01 10:00")
    pool.set_note("one", f"topic{number}", "Scratch is wiped")
    pool.search("scratch")
    try:
        return pool.claim(task=f"task{number}").gpus[0]
    except gpupool.Held:
        return None

with ThreadPoolExecutor(8) as workers:
    print(*filter(None, workers.map(work, range(8))))
assert ("error", None, Warning, None, 0) not in warnings.filters
"""


@pytest.mark.parametrize("where", ["folder", "ssh"])
def test_threads_that_share_a_pool_lose_no_write_and_share_no_gpu(user, pool, add, where):
    host = add("one", gpus=3)
    actor = user.colleague("bo", host) if where == "ssh" else user
    won = actor.execute("python", "-c", PROGRAM, actor.memory).stdout.split()
    assert len(won) == len(set(won)) == 3
    assert len(pool.notes()) == 8
    assert pool.verify_audit().ok
