"""The action behind gpupool.core.search_info."""

from __future__ import annotations

from typing import Any, ClassVar

from ..module_utils.errors import BadInput
from ..plugin_utils.ansible_face.action import TEXT, Arguments, PoolAction, Result, fields_of
from ..plugin_utils.ansible_face.asking import SEARCH_OPTIONS, ask
from ..plugin_utils.context import Context
from ..plugin_utils.search.ask import read_query


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {"query": TEXT, "path": TEXT, **SEARCH_OPTIONS}

    def perform(self, context: Context, args: Arguments) -> Result:
        if bool(args["query"]) == bool(args["path"]):
            raise BadInput("give either `query` or `path`; an empty one counts as not given")
        text = args["query"] or self._read(args["path"])
        return fields_of(ask(context, text, args, self.own_server))

    def _read(self, name: str) -> str:
        path = self.controller_path(name)
        try:
            return read_query(path)
        except BadInput as error:
            raise BadInput(str(error).replace(str(path), f"{path} on the controller", 1)) from error
