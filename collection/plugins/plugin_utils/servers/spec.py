"""What a user may say about a server, whether by flag, module option or declaration."""

from __future__ import annotations

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, ValidationError

from ...module_utils.errors import BadInput
from ...module_utils.gpu_variables import AMD, APPLE, CARD, SLICE
from ..hosts.connect_string import parse_connect_string
from ..names import STANDING_GROUPS, check_name, check_variable, did_you_mean
from ..quantities import parse_expiry


def _as_list(value: Any) -> Any:
    items = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(item, str | int | float) and not isinstance(item, bool) for item in items):
        return items
    return list(dict.fromkeys(word.strip() for item in items for word in str(item).split(",") if word.strip()))


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Text = Annotated[str, Field(max_length=1024, pattern=r"^[^\x00-\x1f]*$")]
BackupChoice = Literal["purge", "keep"]
Words = Annotated[list[Text], BeforeValidator(_as_list), Field(max_length=256)]


class ServerSpec(BaseModel):
    """A field left at None keeps the value that the server has."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    name: str
    state: Annotated[Literal["present", "absent"], BeforeValidator(_lowered)] = "present"
    ssh: str | None = None
    local: bool | None = None
    password: SecretStr | None = None
    password_env: str | None = None
    install_key: bool = True
    repin: bool = False
    python: Text | None = None
    data_root: Text | None = None
    lease_dir: Text | None = None
    profile: Annotated[Literal["shared", "rented"] | None, BeforeValidator(_lowered)] = None
    engine: Annotated[Literal["plain", "slurm"] | None, BeforeValidator(_lowered)] = None
    enabled: bool | None = None
    draining: bool | None = None
    one_job_at_a_time: bool | None = None
    shutdown_after_evacuation: bool | None = None
    expires: str | None = None
    tags: Words | None = None
    provider: Text | None = None
    hourly_price: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    exclude_gpus: Words | None = None
    # What its removal does with the index of copies that survive it.
    backups: Annotated[BackupChoice | None, BeforeValidator(_lowered)] = None

    @classmethod
    def of(cls, **fields: Any) -> Self:
        """Validated in full, so that a bad value is refused before any host is contacted."""
        if isinstance(fields.get("expires"), date):
            fields["expires"] = fields["expires"].isoformat()
        try:
            spec = cls(**{name: value for name, value in fields.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0])
            if first["type"] == "extra_forbidden":
                raise BadInput(f"{field!r} is not a server setting{did_you_mean(field, cls.model_fields)}") from None
            raise BadInput(f"{field}: {first['msg']}") from None
        spec._check()
        return spec

    def _check(self) -> None:
        check_name("server name", self.name)
        if self.name in ("all", "ungrouped", *STANDING_GROUPS):
            raise BadInput(f"{self.name!r} is the name of an inventory group; choose another")
        if self.name == "localhost" and self.ssh:
            raise BadInput("playbooks would take a server named localhost for the controller; choose another name")
        if self.ssh is not None and self.local:
            raise BadInput("give a connect string or local, not both")
        if self.ssh is not None and self.state == "present":
            parse_connect_string(self.ssh)
        if self.password_env:
            check_variable(self.password_env)
        if self.lease_dir and not self.lease_dir.startswith("/"):
            raise BadInput("the lease folder is shared by every account, so give its absolute path")
        for gpu in self.exclude_gpus or []:
            if not (gpu.replace(".", "", 1).isdecimal() or gpu.startswith((CARD, SLICE, AMD, APPLE))):
                raise BadInput(f"{gpu!r} is neither a GPU's index nor its UUID")
        parse_expiry(self.expires)
