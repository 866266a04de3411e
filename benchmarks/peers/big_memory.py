"""A whole `gpupool claim` on a memory with a long past, beside one on a memory that has only its server."""

import json
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path

import yaml

from ansible_collections.gpupool.core.plugins.plugin_utils import knowledge
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, JobSpec, Pitfall, Run
from tests.lab import Lab, scratch_folder
from tests.user import User

from .rows import Contender, Row, in_turns

PITFALLS, FINISHED = 10_000, 100_000
_AT_ONCE = 5000
_START = datetime(2025, 1, 1, tzinfo=UTC)
_JOB_ACTIONS = ("job.submit", "job.start", "job.update", "run.close")
_CLAIM_ACTIONS = ("claim.intend", "claim.confirm", "claim.release")


def add_pitfalls(context, server):
    """The starter set's texts over and over. Twenty are the server's own, and the others are for the whole pool."""

    def enter(transaction):
        for number, texts in enumerate(islice(cycle(starter_texts()), PITFALLS)):
            scope = {"server_id": server.id, "server": server.name} if number % 500 == 0 else {}
            fields = texts | scope | {"title": f"{texts['title']} ({number})", "author": "ada", "created_at": _START}
            transaction.save(Pitfall(id=f"pit-{number:010}", **fields), "pitfall.add", title=fields["title"])

    context.change(enter, "knowledge")


def starter_texts():
    entries = yaml.safe_load(Path(knowledge.__file__).with_name("starter.yml").read_text())
    return [{key: entry[key] for key in ("title", "description", "workaround")} for entry in entries]


def finished_work(server, number):
    at = _START + timedelta(minutes=5 * number)
    common = {"server_id": server.id, "server": server.name, "agent": f"agent{number % 40}", "created_at": at}
    common |= {"gpus": [f"GPU-{number % 8:032}"], "workspace": f"/data/projects/sweep_{number}", "ended_at": at}
    job_id, claim_id = f"job-{number:010}", f"clm-{number:010}"
    outcome = {"state": "failed", "exit_code": 1} if number % 10 == 0 else {"state": "succeeded", "exit_code": 0}
    command = ["python", "train.py", f"--seed={number}"]
    yield Run(id=job_id, name="sweep", command=command, claim_id=claim_id, spec=JobSpec(), **outcome, **common)
    yield Claim(id=claim_id, task=f"sweep {number}", state="ended", run_id=job_id, updated_at=at, **common)


def add_finished(context, server):
    """`FINISHED` jobs and as many claims, each with the audit lines of its life."""
    for first in range(0, FINISHED, _AT_ONCE):

        def enter(transaction, first=first):
            for number in range(first, first + _AT_ONCE):
                for record in finished_work(server, number):
                    transaction.add_finished(record)
                    for action in _JOB_ACTIONS if isinstance(record, Run) else _CLAIM_ACTIONS:
                        transaction.audit(record, action, holder=record.agent)

        context.change(enter)


def add_past(user, name):
    context = user.context()
    server = context.server(name)
    add_pitfalls(context, server)
    add_finished(context, server)
    assert user.json("memory", "info")["counts"]["pitfalls"] == PITFALLS
    for number in (0, FINISHED - 1):
        assert user.json("job", "show", f"job-{number:010}")["command"][-1] == f"--seed={number}"
    for table in ("runs", "claims"):
        assert len(context.memory.log(f"finished-{table}.jsonl")) == FINISHED


def claiming(user, pitfalls_shown):
    def check(ended):
        claim = json.loads(ended.stdout)
        assert (claim["changed"], len(claim["gpus"]), len(claim["pitfalls"])) == (True, 1, pitfalls_shown), claim
        user.gpupool("release", claim["id"])

    return Contender(lambda: user.gpupool("claim", "one", "--task", "benchmark", "--for", "1h", "--json"), check)


def rows(rounds):
    with scratch_folder() as folder, Lab(folder) as lab:
        host, old, new = lab.host("one", gpus=8), User(folder / "old"), User(folder / "new")
        for user in (old, new):
            user.enrol(host)
        add_past(old, host.name)
        ours, theirs = in_turns([claiming(old, 25), claiming(new, 0)], rounds)
    work = f"`claim` with {PITFALLS:,} pitfalls, {FINISHED:,} finished jobs and as many claims"
    return [Row(work, ours, "`claim` on an empty memory", theirs, 1.2)]
