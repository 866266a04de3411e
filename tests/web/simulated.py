"""A busy pool without hosts. Only what a probe would see is made up; the memory, history and dashboard are real."""

import math
import random
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from ansible_collections.gpupool.core.plugins.plugin_utils.alerts.records import Alert
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.reservations import Reservation
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.history.recording import record_samples
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.views import Knowledge
from ansible_collections.gpupool.core.plugins.plugin_utils.memory import records
from ansible_collections.gpupool.core.plugins.plugin_utils.probe.observation import Gpu, GpuProcess, Hardware
from ansible_collections.gpupool.core.plugins.plugin_utils.status import observe
from ansible_collections.gpupool.core.plugins.plugin_utils.status.describe import describe_server
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.heartbeat import record_tick
from ansible_collections.gpupool.core.plugins.plugin_utils.timers.result import TickResult
from gpupool import Pool
from gpupool.web.content import Content
from gpupool.web.server import DashboardServer

H100, A100 = ("NVIDIA H100 80GB HBM3", 81559), ("NVIDIA A100-SXM4-80GB", 81920)
L40S, RTX = ("NVIDIA L40S", 46068), ("NVIDIA GeForce RTX 4090", 24564)
# A card is free (.), in use without a claim (?), or held by the claim with that letter. No cards is offline.
SERVERS = [
    ("train-1", H100, "aaaaaaaa"),
    ("train-2", H100, "bbbbcc.."),
    ("lab-1", A100, "ddee??f."),
    ("lab-2", A100, "gggg...."),
    ("rented-1", L40S, "hhhhii.."),
    ("desk-1", RTX, "j."),
    ("desk-2", RTX, ""),
]
# The agent, the task, hours since it began and until it ends, and the hours for which it has been idle.
CLAIMS = {
    "a": ("pretrain", "llm-7b", 30, 29.4, 0),
    "b": ("vision", "vit-sweep", 9, 3.2, 0),
    "c": ("speech", "asr-tune", 3, 5.5, 0),
    "d": ("robotics", "notebook", 5, 7.1, 2.3),
    "e": ("eval-bot", "nightly", 2, 0.2, 0),
    "f": ("biology", "folding", 14, None, 0),
    "g": ("rl-team", "ppo-run", 4, 2.6, 0),
    "h": ("vision", "diffusion", 20, 0.7, 0),
    "i": ("speech", "tts-eval", 1.5, 0.6, 0),
    "j": ("students", "thesis", 6, 9, 0),
}
_TICK = timedelta(minutes=15)


