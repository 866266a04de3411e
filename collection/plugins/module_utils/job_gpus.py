"""A job's use of its GPUs. nvidia-smi can hang for good, so it is started and never waited for."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from typing import Any

from .locks import try_lock
from .probe_nvidia import find_program
from .probe_runner import is_stuck
from .probe_system import identify_processes

_QUERIES = (
    "--query-gpu=index,uuid,utilization.gpu,memory.used,memory.total",
    "--query-compute-apps=gpu_uuid,pid,used_memory",
)
# Without persistence mode an answer can take 30 s.
_GIVE_UP_SECONDS = 40
# A slow answer serves the samples that follow it for this long.
_FRESH_SECONDS = 6
_OUTPUT_BYTES = 1 << 16
_SILENT = "nvidia-smi does not answer"


class GpuReader:
    def __init__(self, cards: list[str], helpers: dict[int, int | None]) -> None:
        """`cards` are UUIDs or indexes. The supervisor puts the exit codes of its children in `helpers`."""
        self._cards = cards
        self._helpers = helpers
        # The PID and output of each query under way.
        self._runs: dict[int, int] = {}
        self._opened = ExitStack()
        self._witness = -1
        self._asked_at = self._answered_at = 0.0
        self._answers = ["", ""]
        self._error = _SILENT

    def ask(self) -> None:
        """Does nothing while the last question is open."""
        if not self._cards or not self.has_answered():
            return
        program = find_program()
        if program is None or is_stuck(program):
            self._answer(["", ""], _SILENT if program else "the host has no nvidia-smi")
            return
        self._asked_at = time.monotonic()
        try:
            self._witness = self._own(os.open(program if os.access(program, os.R_OK) else os.devnull, os.O_RDONLY))
            for query in _QUERIES:
                self._start([program, query, "--format=csv,noheader,nounits"])
        except OSError as error:
            self._answer(["", ""], f"nvidia-smi cannot be run: {error.strerror}")

    def has_answered(self) -> bool:
        for pid in [pid for pid, code in self._helpers.items() if code is not None and pid not in self._runs]:
            del self._helpers[pid]
        if not self._runs:
            return True
        codes = [self._helpers[pid] for pid in self._runs]
        if None in codes:
            if time.monotonic() - self._asked_at > _GIVE_UP_SECONDS:
                # As a probe does: while the run cannot be killed, its lock keeps everyone from starting more.
                with suppress(OSError):
                    try_lock(self._witness)
                self.give_up()
            return not self._runs
        answers = [_drain(output) for output in self._runs.values()]
        failure = f"nvidia-smi ended with {codes[0]}: {' '.join(answers[0].split())[:200]}"
        self._answer(answers, failure if codes[0] else "nvidia-smi does not list all of the job's GPUs")
        return True

    def give_up(self) -> None:
        for pid in self._runs:
            if self._helpers[pid] is None:
                with suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            else:
                del self._helpers[pid]
        self._runs = {}
        self._opened.close()

    def take(self, pids: list[int]) -> tuple[list[dict[str, Any]], str | None]:
        """Each card's figures, and why some are missing."""
        if self._cards and time.monotonic() - self._answered_at > _FRESH_SECONDS:
            return [], _SILENT
        cards, apps = ([line.split(", ") for line in answer.splitlines()] for answer in self._answers)
        apps = [row for row in apps if len(row) == 3 and row[1].isdigit() and int(row[1]) in pids]
        # In a container the driver's numbers are the machine's, and may equal a local one by chance.
        local = identify_processes({int(row[1]) for row in apps})
        found = []
        for index, uuid, utilization, used, total in (row for row in cards if len(row) == 5):
            if index in self._cards or uuid in self._cards:
                own = [int(mib) for card, pid, mib in apps if card == uuid and pid in local and mib.isdigit()]
                found.append(
                    {
                        "uuid": uuid,
                        "index": _number(index),
                        "utilization_percent": _number(utilization),
                        "memory_used_mib": sum(own) if own else _number(used),
                        "memory_total_mib": _number(total),
                        "memory_scope": "job" if own else "card",
                    }
                )
        return found, self._error if len(found) < len(self._cards) else None

    def _answer(self, answers: list[str], why_incomplete: str) -> None:
        self._answers, self._error, self._answered_at = answers, why_incomplete, time.monotonic()
        self.give_up()

    def _start(self, command: list[str]) -> None:
        output, output_end = os.pipe()
        os.set_blocking(self._own(output), False)
        try:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=output_end,
                stderr=output_end,
                pass_fds=[self._witness],
                start_new_session=True,
            )
        finally:
            os.close(output_end)
        process.returncode = 0  # The supervisor waits for it, and `subprocess` must not.
        self._runs[process.pid], self._helpers[process.pid] = output, None

    def _own(self, descriptor: int) -> int:
        self._opened.callback(os.close, descriptor)
        return descriptor


def _drain(output: int) -> str:
    with suppress(BlockingIOError):
        return os.read(output, _OUTPUT_BYTES).decode(errors="replace")
    return ""


def _number(cell: str) -> int | None:
    return int(cell) if cell.isdigit() else None
