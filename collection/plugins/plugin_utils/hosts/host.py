"""The one way to a host: call a function of `module_utils` there, through any carrier."""

from __future__ import annotations

import json
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ParamSpec, Protocol, TypeVar, cast

from ...module_utils import dispatch
from ...module_utils.errors import BY_KIND, PoolError, Unreachable
from .bundle import as_request, request_reader

P = ParamSpec("P")
R = TypeVar("R")


class PythonGone(PoolError):
    """The shell could not start the host's Python, so the call did nothing."""


@dataclass(frozen=True)
class Output:
    status: int
    stdout: str
    stderr: str


class Carrier(Protocol):
    def execute(self, command: str, stdin: bytes, timeout: float | None) -> Output:
        """Run a shell command on the host. Raises `Unreachable` when no answer comes."""


@dataclass(frozen=True)
class Host:
    name: str
    carrier: Carrier
    python: str
    timeout: float | None = 60
    through_sudo: bool = False

    def within(self, seconds: float | None) -> Host:
        """The same host with another time limit for each call; None waits for as long as the link lives."""
        return replace(self, timeout=seconds)

    def call(self, operation: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Arguments and result must be JSON. A carrier may repeat a call, so operations are idempotent."""
        command = shlex.join([*(["sudo", "-n"] if self.through_sudo else []), *request_reader(self.python)])
        output = self.carrier.execute(command, as_request(operation, args, kwargs), self.timeout)
        __, mark, rest = output.stdout.rpartition("\n" + dispatch.REPLY_MARK)
        if not mark:
            raise self._explain_silence(output)
        try:
            reply = json.loads(rest.partition("\n")[0])
            if "error" in reply:
                raise BY_KIND.get(reply["kind"], PoolError)(f"{self.name}: {reply['error']}")
            return cast(R, reply["result"])
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise Unreachable(f"{self.name}: its reply was cut short or garbled") from error

    def _explain_silence(self, output: Output) -> PoolError:
        if output.status in (126, 127):
            return PythonGone(
                f"{self.name}: its Python, {self.python}, is gone. "
                f"Find it again with: gpupool server set {self.name} --python auto"
            )
        # The operation may have been carried out before Python died, as when a link drops.
        detail = (output.stderr.strip() or output.stdout.strip())[-1500:]
        return Unreachable(f"{self.name}: Python ended with status {output.status} and no reply: {detail}")