class SimulatedPool:
    def __init__(self, memory, count=7, hours_of_history=24):
        self.context = Context(memory, "admin")
        self.now = datetime.now(UTC)
        self.servers, self.claims, self._cards = [], [], {}
        for number in range(count):
            name, model, cards = SERVERS[number % len(SERVERS)]
            self._add(name if count <= len(SERVERS) else f"{name[:-2]}-{number + 1:02}", model, cards)
        made = [*self.servers, *self.claims, *self._plans()]
        self.context.change(lambda transaction: [transaction.save(each, "test.add") for each in made])
        Pool(memory, "admin").record_pitfall(
            "DataLoader workers die in containers",
            "killed by signal: Bus error",
            "Use num_workers=0, or more /dev/shm.",
        )
        record_tick(self.context)
        self._record_history(hours_of_history)

    def _at(self, hours):
        return None if hours is None else self.now + timedelta(hours=hours)

    def _add(self, name, model, cards):
        route = records.Route(host="127.0.0.1", user="lab")
        login = records.Login(agent="admin", controller=self.context.controller, route=route, account="lab")
        expires_at = self._at(0.9) if name.startswith("rented") else self._at(53) if name == "train-2" else None
        server = records.Server(id=name, name=name, created_at=self._at(-99), expires_at=expires_at, logins=[login])
        self.servers.append(server)
        self._cards[name] = model, cards
        for letter in sorted(set(cards) & set(CLAIMS)):
            agent, task, began, ends, _ = CLAIMS[letter]
            held = [f"GPU-{name}-{index}" for index, each in enumerate(cards) if each == letter]
            times = {"created_at": self._at(-began), "updated_at": self._at(-began), "expires_at": self._at(ends)}
            terms = {"server_id": name, "server": name, "agent": agent, "task": task, "gpus": held}
            self.claims.append(records.Claim(id=f"{name}-{letter}", state="active", **terms, **times))

    def _plans(self):
        if len(self.servers) < 4:
            return
        first, fourth = self.servers[0].name, self.servers[3].name
        yield Reservation(
            id="rsv-1",
            server_id=fourth,
            server=fourth,
            agent="teaching",
            task="course lab",
            gpus=[f"GPU-{fourth}-{index}" for index in range(8)],
            created_at=self.now,
            starts_at=self._at(4),
            ends_at=self._at(11),
        )
        for name, agent, gpus, minutes in (("llm-ablation", "pretrain", 8, 52), ("distil", "vision", 6, 17)):
            fields = {"id": name, "name": name, "agent": agent, "controller": self.context.controller}
            spec = records.JobSpec(gpus=gpus)
            yield records.Run(**fields, command=["true"], created_at=self._at(-minutes / 60), spec=spec)
        yield Alert(
            id="hot",
            rule_id="hot",
            rule="too-hot",
            when="gpu_temperature",
            subject="3",
            server_id=first,
            server=first,
            summary=f"{first} GPU 3 is at 88 °C",
            **dict.fromkeys(("since", "seen_at", "fired_at"), self._at(-0.2)),
        )

    def seen(self, server, time):
        (model, memory), cards = self._cards[server.name]
        if not cards:
            return observe.Observation(time=time, error="connection timed out")
        ago = max(0, (self.now - time) / timedelta(hours=1))
        gpus = []
        for index, letter in enumerate(cards):
            chance = random.Random(f"{server.name}{index}{round(ago)}")
            _, _, began, _, idle = CLAIMS.get(letter, ("", "", 0.8 * (letter == "?"), None, 0))
            is_used = letter != "." and ago < began
            percent = round(chance.uniform(86, 100) - 12 * math.sin(ago / 3) ** 2) if is_used and ago >= idle else 0
            used = round(memory * chance.uniform(0.5, 0.95)) if is_used else 0
            process = GpuProcess(
                pid=4100 + index, name="python", memory_mib=used, owner="guest" if letter == "?" else "lab"
            )
            is_hot = server is self.servers[0] and index == 3
            gpus.append(
                Gpu(
                    index=index,
                    uuid=f"GPU-{server.name}-{index}",
                    name=model,
                    busy=is_used,
                    memory_total_mib=memory,
                    memory_used_mib=used,
                    utilization_percent=percent,
                    temperature_c=88 if is_hot else 32 + percent * 2 // 5,
                    processes=[process] * is_used,
                )
            )
        leases = [
            _lease(claim, time) for claim in self.claims if claim.server_id == server.id and claim.created_at < time
        ]
        used_slots = [slot for lease in leases for slot in lease.slots]
        ledger = observe.Ledger(time=time.timestamp(), leases=leases, ended={}, problems={}, used=used_slots)
        machine = {"cpu_cores": 64, "load_1m": 21.5, "ram_total_mib": 515_000, "ram_available_mib": 300_000}
        return observe.Observation(time=time, online=True, hardware=Hardware(gpus=gpus, **machine), ledger=ledger)

    def _record_history(self, hours):
        """Nothing ticked between 15 and 17 hours ago."""
        nothing = Knowledge(self.context.knowledge())
        for back in range(hours * 4, -1, -1) if hours else ():
            time = self.now - back * _TICK
            if not 60 < back < 70:
                then = Context(self.context.memory.location, "admin", clock=lambda time=time: time)
                state = then.state()
                for claim in (each for each in self.claims if each.created_at >= time):
                    state.remove(claim)
                bare = [server.model_copy(update={"logins": []}) for server in self.servers]
                seen = {server.id: self.seen(server, time) for server in self.servers}
                statuses = [describe_server(then, server, state, nothing, seen[server.id]) for server in bare]
                record_samples(then, statuses, TickResult(time=time))

    @contextmanager
    def served(self):
        """Yields the link to its dashboard."""
        by_id = {server.id: server for server in self.servers}
        content = Content(self.context, 3600)
        with (
            patch.object(
                observe, "_observe", lambda context, server, *_, **__: self.seen(by_id[server.id], context.now())
            ),
            DashboardServer(0, "a-token-for-a-simulated-pool", content) as server,
        ):
            content.poller.refresh()
            threading.Thread(target=server.serve_forever, daemon=True).start()
            try:
                yield f"{server.url}?token={server.token}"
            finally:
                server.shutdown()


def _lease(claim, time):
    left = claim.expires_at and (claim.expires_at - time).total_seconds()
    terms = claim.model_dump(include={"id", "agent", "task", "whole"})
    return observe.Lease(**terms, slots=claim.gpus, lapsed=False, job_running=False, remaining_seconds=left)
