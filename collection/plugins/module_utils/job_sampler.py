"""Sampling a job's whole tree of processes, while someone watches or it is recorded."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Any

from .gpu_variables import CARD, SLICE, slice_id
from .job_family import Family
from .job_gpus import GpuReader
from .job_processes import Process, living
from .job_samples import SAMPLE, SAMPLE_SECONDS, WATCHED, ResourceLog, resource_log_of, summary_of
from .job_setup import Begun
from .job_state import folder_of, write

_WATCH_SECONDS = 20
_GPU_WAIT_SECONDS = 2
# So that a job that is lost with its host has a summary too.
_SUMMARY_EVERY = 12


class Sampler:
    def __init__(self, begun: Begun, family: Family) -> None:
        job = begun.job
        self._family = family
        self._folder = folder_of(job["workspace"], job["id"])
        self._log = ResourceLog(resource_log_of(job["workspace"], job["id"])) if job.get("record") else None
        self._summary = summary_of(job["workspace"], job["id"])
        # Ray and Slurm choose a job's cards themselves.
        given = map(slice_id, begun.variables.get("CUDA_VISIBLE_DEVICES", "").split(","))
        cards = job.get("gpus") or [card for card in given if card.isdigit() or card.startswith((CARD, SLICE))]
        self._gpus = GpuReader(cards, family.helpers)
        self._began = time.monotonic()
        self._touched = 0
        self._watched_until = 0.0
        # When the last sample was taken; None after a pause, which a rate must not span.
        self._taken_at: float | None = None
        self._cpu_seconds = 0.0
        # A sample that waits for its GPU figures, and its processes.
        self._open: tuple[dict[str, Any], list[int]] | None = None
        self._count = 0
        self._peaks: dict[str, float] = {}
        # A network file system would otherwise remember for a while that the file is missing.
        with suppress(OSError):
            os.close(os.open(os.path.join(self._folder, WATCHED), os.O_CREAT | os.O_EXCL, 0o644))
            os.utime(os.path.join(self._folder, WATCHED), (0, 0))

    def is_starting(self) -> bool:
        """Whether a first sample is wanted now. Call it every second or so."""
        with suppress(OSError), open(os.path.join(self._folder, WATCHED), "rb", buffering=0) as file:
            # A change and not its age, since the viewer's node has its own clock.
            if (touched := os.fstat(file.fileno()).st_mtime_ns) != self._touched:
                self._touched, self._watched_until = touched, time.monotonic() + _WATCH_SECONDS
        return self._taken_at is None and self._is_wanted()

    def take(self, processes: list[Process]) -> None:
        self._publish()
        if not self._is_wanted():
            self._taken_at = None
            return
        now, before, pids = time.monotonic(), self._cpu_seconds, living(processes)
        self._count_cpu(processes)
        seconds = now - (self._taken_at or now)
        sample = {
            "time": round(time.time(), 3),
            "cpu_percent": round(100 * (self._cpu_seconds - before) / seconds, 1) if seconds else None,
            "cpu_seconds": round(self._cpu_seconds, 2),
            "rss_mib": round(sum(each.rss_bytes for each in processes) / (1 << 20), 1),
            "processes": len(pids),
        }
        self._taken_at, self._open = now, (sample, pids)
        self._gpus.ask()

    def carry_on(self) -> None:
        if self._gpus.has_answered() or time.monotonic() - (self._taken_at or 0) >= _GPU_WAIT_SECONDS:
            self._publish()

    def close(self) -> None:
        self._gpus.has_answered()
        self._publish()
        self._gpus.give_up()
        if self._log:
            self._count_cpu(self._family.look())
            with suppress(OSError):
                self._log.catch_up()
            self._summarise(complete=True)

    def _is_wanted(self) -> bool:
        return self._log is not None or time.monotonic() < self._watched_until

    def _count_cpu(self, processes: list[Process]) -> None:
        # The sum falls when a parent that ignores SIGCHLD loses a child.
        total = self._family.ended_cpu_seconds + sum(each.cpu_seconds for each in processes)
        self._cpu_seconds = max(self._cpu_seconds, total)

    def _publish(self) -> None:
        if self._open is None:
            return
        (sample, pids), self._open = self._open, None
        sample["gpus"], sample["gpu_error"] = self._gpus.take(pids)
        memory, utilization = (
            [gpu[name] for gpu in sample["gpus"] if gpu[name] is not None]
            for name in ("memory_used_mib", "utilization_percent")
        )
        figures = {
            **{name: sample[name] for name in ("cpu_percent", "rss_mib", "processes")},
            "gpu_memory_mib": sum(memory) if memory else None,
            "gpu_utilization_percent": max(utilization, default=None),
        }
        for name, value in figures.items():
            if value is not None:
                self._peaks[f"sampled_peak_{name}"] = max(value, self._peaks.get(f"sampled_peak_{name}", 0))
        self._count += 1
        with suppress(OSError):
            write(self._folder, SAMPLE, {**sample, **self._peaks})
        if self._log:
            with suppress(OSError):
                self._log.add(sample)
            if self._count % _SUMMARY_EVERY == 0:
                self._summarise(complete=False)

    def _summarise(self, complete: bool) -> None:
        seconds = time.monotonic() - self._began
        summary = {
            "complete": complete,
            "samples": self._count,
            "logged_every_seconds": SAMPLE_SECONDS * (self._log.every if self._log else 1),
            "elapsed_seconds": round(seconds, 2),
            "cpu_seconds": round(self._cpu_seconds, 2),
            "mean_cpu_percent": round(100 * self._cpu_seconds / seconds, 1),
            **self._peaks,
        }
        with suppress(OSError):
            write(*os.path.split(self._summary), summary)
