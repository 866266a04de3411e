"""Settings that shorten the process of a command. A program that uses `Pool` keeps its own."""

from __future__ import annotations

import atexit
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import ModuleType

# Loading makes many objects and no garbage; at Python's 700, a tenth of a short command goes to looking for it.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
# Releases whose private plugin loader has been read. With another, a command takes about 10 ms longer.
_CHECKED_PYDANTIC = ("2.14.",)


@contextmanager
def tuned_process() -> Iterator[None]:
    """Around all that a process does, up to its `sys.exit`."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    exits: list[SystemExit] = []
    atexit.register(_skip_teardown, exits)  # Being the first, it runs after threads have ended and other handlers run.
    try:
        yield
    except SystemExit as stop:
        exits.append(stop)
        raise


def build_models_on_first_use() -> None:
    """A command uses few of the models that it imports. It must come before they are imported."""
    from pydantic import VERSION, BaseModel

    if VERSION.startswith(_CHECKED_PYDANTIC):
        _leave_out_pydantic_plugins()
    BaseModel.model_config["defer_build"] = True


def _skip_teardown(exits: list[SystemExit]) -> None:
    """Taking every module and class apart is a twentieth of a short command. Output that fails is left to Python."""
    if exits and isinstance(code := exits[0].code, int):
        with suppress(OSError, ValueError):
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(code)


def _leave_out_pydantic_plugins() -> None:
    """To find them pydantic reads the metadata of every installed package, and gpupool uses none.

    PYDANTIC_DISABLE_PLUGINS would save half as much, and a local server's jobs would inherit it.
    """
    loader = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple
    sys.modules.setdefault(loader.__name__, loader)
