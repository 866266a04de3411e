import signal
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path

import pytest

from gpupool import Held, Pool
from tests.environments.machine import offline_variables
from tests.environments.wheels import build_wheel
from tests.user import eventually, snapshot


def test_a_dry_run_foresees_what_an_install_then_does(lab, pool, add):
    build_wheel(lab.folder / "wheels", "tiny", "1.0")
    host = add("one", env=offline_variables(lab.folder / "wheels"))
    before = snapshot(pool.memory), snapshot(host.home)
    foreseen = Pool(dry_run=True).run(("true",), name="n", gpus=2, packages=("tiny",), duration=timedelta(hours=1))
    assert (foreseen.state, foreseen.server, len(foreseen.gpus)) == ("pending", "one", 2)
    assert foreseen.workspace.startswith(f"{host.home}/projects/n_") and "tiny" in foreseen.installed[0]
    assert (snapshot(pool.memory), snapshot(host.home)) == before
    assert [pool.ensure_environment("one", packages=["tiny"]).installed for _ in range(2)] == [["tiny==1.0"], []]


def test_a_servers_id_does_for_its_name_and_a_run_needs_no_name(pool, add):
    add("one")
    (server,) = pool.status().servers
    result = pool.run(["echo", "train.py"], server=server.id)
    assert (result.name, result.server, result.state) == ("train", "one", "succeeded")
    assert [each.id for each in pool.jobs(server=server.id)] == [result.id]
    assert [each.id for each in pool.backups(server.id)] == [result.backup.id]
    claim = pool.claim(server.id, task="look")
    assert pool.release(server.id).id == claim.id
    assert pool.remove_server(server.id, backups="keep").kept_backups == [result.backup.id]


def test_two_threads_run_at_once_and_text_stays_text(pool, add):
    add("one")
    # Each waits for the other.
    job = 'touch ~/"$0"; until [ -e ~/0 -a -e ~/7 ]; do sleep 0.1; done; '
    job += 'echo "$1 $MODE" | tee $GPUPOOL_OUTPUT/a; exit $0'

    def run(code):
        heard = []
        command, variables = ("sh", "-c", job, code, "{{ 7*7 }}"), {"MODE": f"{{{{ x{code} }}}}"}
        settings = {"backup_dir": f"saved{code}", "on_log": lambda *piece: heard.append(piece)}
        return pool.run(command, name=f"n{code}", request_id=f"r{code}", variables=variables, **settings), heard

    with ThreadPoolExecutor() as workers:
        (good, _), (bad, heard) = workers.map(run, "07")
    assert [(each.state, each.exit_code) for each in (good, bad)] == [("succeeded", 0), ("failed", 7)]
    assert good.gpus != bad.gpus
    assert heard == [("stdout", b"{{ 7*7 }} {{ x7 }}\n")]
    assert Path(good.backup.location, "output/a").read_text() == "{{ 7*7 }} {{ x0 }}\n"
    assert Path(good.backup.location).is_relative_to(Path("saved0").absolute())
    assert pool.run(request_id="r7") == bad
    assert pool.status().servers[0].free_gpus == 2


def test_ctrl_c_is_no_pool_error_and_the_job_can_be_collected(user, pool, add):
    host = add("one")
    command = ["sh", "-c", "touch ~/started; until [ -e ~/go ]; do sleep 0.1; done"]
    program = user.start("python", "-c", f"import gpupool; gpupool.Pool().run({command}, name='n', request_id='r')")
    eventually(lambda: (host.home / "started").exists() or program.poll() is not None)
    program.send_signal(signal.SIGINT)
    assert "KeyboardInterrupt: Interrupted; the job is not stopped" in program.communicate()[1]
    for too_early in (pool.backup_run, pool.skip_backup):
        with pytest.raises(Held):
            too_early("r")
    (host.home / "go").touch()
    assert pool.wait("r", backup=False).state == "succeeded"
    assert pool.backup_run("r", summary="by hand").summary == "by hand"
    assert pool.wait(pool.run(request_id="r")).exit_code == 0
    assert pool.status().servers[0].free_gpus == 2
