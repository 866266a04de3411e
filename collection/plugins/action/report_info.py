"""The action behind gpupool.core.report_info."""

from __future__ import annotations

from typing import Any, ClassVar, get_args

from ..plugin_utils.ansible_face.action import TEXT, TEXTS, Arguments, PoolAction, Result, choice, fields_of
from ..plugin_utils.context import Context
from ..plugin_utils.history.export import render
from ..plugin_utils.history.period import DEFAULT_SINCE
from ..plugin_utils.history.report import usage_report
from ..plugin_utils.history.views import Grouping


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "since": {**TEXT, "default": DEFAULT_SINCE},
        "until": TEXT,
        "servers": TEXTS,
        "holders": TEXTS,
        "format": choice("txt", "csv", "html", "svg"),
        "by": {**TEXTS, "choices": list(get_args(Grouping))},
    }
    uses_own_server = False

    def perform(self, context: Context, args: Arguments) -> Result:
        report = usage_report(context, args["since"], args["until"], args["servers"], args["holders"])
        return {**fields_of(report), "content": render(report, args["format"], args["by"])}
