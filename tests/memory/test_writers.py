import json
import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from tinydb import TinyDB

from ansible_collections.gpupool.core.plugins.module_utils import memory_turn
from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, Unreachable
from ansible_collections.gpupool.core.plugins.plugin_utils.audit.verifying import verify_audit
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Pitfall
from tests.memory.rows import add, pitfall, titles
from tests.user import eventually

ROOT = Path(__file__).parents[2]
# How often each of the sixteen writers is killed. It also seeds the order.
ROUNDS = int(os.environ.get("KILL_ROUNDS", "1"))
AT_REST = {"lock", "audit.jsonl", "state.json", "state.last-good.json", "knowledge.json", "knowledge.last-good.json"}


class Writer:
    def __init__(self, user, name, stack):
        self.user = user
        self._output = user.home / f"{name}.out"
        with self._output.open("w") as output:
            argv = [sys.executable, "-m", "tests.memory.writer", name]
            self._process = stack.enter_context(user.start(*argv, env={"PYTHONPATH": str(ROOT)}, stdout=output))
        stack.callback(self._process.kill)

    def acknowledged(self):
        assert self._process.poll() in (None, -signal.SIGKILL), self._process.stderr.read()
        return self._output.read_text().split("\n")[:-1]

    def kill(self):
        self._process.kill()
        self._process.wait()


def test_sixteen_writers_with_kills_and_cut_links_lose_no_acknowledged_write(user, keeper):
    chance = random.Random(ROUNDS)
    slots = [slot for _ in range(ROUNDS) for slot in chance.sample(range(16), 16)]
    faults = Counter()
    # Pairs share a home, and so a connection and a copy.
    users = [user] * 8 + [user.colleague(f"remote{number // 2}", keeper) for number in range(8)]
    with ExitStack() as stack:
        running = [Writer(each, f"w{number}", stack) for number, each in enumerate(users)]
        everyone = list(running)
        eventually(lambda: all(writer.acknowledged() for writer in running))
        for step, slot in enumerate(slots):
            eventually(running[slot].acknowledged)
            time.sleep(chance.uniform(0, 0.3))
            running[slot].kill()
            running[slot] = Writer(running[slot].user, f"again{step}", stack)
            everyone.append(running[slot])
            if step % 3 == 0:
                fault = keeper.kill_commands if step % 2 else keeper.drop_connections
                fault()
                faults[fault.__name__] += 1
        eventually(lambda: all(writer.acknowledged() for writer in running))
    keeper.kill_commands()
    keeper.stop()

    context = user.context()
    add(context, "last")
    stored = [title for title in titles(context) if title not in ("counter", "last")]
    acknowledged = {title for writer in everyone for title in writer.acknowledged()}
    remote = sum(len(writer.acknowledged()) for writer in everyone if writer.user is not user)
    print(
        f"{len(slots)} writers killed, {dict(faults)}: {len(acknowledged)} writes acknowledged ({remote} over SSH), "
        f"{len(stored)} stored, {len(acknowledged - set(stored))} lost"
    )
    assert acknowledged <= set(stored)
    assert len(stored) == len(set(stored)) == int(context.knowledge().first(Pitfall, title="counter").description)
    assert [line["title"] for line in context.memory.log("audit.jsonl") if "title" in line] == stored
    assert verify_audit(context).problems == []
    assert {path.name for path in user.memory.iterdir()} == AT_REST
    with TinyDB(user.memory / "knowledge.json", access_mode="r") as database:
        assert len(database.table("pitfalls")) == len(stored) + 2


def test_a_slow_remote_writer_is_not_starved_by_quick_ones(user, bob):
    context = bob.context()
    with ExitStack() as stack:
        quick = [Writer(user, f"quick{number}", stack) for number in range(2)]
        eventually(lambda: all(writer.acknowledged() for writer in quick))

        def slowly(transaction):
            time.sleep(0.5)
            transaction.save(pitfall(context, "slow"), "pitfall.add")

        context.change(slowly, "knowledge")
    assert titles(context).count("slow") == 1


def test_the_turn_of_a_dead_writer_runs_out(user):
    add(user.context(), "first")
    (user.memory / "turn").write_text(memory_turn.note("op-dead", 0.3))
    add(user.context(), "second")
    assert {path.name for path in user.memory.iterdir()} == AT_REST


def test_a_writer_that_gives_up_hands_its_turn_back(user, bob):
    add(user.context(), "first")
    context, rivals = bob.context(), ["one", "two"]

    def edit(transaction):
        if not rivals:
            assert (user.memory / "turn").exists()
            raise BadInput("no longer wanted")
        add(user.context(), rivals.pop())
        transaction.save(pitfall(context, "late"), "pitfall.add")

    with pytest.raises(BadInput):
        context.change(edit, "knowledge")
    assert {path.name for path in user.memory.iterdir()} == AT_REST


def lose_the_first_answer(wire, meanwhile):
    def lose():
        wire.after_commit = lambda: None
        meanwhile()
        raise Unreachable("the link dropped")

    wire.after_commit = lose


@pytest.mark.parametrize("others", [0, 70])
def test_a_write_whose_answer_is_lost_is_applied_once(user, bob, wire, others):
    lose_the_first_answer(wire, lambda: [add(user.context(), f"other {number}") for number in range(others)])
    context = bob.context()
    context.change(lambda transaction: transaction.save(pitfall(context, "once"), "pitfall.add"), "knowledge")
    assert titles(context) == titles(user.context())
    assert titles(context).count("once") == 1


def test_a_write_that_many_others_overtook_is_made_again(user, bob):
    add(user.context(), "first")
    context, rivals = bob.context(), list(range(70))

    def edit(transaction):
        while rivals:
            add(user.context(), f"other {rivals.pop()}")
        transaction.save(pitfall(context, "late"), "pitfall.add")

    context.change(edit, "knowledge")
    assert titles(user.context()).count("late") == 1


def test_a_client_that_cannot_know_says_so(user, bob, keeper, wire):
    add(user.context(), "first")

    def bury():
        for number in range(70):
            add(user.context(), f"other {number}")
        (user.memory / "audit.jsonl").write_text("")

    lose_the_first_answer(wire, bury)
    with pytest.raises(Unreachable, match="may or may not have been written"):
        add(bob.context(), "buried")

    lose_the_first_answer(wire, keeper.stop)
    with pytest.raises(Unreachable, match="may or may not have been written") as failure:
        add(bob.context(timeout=2), "cut off")
    last = json.loads((user.memory / "audit.jsonl").read_text())
    assert last["operation"] in str(failure.value)
