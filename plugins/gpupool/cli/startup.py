"""Settings that shorten the process of a command. A program that uses `Pool` keeps its own."""

from __future__ import annotations

import atexit
import gc
import sys
from types import ModuleType

# Loading makes many objects and no garbage; at Python's 700, a tenth of a short command goes to looking for it.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def tune_process() -> None:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)  # Otherwise Python takes every class apart before it ends.
    _leave_out_pydantic_plugins()


def build_models_on_first_use() -> None:
    """A command uses few of the models that it imports. It must come before they are imported."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True


def _leave_out_pydantic_plugins() -> None:
    """To find them pydantic reads the metadata of every installed package, and gpupool uses none.

    PYDANTIC_DISABLE_PLUGINS would save half as much, and a local server's jobs would inherit it.
    """
    loader = ModuleType("pydantic.plugin._loader")
    vars(loader)["get_plugins"] = tuple
    sys.modules.setdefault(loader.__name__, loader)
