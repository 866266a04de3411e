"""What the memory stores. A change to these shapes is a change of the stored format."""

from __future__ import annotations

import os
import posixpath
import secrets
from datetime import datetime
from typing import Any, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, SerializationInfo, SerializerFunctionWrapHandler, model_serializer

from ..names import provider_key

Profile = Literal["shared", "rented"]
Severity = Literal["critical", "warning", "info"]
DatasetKind = Literal["dataset", "model"]
Storage = Literal["rclone", "mount", "peer", "controller"]
HitKind = Literal["pitfall", "note", "dataset", "backup"]
JobState = Literal["pending", "running", "succeeded", "failed", "cancelled", "lost", "unknown"]
Engine = Literal["plain", "ray", "slurm"]
# Why a job failed, where that is not its own doing.
Cause = Literal["out_of_memory", "time_limit", "set_up", "dependency"]

DEFAULT_QUEUE = "default"
DEFAULT_LEASE_DIR = "/var/tmp/gpupool-leases"


def new_id(prefix: str) -> str:
    return f"{prefix}-{secrets.token_hex(5)}"


class Stored(BaseModel):
    # Fields that a later release adds survive a rewrite by this one.
    model_config = ConfigDict(extra="allow", defer_build=True)


class Record(Stored):
    document: ClassVar[str]
    table: ClassVar[str]

    id: str


class Route(Stored):
    """How ssh gets there; `host` is None for the controller's own machine."""

    host: str | None = None
    port: int | None = None
    user: str | None = None
    key: str | None = None
    jump: str | None = None
    config_file: str | None = None
    options: dict[str, str] = Field(default_factory=dict)


class Login(Stored):
    agent: str
    controller: str
    route: Route
    account: str = ""
    home: str = ""
    python: str = ""
    data_root: str = ""
    password_env: str | None = None
    jump_host_keys: list[str] = Field(default_factory=list)

    @property
    def lacks_password(self) -> bool:
        """It needs one, and this process has none in its variable."""
        return bool(self.password_env and not os.environ.get(self.password_env))

    @property
    def projects_folder(self) -> str:
        return posixpath.join(self.data_root, "projects")

    def resolve(self, path: str) -> str:
        """A path on the host, where `~` and relative paths start at the account's home."""
        return posixpath.normpath(posixpath.join(self.home, "" if path == "~" else path.removeprefix("~/")))


class Server(Record):
    document = "state"
    table = "servers"

    name: str
    created_at: datetime
    enabled: bool = True
    profile: Profile = "shared"
    expires_at: datetime | None = None
    # Kept so that declaring the same duration again does not restart the countdown.
    expires_after_seconds: float | None = None
    tags: list[str] = Field(default_factory=list)
    provider: str | None = None
    hourly_price: float | None = None
    excluded_gpus: list[str] = Field(default_factory=list)
    lease_dir: str = DEFAULT_LEASE_DIR
    host_keys: list[str] = Field(default_factory=list)
    logins: list[Login] = Field(default_factory=list)
    # Set when it was disabled for having expired.
    retired_at: datetime | None = None
    # A Slurm login node takes jobs and no claims.
    engine: Literal["plain", "slurm"] = "plain"
    draining: bool = False
    one_job_at_a_time: bool = False
    shutdown_after_evacuation: bool = False
    # Set when it was disabled for having been shut down.
    shut_down_at: datetime | None = None


class Claim(Record):
    document = "state"
    table = "claims"

    server_id: str
    server: str
    agent: str
    task: str
    state: Literal["pending", "active", "ended"] = "pending"
    gpus: list[str] = Field(default_factory=list)
    whole: bool = False
    run_id: str | None = None
    created_at: datetime
    updated_at: datetime
    expires_at: datetime | None = None
    stop_when_overdue: bool = False
    # Set where it holds this much of one GPU's memory, and others may hold the rest.
    share_mib: int | None = None
    # How many GPUs a pending claim is about to get.
    wanted_gpus: int = 0
    workspace: str | None = None
    ended_at: datetime | None = None
    end_reason: str | None = None
    # What its holder said on releasing it.
    task_done: bool | None = None


class Dataset(Record):
    document = "state"
    table = "datasets"

    server_id: str
    server: str
    name: str
    kind: DatasetKind = "dataset"
    path: str
    size_bytes: int
    files: int | None = None
    # Where it can be downloaded again, without credentials in the text.
    source: str | None = None
    # Of its one file.
    sha256: str | None = None
    # Of every file's name and content, once they have been hashed.
    content_sha256: str | None = None
    verified_at: datetime | None = None


