"""A pool's past: a real memory and real recording, with a simulated clock and simulated readings."""

from datetime import UTC, datetime, timedelta

from ansible_collections.gpupool.core.plugins.plugin_utils.history.recording import record_samples
from ansible_collections.gpupool.core.plugins.plugin_utils.history.report import usage_report
from ansible_collections.gpupool.core.plugins.plugin_utils.history.servers import keep_terms
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import Knowledge
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, Server, new_id
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.observation import Gpu, Hardware
from ansible_collections.gpupool.core.plugins.plugin_utils.status.describe import describe_server
from ansible_collections.gpupool.core.plugins.plugin_utils.status.observe import Observation
from ansible_collections.gpupool.core.plugins.plugin_utils.status.reconcile import archive_claim, ended
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult

MONDAY = datetime(2024, 1, 1, tzinfo=UTC)
CARD_MIB = 80_000


class Past:
    def __init__(self, user):
        self.user, self.now = user, MONDAY
        self.context = user.context(clock=lambda: self.now)
        self.folder = user.memory / "history"
        # Server name -> each GPU's utilisation, or None while the server is down.
        self.load = {}

    def add(self, name, gpus=2, **settings):
        self._save(Server(id=new_id("srv"), name=name, created_at=self.now, **settings))
        self.load[name] = [0] * gpus

    def set(self, name, **settings):
        before = self.context.server(name)
        keep_terms(self.context, before, self._save(before.model_copy(update=settings)))

    def claim(self, agent, server, *gpus, **settings):
        where = {"server": server, "server_id": self.context.server(server).id, "gpus": [f"{server}-{n}" for n in gpus]}
        times = {"created_at": self.now, "updated_at": self.now}
        return self._save(
            Claim(id=new_id("clm"), agent=agent, task="t", **{"state": "active"} | where | times | settings)
        )

    def release(self, claim, reason="released"):
        self.context.change(lambda transaction: archive_claim(transaction, ended(claim, reason, self.now)))

    def look(self):
        state, knowledge = self.context.state(), Knowledge(self.context.knowledge())
        return [
            describe_server(self.context, each, state, knowledge, self._seen(each.name)) for each in state.all(Server)
        ]

    def tick(self, statuses=None, agent="ada"):
        record_samples(self.context.acting_as(agent), statuses or self.look(), TickResult(time=self.now))

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def run(self, every=900, **duration):
        """Ticks at the end of each pause."""
        statuses = self.look()
        for _ in range(int(timedelta(**duration).total_seconds() // every)):
            self.wait(seconds=every)
            self.tick(statuses)

    def report(self, since="2024-01-01", until=None, **filters):
        return usage_report(self.context, since, until, **filters)

    def _save(self, record):
        self.context.change(lambda transaction: transaction.save(record, "test"))
        return record

    def _seen(self, name):
        if self.load[name] is None:
            return Observation(time=self.now, error="no answer")
        gpus = [
            Gpu(
                index=index, uuid=f"{name}-{index}", memory_total_mib=CARD_MIB, memory_used_mib=100 * percent,
                utilization_percent=percent, temperature_c=30 + percent // 2, busy=percent > 0,
            )
            for index, percent in enumerate(self.load[name])
        ]  # fmt: skip
        return Observation(time=self.now, online=True, hardware=Hardware(gpus=gpus))
