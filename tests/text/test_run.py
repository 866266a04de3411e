"""Jobs that really run, with the samples in every field that reaches a shell, a path or a playbook."""

import json
from pathlib import Path

from gpupool import Pool
from tests.api.surface import METHODS

from .samples import CONTROLS, EVERY, OPTION, PATH, RENDERED, SYNTAX, obeyed
from .test_api import text_fields
from .world import as_user, files_under

SAYS = "import json, os, sys; json.dump([sys.argv[1:], dict(os.environ)], open('../output/said', 'w'))"
COMMAND = ["python3", "-c", SAYS, *EVERY.values()]
# They go to a module as they are, and test_modules.py has them.
ONLY_PASSED_ON = {
    *("server", "duration", "gpu_model", "min_gpu_memory", "min_ram", "min_disk", "datasets", "models", "packages"),
    *("extras", "conda_packages", "environment", "env", "backup_to", "backup_every", "resume_from", "request_id"),
}


def test_a_job_gets_every_text_exactly(lab, user):
    host = lab.host("one")
    source = user.home / OPTION / SYNTAX
    source.mkdir(parents=True)
    for name in (OPTION, SYNTAX, CONTROLS, "left out"):
        (source / name).write_text("")
    shared = {"command": COMMAND, "variables": EVERY, "src": source, "exclude": ["left out", f"x{SYNTAX}", PATH]}
    only_of_run = {"name": f"{PATH}{SYNTAX}", "tags": [SYNTAX], "requirements": [source / SYNTAX], "backup_dir": SYNTAX}
    assert set(text_fields(METHODS["run"])) == {*shared, *only_of_run, *ONLY_PASSED_ON}

    with as_user(user):
        pool = Pool(agent=SYNTAX)
        pool.add_server("one", host.connect_string, lease_dir=str(host.lease_dir), data_root=SYNTAX, tags=[SYNTAX])
        run = pool.run(**shared, **only_of_run)
        job = pool.wait(pool.submit(**shared, name=CONTROLS))
        assert [pool.job(run.id).name, job.name] == [only_of_run["name"], CONTROLS]
    assert Path(run.backup.location).is_relative_to(user.home / SYNTAX)
    for each in (run, job):
        workspace = Path(each.workspace)
        assert workspace.parent == host.home / SYNTAX / "projects"
        assert {path.name for path in (workspace / "src").iterdir()} == {OPTION, SYNTAX, CONTROLS}
        words, variables = json.loads((workspace / "output" / "said").read_text())
        assert words == list(EVERY.values()) and EVERY.items() <= variables.items()
    assert not obeyed(paths := files_under(lab.folder)) and RENDERED not in "".join(paths)
