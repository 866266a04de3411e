"""An agent: it picks operations by a seeded chance, and puts each on record before and after it is made."""

import os
import random
import shlex
import traceback
from contextlib import suppress

from gpupool import PoolError

from .files import fingerprint
from .history import record

# Operation -> how often it is picked.
MIX = {
    "claim": 22, "extend": 10, "release": 20, "job": 7, "pitfall": 14, "note": 14, "backup": 5, "status": 5, "tick": 3,
}  # fmt: skip
_MOST_CLAIMS = 2
_CLAIM_SECONDS = (3, 10, 30, 120, 120)

# The job itself says when it ran and on what, so the checker need not take the pool's word for that.
_JOB = """
say() {{
  printf '{{"time": %s, "event": "job %s", "job": "{job}", "server": "%s", "gpus": "%s"}}\\n' \\
    "$(date +%s.%N)" "$1" "${{SSH_LAB_HOST##*/}}" "$CUDA_VISIBLE_DEVICES" >>{history}
}}
say started
head -c {size} /dev/urandom >"$GPUPOOL_OUTPUT/result"
sleep {seconds}
say ended
"""


def live(seat, seed, life, claims, stop_file):
    """The body of an agent's process. `claims` are those of its earlier lives, as `open_claims` gives them."""
    os.environ.clear()
    os.environ.update(seat.env)
    seat.clock.adopt()
    with open(seat.history.with_name(f"{seat.name}.stderr"), "a") as log:
        os.dup2(log.fileno(), 2)
    agent = Agent(seat, seat.pool(), seed, life, claims)
    while not stop_file.exists():
        agent.act()


def open_claims(history, agent):
    """Task -> claim id, or None where no answer came, for what the agent has not got as far as releasing."""
    claims = {}
    for each in history.of("claim", "release"):
        if each.agent == agent and each.kind == "claim" and each.outcome != "failed":
            claims[each.arguments["task"]] = each.result.get("id")
        elif each.agent == agent and each.kind == "release" and each.outcome:
            claims.pop(each.arguments["task"], None)
    return claims


class Agent:
    def __init__(self, seat, pool, seed=0, life=0, claims=()):
        self.seat, self.pool = seat, pool
        self.claims = dict(claims)
        self._chance = random.Random(f"{seed} {seat.name} {life}")
        self._life, self._count = life, 0

    def act(self):
        (kind,) = self._chance.choices(list(MIX), list(MIX.values()))
        if kind == "claim" and len(self.claims) >= _MOST_CLAIMS:
            kind = "release"
        elif (kind == "release" and not self.claims) or (kind == "extend" and not any(self.claims.values())):
            kind = "claim"
        getattr(self, kind)()

    def claim(self, **terms):
        chance = self._chance
        size = chance.choices([{"gpus": 1}, {"gpus": 2}, {"whole": True}, {"share": "4GB"}], [14, 3, 1, 2])[0]
        terms = terms or {"server": chance.choice([None, self._server()]), **size}
        terms = {"task": self._next_id(), "seconds": chance.choice(_CLAIM_SECONDS), **terms}

        def claim(seconds, **terms):
            held = self.pool.claim(duration=f"{seconds}s", **terms)
            return held.model_dump(include={"id", "server", "gpus", "share_mib"})

        held, error = self._do("claim", claim, **terms)
        if error and error.kind == "unreachable" and chance.random() < 0.5:  # As its message advises.
            held, error = self._do("claim", claim, **terms)
        if held or (error and error.kind != "held"):
            self.claims[terms["task"]] = held and held["id"]

    def extend(self):
        def extend(claim, seconds):
            self.pool.extend(claim, f"{seconds}s")

        claim = self._chance.choice(list(filter(None, self.claims.values())))
        self._do("extend", extend, claim=claim, seconds=self._chance.choice(_CLAIM_SECONDS))

    def release(self):
        def release(task, claim):
            return {"id": self.pool.release(claim or task).id}

        task = self._chance.choice(list(self.claims))
        if self._chance.random() < 0.05:  # It forgets, and leaves the claim to its countdown.
            del self.claims[task]
            return
        _, error = self._do("release", release, task=task, claim=self.claims[task])
        if not error or error.kind == "bad_input":
            del self.claims[task]

    def job(self):
        def submit(job, server):
            size, seconds = self._chance.choice([100, 30_000]), self._chance.choice([0, 0.5, 2])
            script = _JOB.format(job=job, history=shlex.quote(str(self.seat.history)), size=size, seconds=seconds)
            return {"state": self.pool.submit(["sh", "-c", script], server=server, request_id=job, name=job).state}

        self._do("job", submit, job=self._next_id(), server=self._chance.choice([None, self._server()]))

    def pitfall(self):
        def add(title, text):
            self.pool.record_pitfall(title, "It failed.", text)

        name = self._next_id()
        self._do("pitfall", add, title=f"Trouble {name}", text=f"Remedy {name}")

    def note(self):
        def write(server, topic, text):
            self.pool.set_note(server, topic, text)

        topic = f"{self.seat.name}-{self._chance.randrange(8)}"
        self._do("note", write, server=self._server(), topic=topic, text=f"Noted in {self._next_id()}")

    def backup(self, to=None):
        """Of the agent's own workspace, in which one file has changed since the last time."""

        def save(server, workspace, to, content):
            return {"id": self.pool.backup(server, workspace, to=to).id}

        server = self._server()
        workspace = self.seat.homes[server] / "projects" / f"{self.seat.name}_20300101_000000"
        with suppress(OSError):  # On a full disk, what there is gets saved.
            (workspace / "output").mkdir(parents=True, exist_ok=True)
            changed = workspace / "output" / f"part {self._chance.randrange(3)}"
            changed.write_bytes(self._chance.randbytes(self._chance.choice([10, 5_000, 40_000])))
        to = to or self._chance.choice(["controller", *(peer for peer in self.seat.homes if peer != server)])
        self._do("backup", save, server=server, workspace=str(workspace), to=to, content=fingerprint(workspace))

    def status(self):
        self._do("status", lambda: {"failures": [each.error for each in self.pool.status().servers if each.error]})

    def tick(self):
        def tick():
            done = self.pool.tick()
            return {
                "backups": [each.id for each in done.backups],
                "started": [each.id for each in done.started],
                "failures": [each.summary() for each in done.failures] + done.warnings,
            }

        return self._do("tick", tick)[0]

    def _server(self):
        return self._chance.choice(list(self.seat.homes))

    def _next_id(self):
        return f"{self.seat.name}-{self._life}-{self._count}"

    def _do(self, kind, call, **arguments):
        """The result, and the `PoolError` if there was one."""
        seat, id = self.seat, self._next_id()
        self._count += 1
        record(seat.history, "invoked", id=id, agent=seat.name, memory=seat.memory, kind=kind, arguments=arguments)
        try:
            result = call(**arguments) or {}
        except PoolError as error:
            record(seat.history, "failed", id=id, error=str(error))
            return None, error
        except Exception:
            record(seat.history, "crashed", id=id, error=traceback.format_exc())
            return None, None
        record(seat.history, "acknowledged", id=id, result=result)
        return result, None
