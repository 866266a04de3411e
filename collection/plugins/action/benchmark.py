"""The action behind gpupool.core.benchmark."""

from __future__ import annotations

from typing import Any, ClassVar

from ..plugin_utils.ansible_face.action import FLAG, TEXT, Arguments, PoolAction, Result, diff, failed, fields_of, lines
from ..plugin_utils.benchmark.running import DEFAULT_SECONDS, BenchmarkRequest, benchmark
from ..plugin_utils.context import Context
from ..plugin_utils.quantities import parse_duration


class ActionModule(PoolAction):
    argument_spec: ClassVar[dict[str, Any]] = {
        "server": TEXT,
        "claim": TEXT,
        "gpus": {"type": "int"},
        "environment": TEXT,
        "seconds": {"type": "float", "default": DEFAULT_SECONDS},
        "max_age": {"type": "raw", "default": "1h"},
        "new_baseline": FLAG,
        "force": FLAG,
    }

    def perform(self, context: Context, args: Arguments) -> Result:
        server = args.pop("server") if args["claim"] else self.server_name(args)
        whole = not args["claim"] and args["gpus"] is None
        args |= {"server": server, "whole": whole, "max_age": parse_duration(args["max_age"])}
        result = benchmark(context, BenchmarkRequest(**args))
        measured = [f"{each.uuid}: {each.tflops:.1f} TFLOPS, {each.bandwidth_gbs:.0f} GB/s" for each in result.cards]
        failures = "; ".join(f"{uuid} was not measured: {why}" for uuid, why in result.failures.items())
        shown = fields_of(result) | diff("", lines(measured or [f"{each}: to measure" for each in result.gpus]))
        return shown | failed(failures) if failures else shown
