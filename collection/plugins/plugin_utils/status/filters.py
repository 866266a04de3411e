"""Choosing servers by what they have."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from ...module_utils.errors import BadInput
from ..memory.records import Server
from ..names import did_you_mean
from ..probe.models import model_matches
from ..probe.observation import Gpu
from ..quantities import parse_mib
from .views import ServerStatus

_LONGEST_WORD = 1024
_LONGEST_EXPRESSION = 4096
_MAKERS = ("nvidia", "amd", "apple")


@dataclass(frozen=True)
class Filter:
    gpu_model: str | None = None
    min_gpu_memory_mib: float | None = None
    min_ram_mib: float | None = None
    min_cores: float | None = None
    tags: tuple[str, ...] = ()
    where: str | None = None
    min_disk_mib: float | None = None
    # Set by `with_one_maker`, for the planner.
    maker: str | None = None

    @classmethod
    def of(
        cls,
        gpu_model: str | None = None,
        min_gpu_memory: str | float | None = None,
        min_ram: str | float | None = None,
        min_cores: float | None = None,
        tags: Sequence[str] | None = None,
        where: str | None = None,
        min_disk: str | float | None = None,
    ) -> Self:
        """From values as users type them."""
        if where:
            evaluate(f"[?{where}]", [], where)
            _check_fields(where)
        if min_cores is not None and not 0 <= min_cores < math.inf:
            raise BadInput("the least number of cores is a number, 0 or more")
        for word in filter(None, (gpu_model, *(tags or ()))):
            if len(word) > _LONGEST_WORD:
                raise BadInput(f"a tag or the name of a GPU model has up to {_LONGEST_WORD:,} characters")
        memory, ram, disk = map(parse_mib, (min_gpu_memory, min_ram, min_disk))
        return cls(gpu_model, memory, ram, min_cores, tuple(tags or ()), where, disk)

    def with_one_maker(self, makers: Iterable[str | None]) -> Self:
        """A program is built for one maker's GPUs, so among several a request that names no model means the usual."""
        present = sorted(set(makers).intersection(_MAKERS), key=_MAKERS.index)
        return replace(self, maker=present[0]) if len(present) > 1 and not self.gpu_model else self

    def among(self, servers: Iterable[ServerStatus]) -> Self:
        """`with_one_maker`, for those of the servers that could be chosen."""
        usable = (each for each in servers if each.enabled and each.engine == "plain")
        return self.with_one_maker(each.gpu_maker for each in usable if not self.tags or self.admits_record(each))

    def admits_record(self, server: Server | ServerStatus) -> bool:
        """The part that needs no probe."""
        return {tag.casefold() for tag in self.tags} <= {tag.casefold() for tag in server.tags}

    def admits_gpu(self, gpu: Gpu) -> bool:
        name = gpu.name or (gpu.uuid and gpu.maker)  # rocm-smi leaves some cards unnamed.
        model_fits = not self.gpu_model or model_matches(self.gpu_model, name, gpu.maker)
        return model_fits and _at_least(gpu.memory_total_mib, self.min_gpu_memory_mib)

    def admits(self, server: ServerStatus) -> bool:
        wants_gpu = self.gpu_model or self.min_gpu_memory_mib
        return (
            (not wants_gpu or any(self.admits_gpu(gpu) for gpu in server.gpus if not gpu.excluded))
            and _at_least((server.disk_free_gib or 0) * 1024, self.min_disk_mib)
            and self.admits_machine(server)
        )

    def admits_machine(self, server: ServerStatus) -> bool:
        """The part that no claim uses up."""
        return (
            _at_least(server.ram_total_mib, self.min_ram_mib)
            and _at_least(server.cpu_cores, self.min_cores)
            and (not self.where or bool(evaluate(f"[@] | [?{self.where}]", server.model_dump(mode="json"), self.where)))
        )


def evaluate(expression: str, document: Any, as_typed: str | None = None) -> Any:
    import jmespath

    if len(expression) > _LONGEST_EXPRESSION:
        raise BadInput(f"a JMESPath expression may have up to {_LONGEST_EXPRESSION} characters")
    try:
        jmespath.compile(as_typed or expression)
        return jmespath.search(expression, document)
    except (jmespath.exceptions.JMESPathError, RecursionError, TypeError, ValueError, ArithmeticError) as error:
        raise BadInput(f"bad JMESPath expression (write numbers as `1` and text as 'a'): {error}") from error


def _check_fields(expression: str) -> None:
    """JMESPath reads a mistyped field as null, which would look like a pool where nothing fits."""
    import jmespath

    schema = ServerStatus.model_json_schema()
    known = {field for model in [schema, *schema["$defs"].values()] for field in model["properties"]}
    nodes: list[Any] = [jmespath.compile(expression).parsed]
    while nodes:
        node = nodes.pop()
        if node["type"] == "field" and node["value"] not in known:
            raise BadInput(f"a server's status has no field {node['value']!r}{did_you_mean(node['value'], known)}")
        nodes += [child for child in node["children"] if isinstance(child, dict)]


def _at_least(value: float | None, minimum: float | None) -> bool:
    return not minimum or (value is not None and value >= minimum)
