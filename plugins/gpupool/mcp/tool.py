"""What a tool is: a function of a `Context` and typed arguments that returns a typed reply."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model, model_validator
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.names import did_you_mean
from gpupool import BadInput

from .remedies import for_an_agent
from .replies import Reply, Work

F = TypeVar("F", bound=Callable[..., Reply])

# Below the minute after which clients commonly give up on a call.
_USUAL_WAIT_SECONDS = 30
_MOST_FAULTS_NAMED = 5

Agent = Annotated[str, Field(description="Your name: the same in every call")]
Apply = Annotated[bool, Field(description="True carries it out; false only returns the plan")]
Wait = Annotated[float, Field(ge=0, le=50, description="How long to wait for the end before returning an id to poll")]

TOOLS: dict[str, Tool] = {}


class Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, given: Any) -> Any:
        """Models write null or "" for what they mean to leave out, and a blank `expires` would end a countdown."""
        if not isinstance(given, Mapping):
            return given
        required = {name for name, field in cls.model_fields.items() if field.is_required()}
        return {key: value for key, value in given.items() if value is not None and (value != "" or key in required)}


class _Untitled(GenerateJsonSchema):
    """Titles only repeat the names, and every session pays for each word of the schemas."""

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


class _Input(_Untitled):
    """An optional argument is just one that is not required."""

    def nullable_schema(self, schema: Any) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        generated = super().default_schema(schema)
        return {key: value for key, value in generated.items() if key != "default" or value not in (None, [])}


@dataclass(frozen=True)
class Tool:
    function: Callable[..., Reply]
    read_only: bool = False
    destructive: bool = False
    idempotent: bool = True
    # It runs in a process of its own, as an operation.
    is_long: bool = False
    # The default of `apply`, where it takes that argument. Without `apply`, its context is a dry run.
    applies: bool | None = None
    # Whether `agent` must be given.
    needs_agent: bool = False
    # What the operation's process goes on with, once the result is out.
    afterwards: Callable[[Context], None] | None = None

    @property
    def name(self) -> str:
        return self.function.__name__

    @property
    def description(self) -> str:
        return " ".join(str(self.function.__doc__).split())

    def input_schema(self) -> dict[str, Any]:
        return self._arguments.model_json_schema(schema_generator=_Input)

    def output_schema(self) -> dict[str, Any]:
        result = get_type_hints(self.function)["return"]
        reply: type[BaseModel] = Work[result] if self.is_long else result  # type: ignore[valid-type]
        return reply.model_json_schema(schema_generator=_Untitled)

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Every argument, with its default where it was not given. A refusal quotes no value: it may be a secret."""
        try:
            return dict(self._arguments.model_validate(arguments))
        except ValidationError as error:
            faults = [self._fault(each["loc"], each["type"], each["msg"]) for each in error.errors()]
            known = self._arguments.model_fields.keys()
            offer = [f"it takes {', '.join(known)}"] if arguments.keys() - known else []
            raise BadInput(f"{self.name}: {'; '.join(faults[:_MOST_FAULTS_NAMED] + offer)}") from None

    def call(self, context: Context, checked: Mapping[str, Any]) -> Reply:
        reply = self.function(context, **{name: checked[name] for name in self._own_fields})
        reply.warnings = list(map(for_an_agent, dict.fromkeys([*reply.warnings, *context.memory.warnings])))
        return reply

    def _fault(self, place: tuple[int | str, ...], kind: str, message: str) -> str:
        name, known = ".".join(map(str, place))[:80], self._arguments.model_fields
        if kind != "extra_forbidden" or len(place) > 1:
            return f"{name}: {message}"
        return f"there is no argument {name!r}{did_you_mean(name, known)}"

    @cached_property
    def _own_fields(self) -> dict[str, Any]:
        _, *parameters = inspect.signature(self.function, eval_str=True).parameters.values()
        return {
            each.name: (each.annotation, ... if each.default is each.empty else each.default) for each in parameters
        }

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields = dict(self._own_fields)
        fields["agent"] = (Agent, ...) if self.needs_agent else (Agent | None, None)
        if self.applies is not None:
            fields["apply"] = Apply, self.applies
        if self.is_long:
            fields["wait_seconds"] = Wait, _USUAL_WAIT_SECONDS
        return create_model(self.name, __base__=Arguments, **fields)


def tool(**traits: Any) -> Callable[[F], F]:
    """The function's name and docstring are the tool's. `traits` are the other fields of `Tool`."""

    def register(function: F) -> F:
        TOOLS[function.__name__] = Tool(function, **traits)
        return function

    return register