class Mirror(Record):
    """Another address for what is under `origin`, or another package index."""

    document = "state"
    table = "mirrors"

    name: str
    kind: Literal["download", "pypi", "conda"] = "download"
    origin: str | None = None
    url: str
    # Only servers with this tag use it.
    tag: str | None = None


class Hit(Stored):
    kind: HitKind
    key: str
    title: str
    # For a note its text, and for a dataset or backup where it is.
    workaround: str
    server: str | None
    score: float
    line: str | None = None
    provider: str | None = None
    severity: Severity | None = None
    verified: bool = True
    worked: int = 0
    did_not_work: int = 0

    def advice(self) -> str:
        doubt = "" if self.verified else " (not verified on this pool)"
        return f"Possibly this known {self.kind}{doubt}: {self.title}\n  {self.workaround}"


class Amounts(Stored):
    """The most that a user or a job may have. None is no limit."""

    ram_mib: int | None = None
    cores: float | None = None
    gpus: int | None = None
    # The UUIDs of the only GPUs that may be opened.
    cards: list[str] | None = None


class Enforcement(Stored):
    """What a host found of one resource's limit."""

    # What enforces it. Set only where the kernel showed the limit, and the processes were under it.
    by: str | None = None
    why: str = ""
    # It is set up, and there was no process to check it on.
    standby: bool = False


class JobSpec(Stored):
    """What a submitted job asks for. Of its variables it has only the names."""

    # A server's name, or a Ray cluster's.
    server: str | None = None
    cluster: str | None = None
    claim: str | None = None
    # None is one GPU on a plain server that has any, and otherwise none.
    gpus: int | None = None
    whole: bool = False
    share_mib: int | None = None
    duration_seconds: float | None = None
    time_limit_seconds: float | None = None
    gpu_model: str | None = None
    min_gpu_memory_mib: float | None = None
    min_ram_mib: float | None = None
    min_cores: float | None = None
    min_disk_mib: float | None = None
    max_ram_mib: int | None = None
    max_cores: float | None = None
    confine_gpus: bool | None = None
    tags: list[str] = Field(default_factory=list)
    datasets: list[str] = Field(default_factory=list)
    models: list[str] = Field(default_factory=list)
    # These three are paths on the controller that submitted it.
    src: str | None = None
    requirements: list[str] = Field(default_factory=list)
    submitted_from: str | None = None
    exclude: list[str] = Field(default_factory=list)
    cwd: str | None = None
    # Whether registered shared paths among its words are translated.
    translate: bool = True
    packages: list[str] = Field(default_factory=list)
    extras: list[str] = Field(default_factory=list)
    conda_packages: list[str] = Field(default_factory=list)
    # A named environment, or the folder of one that the user made.
    environment: str | None = None
    installer: Literal["auto", "pip", "uv"] = "auto"
    on_conflict: Literal["fail", "replace", "isolate"] = "fail"
    forwarded: list[str] = Field(default_factory=list)
    given: list[str] = Field(default_factory=list)
    record: bool = False
    interactive: bool = False
    partition: str | None = None
    sbatch_options: list[str] = Field(default_factory=list)
    # A job that is submitted again goes on in the workspace that was made under this name.
    workspace_owner: str | None = None

    @property
    def installs(self) -> bool:
        return bool(self.requirements or self.packages or self.extras or self.conda_packages)

    @model_serializer(mode="wrap")
    def _without_blanks(self, serialize: SerializerFunctionWrapHandler, info: SerializationInfo) -> dict[str, Any]:
        """Most fields are blank, and every commit rewrites every waiting job."""
        fields = serialize(self)
        return {name: value for name, value in fields.items() if value not in (None, []) or info.mode != "json"}


