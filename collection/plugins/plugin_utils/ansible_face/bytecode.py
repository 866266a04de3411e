"""Has Python's own loader import the core. Ansible's keeps no bytecode, and would compile it all for every playbook."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location

from ansible.utils.collection_loader import AnsibleCollectionConfig

_PLUGINS = __name__.partition(".plugin_utils.")[0]
_CORE = (f"{_PLUGINS}.plugin_utils.", f"{_PLUGINS}.module_utils.")


class _CoreFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        """Packages are left to the next finder."""
        if not (path and name.startswith(_CORE)):
            return None
        source = os.path.join(next(iter(path)), name.rpartition(".")[2] + ".py")
        return spec_from_file_location(name, source) if os.path.isfile(source) else None


def keep_bytecode() -> None:
    if (ansibles := AnsibleCollectionConfig.collection_finder) in sys.meta_path:
        sys.meta_path.insert(sys.meta_path.index(ansibles), _CoreFinder)
