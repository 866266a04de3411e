"""A job's use of its GPUs. Their tool can hang for good, so it is started and never waited for."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from typing import Any

from .job_gpu_sources import source_for
from .locks import try_lock
from .probe_runner import is_stuck

# Without persistence mode an answer can take 30 s.
_GIVE_UP_SECONDS = 40
# A slow answer serves the samples that follow it for this long.
_FRESH_SECONDS = 6
_OUTPUT_BYTES = 1 << 20


class GpuReader:
    def __init__(self, cards: list[str], helpers: dict[int, int | None]) -> None:
        """`cards` are UUIDs or indexes. The supervisor puts the exit codes of its children in `helpers`."""
        self._cards = cards
        self._helpers = helpers
        self._source = source_for(cards) if cards else None
        self._name = self._source.name if self._source else ""
        self._silent = self._error = f"{self._name} does not answer"
        # The PID and output of each query under way, and what has been read of each output.
        self._runs: dict[int, int] = {}
        self._read: dict[int, bytes] = {}
        self._opened = ExitStack()
        self._witness = -1
        self._asked_at = self._answered_at = 0.0
        self._answers: list[str] = []

    def ask(self) -> None:
        """Does nothing while the last question is open."""
        if not self._source or not self.has_answered():
            return
        if self._source.program is None:
            self._source = source_for(self._cards)
        program = self._source.program
        if program is None or is_stuck(program):
            self._answer([], self._silent if program else f"the host has no {self._name}")
            return
        self._asked_at = time.monotonic()
        try:
            self._witness = self._own(os.open(program if os.access(program, os.R_OK) else os.devnull, os.O_RDONLY))
            for arguments in self._source.queries.values():
                self._start([program, *arguments])
        except OSError as error:
            self._answer([], f"{self._name} cannot be run: {error.strerror}")

    def has_answered(self) -> bool:
        for pid in [pid for pid, code in self._helpers.items() if code is not None and pid not in self._runs]:
            del self._helpers[pid]
        if not self._runs:
            return True
        codes = [self._helpers[pid] for pid in self._runs]
        # An answer that is longer than a pipe holds would otherwise never end.
        for output in self._runs.values():
            self._read[output] = (self._read.get(output, b"") + _drain(output))[:_OUTPUT_BYTES]
        if None in codes:
            if time.monotonic() - self._asked_at > _GIVE_UP_SECONDS:
                # As a probe does: while the run cannot be killed, its lock keeps everyone from starting more.
                with suppress(OSError):
                    try_lock(self._witness)
                self.give_up()
            return not self._runs
        answers = [self._read[output].decode(errors="replace") for output in self._runs.values()]
        failure = f"{self._name} ended with {codes[0]}: {' '.join(answers[0].split())[:200]}"
        self._answer(answers, failure if codes[0] else f"{self._name} does not list all of the job's GPUs")
        return True

    def give_up(self) -> None:
        for pid in self._runs:
            if self._helpers[pid] is None:
                with suppress(OSError):
                    os.killpg(pid, signal.SIGKILL)
            else:
                del self._helpers[pid]
        self._runs, self._read = {}, {}
        self._opened.close()

    def take(self, pids: list[int]) -> tuple[list[dict[str, Any]], str | None]:
        """Each card's figures, and why some are missing."""
        if not self._source:
            return [], None
        if time.monotonic() - self._answered_at > _FRESH_SECONDS:
            return [], self._silent
        found = self._source.read(dict(zip(self._source.queries, self._answers)), self._cards, pids)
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


def _drain(output: int) -> bytes:
    with suppress(BlockingIOError):
        return os.read(output, _OUTPUT_BYTES)
    return b""