class Run(Record):
    """A job with what was set up for it. It stays in the live state until its output is saved."""

    document = "state"
    table = "runs"

    name: str
    agent: str
    command: list[str]
    created_at: datetime
    state: JobState = "pending"
    server_id: str | None = None
    server: str | None = None
    account: str | None = None
    claim_id: str | None = None
    gpus: list[str] = Field(default_factory=list)
    workspace: str | None = None
    installed: list[str] = Field(default_factory=list)
    versions: dict[str, str | None] = Field(default_factory=dict)
    warnings: list[str] = Field(default_factory=list)
    pid: int | None = None
    exit_code: int | None = None
    started_at: datetime | None = None
    ended_at: datetime | None = None
    backup_id: str | None = None
    backup_to: str | None = None
    backup_every_seconds: float | None = None
    backup_keep: int = 3
    backed_up_at: datetime | None = None
    # None until the log of a failed job has been searched.
    suggestions: list[Hit] | None = None
    # Set for a job that was submitted, and so goes through a queue.
    spec: JobSpec | None = None
    controller: str | None = None
    queue: str = DEFAULT_QUEUE
    priority: int = 0
    held: bool = False
    after: list[str] = Field(default_factory=list)
    # When someone last waited for it, and so would have started it.
    attended_at: datetime | None = None
    engine: Engine = "plain"
    # Ray or Slurm has it, and may keep it pending.
    handed_over: bool = False
    engine_id: str | None = None
    # Why it waits, or why it ended as it did.
    reason: str | None = None
    cause: Cause | None = None
    cwd: str | None = None
    # Its own limits and its server's, as they were when it started, and by resource what its host made of them.
    limits: Amounts | None = None
    enforcement: dict[str, Enforcement] | None = None

    @property
    def launched(self) -> bool:
        """The job may exist on its host: this is recorded before the host is asked to start it."""
        return self.state != "pending" or self.handed_over

    @property
    def is_queued(self) -> bool:
        return self.spec is not None and not self.launched

    @property
    def is_unconfirmed(self) -> bool:
        """Its host was asked to start it, and no answer is on record."""
        return self.state == "unknown" and self.started_at is None and self.engine_id is None

    @property
    def may_need_starting(self) -> bool:
        return self.is_queued or (self.spec is not None and self.is_unconfirmed)

    @property
    def follow_command(self) -> str:
        return f"gpupool job wait {self.id}" if self.spec else f"gpupool run --request-id {self.id}"

    @property
    def has_ended(self) -> bool:
        return self.state in ("succeeded", "failed", "cancelled", "lost")


class SeenOn(Stored):
    server: str | None = None
    driver: str | None = None
    cuda: str | None = None
    gpu: str | None = None


class Pitfall(Record):
    """Its scope is one server, one provider, or with neither the whole pool."""

    document = "knowledge"
    table = "pitfalls"

    title: str
    description: str
    workaround: str
    severity: Severity = "warning"
    server_id: str | None = None
    server: str | None = None
    provider: str | None = None
    tags: list[str] = Field(default_factory=list)
    seen_on: SeenOn | None = None
    source: str | None = None
    # False for one that came from elsewhere, until it has worked on this pool.
    verified: bool = True
    # Agent -> whether the workaround worked for them.
    votes: dict[str, bool] = Field(default_factory=dict)
    author: str
    created_at: datetime
    updated_at: datetime | None = None

    def concerns(self, server: Server | None) -> bool:
        """With no server, only those of the whole pool do."""
        server_id, provider = (server.id, server.provider) if server else (None, None)
        return self.server_id in (None, server_id) and provider_key(self.provider) in ("", provider_key(provider))


class Note(Record):
    document = "knowledge"
    table = "notes"

    server_id: str
    server: str
    topic: str
    text: str
    author: str
    updated_at: datetime


class SavedDataset(Stored):
    name: str
    kind: DatasetKind = "dataset"
    source: str | None = None
    sha256: str | None = None
    # The file's name, where the dataset is not a folder.
    single_file: str | None = None


class Backup(Record):
    """One verified copy of a workspace or of a dataset, whose path is in `workspace` either way."""

    document = "knowledge"
    table = "backups"

    server_id: str
    server: str
    workspace: str
    run_id: str | None = None
    agent: str
    scope: Literal["outputs", "evacuation"] = "outputs"
    controller: str
    location: str
    files: int
    size_bytes: int
    content_sha256: str
    created_at: datetime
    dataset: SavedDataset | None = None
    summary: str = ""
    purpose: str = ""
    # It is lost when the peer that stored it is gone.
    status: Literal["complete", "partial", "lost"] = "complete"
    # The first few files that were being written, and the first few of which it has nothing. The manifest has all.
    unfinished: list[str] = Field(default_factory=list)
    missing: list[str] = Field(default_factory=list)
    # The first few files outside output and logs that were too big to count as configuration.
    left_out: list[str] = Field(default_factory=list)
    storage: Storage = "controller"
    target: str = "controller"
    # The peer that stores it.
    holder_id: str | None = None
    connect: str = ""
    # Automatic copies belong to a series, of which only the newest are kept.
    series: str | None = None
    sent_bytes: int = 0
    seconds: float = 0

    @property
    def address(self) -> str:
        return f"{self.target}:{self.location}" if self.storage == "peer" else self.location
