"""The one way to a host: call a function of `module_utils` there, through any carrier."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import ParamSpec, Protocol, TypeVar, cast

from ...module_utils import dispatch
from ...module_utils.errors import BY_KIND, PoolError, Unreachable

P = ParamSpec("P")
R = TypeVar("R")

_SOURCES = Path(dispatch.__file__).parent
_SIBLING_IMPORT = re.compile(r"^ *from \.(\w*) import ([^#\n]+)", re.MULTILINE)

# Code and arguments travel on stdin: nothing is left on the host, and nothing shows in a process list.
_READ_STDIN = "import sys,json;gpupool=json.load(sys.stdin.buffer);exec(gpupool.pop(0))"
# A module is compiled only when it is imported, so a call pays for what it uses.
_LOADER = """
sources, module, function, args, kwargs = gpupool
sys.modules["gpupool_host"] = type(sys)("gpupool_host")
sys.modules["gpupool_host"].__path__ = []
class Bundle:
    def find_spec(self, name, *_):
        return type(sys.__spec__)(name, self) if name.startswith("gpupool_host.") else None
    def create_module(self, spec):
        return None
    def exec_module(self, loaded):
        name = loaded.__name__.partition(".")[2]
        exec(compile(sources[name], name + ".py", "exec"), vars(loaded))
sys.meta_path.insert(0, Bundle())
package = __import__("gpupool_host", fromlist=["dispatch", module])
package.dispatch.answer(getattr(getattr(package, module), function), args, kwargs)
"""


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
        module = operation.__module__.rpartition(".")[2]
        request = [_LOADER, _bundle(module), module, operation.__name__, args, kwargs]
        command = shlex.join(
            [*(["sudo", "-n"] if self.through_sudo else []), self.python, "-I", "-S", "-c", _READ_STDIN]
        )
        output = self.carrier.execute(command, json.dumps(request).encode(), self.timeout)
        __, mark, rest = output.stdout.rpartition("\n" + dispatch.REPLY_MARK)
        if not mark:
            raise self._explain_silence(output)
        try:
            reply = json.loads(rest.partition("\n")[0])
        except ValueError as error:
            raise Unreachable(f"{self.name}: its reply was cut short or garbled") from error
        if "error" in reply:
            raise BY_KIND.get(reply["kind"], PoolError)(f"{self.name}: {reply['error']}")
        return cast(R, reply["result"])

    def _explain_silence(self, output: Output) -> PoolError:
        if output.status in (126, 127):
            return PythonGone(
                f"{self.name}: its Python, {self.python}, is gone. "
                f"Find it again with: gpupool server set {self.name} --python auto"
            )
        # The operation may have been carried out before Python died, as when a link drops.
        detail = (output.stderr.strip() or output.stdout.strip())[-1500:]
        return Unreachable(f"{self.name}: Python ended with status {output.status} and no reply: {detail}")


def as_program(operation: Callable[..., object]) -> str:
    """A Python file that calls the function with the words of its command line."""
    module = operation.__module__.rpartition(".")[2]
    request = f"{_bundle(module)!r}, {module!r}, {operation.__name__!r}, sys.argv[1:], {{}}"
    return f"import sys\ngpupool = {request}{_LOADER}"


@cache
def _bundle(module: str) -> dict[str, str]:
    """The source of a module, of the siblings that it may import, and of `dispatch`."""
    bundle: dict[str, str] = {}
    needed = ["dispatch", module]
    while needed:
        if (name := needed.pop().split()[0]) not in bundle:
            bundle[name] = (_SOURCES / f"{name}.py").read_text(encoding="utf-8")
            for sibling, names in _SIBLING_IMPORT.findall(bundle[name]):
                needed += [sibling] if sibling else names.split(",")
    return bundle
