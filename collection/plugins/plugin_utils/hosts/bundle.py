"""A function of `module_utils` with the modules that it needs, in a form that a host's Python runs."""

from __future__ import annotations

import json
import marshal
import re
import sys
import threading
import zlib
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path

from ...module_utils import dispatch

_FOLDER = Path(dispatch.__file__).parent
_PACKING = threading.Lock()
_SIBLING_IMPORT = re.compile(r"\n( *)from \.(\w*) import ([^#\n]+)")

# Code and arguments travel on stdin: nothing is left on the host, and nothing shows in a process list.
# Imports make no garbage, so the collector waits until they are done.
_READ_REQUEST = "import gc;gc.disable();import sys,json;gpupool=json.load(sys.stdin.buffer);exec(gpupool.pop(0))"

# Compiling is most of a short call, so a host with the controller's kind of Python takes its bytecode.
# The last byte of hexversion tells apart the previews of a release, whose bytecode may differ.
_KIND = f"{sys.implementation.cache_tag}-{sys.hexversion % 256}"
_UNPACK = """
import binascii, marshal, zlib
def unpack(text):
    return zlib.decompress(binascii.a2b_base64(text))
packed, module, function, args, kwargs = gpupool
bytecode = packed["bytecode"].get(f"{sys.implementation.cache_tag}-{sys.hexversion % 256}")
compiled = marshal.loads(unpack(bytecode)) if bytecode else {}
sources = {}
def code_of(name):
    if name in compiled:
        return compiled[name]
    if not sources:
        sources.update(json.loads(unpack(packed["sources"])))
    return compile(sources[name], name + ".py", "exec")
"""
_READ_PLAIN = """
sources, module, function, args, kwargs = gpupool
def code_of(name):
    return compile(sources[name], name + ".py", "exec")
"""
_RUN = """
sys.modules["gpupool_host"] = type(sys)("gpupool_host")
sys.modules["gpupool_host"].__path__ = []
class Bundle:
    def find_spec(self, name, *_):
        return type(sys.__spec__)(name, self) if name.startswith("gpupool_host.") else None
    def create_module(self, spec):
        return None
    def exec_module(self, loaded):
        exec(code_of(loaded.__name__.partition(".")[2]), vars(loaded))
sys.meta_path.insert(0, Bundle())
package = __import__("gpupool_host", fromlist=["dispatch", module])
gc.freeze()
gc.enable()
package.dispatch.answer(getattr(getattr(package, module), function), args, kwargs)
"""


def request_reader(python: str) -> list[str]:
    """The command that takes a request on stdin."""
    return [python, "-I", "-S", "-c", _READ_REQUEST]


def as_request(operation: Callable[..., object], args: object, kwargs: object) -> bytes:
    """What `request_reader` takes on stdin."""
    module = _module_of(operation)
    with _PACKING:  # Or every thread of a status would pack its own copy before the first is cached.
        packed = _packed(module)
    return json.dumps([_UNPACK + _RUN, packed, module, operation.__name__, args, kwargs]).encode()


def as_program(operation: Callable[..., object]) -> str:
    """A Python file that calls the function with the words of its command line."""
    module = _module_of(operation)
    request = f"{_sources(module)!r}, {module!r}, {operation.__name__!r}, sys.argv[1:], {{}}"
    return f"import gc, sys\ngpupool = {request}{_READ_PLAIN}{_RUN}"


def _module_of(operation: Callable[..., object]) -> str:
    return operation.__module__.rpartition(".")[2]


@cache
def _packed(module: str) -> dict[str, object]:
    loaders = (SourceFileLoader(name, str(_FOLDER / f"{name}.py")) for name in _needed(module, late_too=False))
    compiled = {loader.name: loader.get_code(loader.name) for loader in loaders}
    return {
        "sources": _pack(json.dumps(_sources(module)).encode()),
        "bytecode": {_KIND: _pack(marshal.dumps(compiled))},
    }


def _pack(content: bytes) -> str:
    return b64encode(zlib.compress(content, 5)).decode()


def _sources(module: str) -> dict[str, str]:
    return {name: _source(name) for name in _needed(module, late_too=True)}


def _needed(module: str, late_too: bool) -> list[str]:
    """The module, `dispatch` and the siblings that they import. A late import is one inside a function."""
    found: list[str] = []
    waiting = ["dispatch", module]
    while waiting:
        if (name := waiting.pop().split()[0]) not in found:
            found.append(name)
            for indent, sibling, names in _SIBLING_IMPORT.findall(_source(name)):
                if late_too or not indent:
                    waiting += [sibling] if sibling else names.split(",")
    return found


@cache
def _source(name: str) -> str:
    return (_FOLDER / f"{name}.py").read_text(encoding="utf-8")
