"""The main job from Python: checks the request, runs the experiment playbook and reads the result."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput, PoolError
from ansible_collections.gpupool.core.plugins.plugin_utils.backups.destinations import backups_folder
from ansible_collections.gpupool.core.plugins.plugin_utils.claims.holding import release
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import EnvironmentRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.request import read_request
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Claim, Server, new_id
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.follow import OnLog, confirm_launch, watch
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import (
    RunResult,
    find_run,
    get_run,
    is_closed,
    open_run,
    result_of,
)
from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.source import source_files

from .playbook import Event, Secret, run_playbook

_LOG_DRAIN_SECONDS = 600


class Interrupted(PoolError):
    """A signal ended the playbook; the message says what became of the run."""

    exit_code = 130
    kind = "interrupted"


class Observer:
    """Takes the playbook's events. It keeps what a dry run foresees, and passes the job's log to `on_log`."""

    def __init__(self, context: Context, on_log: OnLog | None) -> None:
        self._context = context
        self._on_log = on_log
        self._stop = threading.Event()
        self._follower: threading.Thread | None = None
        self._opened: dict[str, Any] = {}
        self.plan: dict[str, Any] = {"dry_run": True}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()

    def __call__(self, event: Event) -> None:
        data = event.get("event_data", {})
        action = data.get("task_action", "")
        # ansible-runner leaves out a result that is very large.
        if event["event"] == "runner_on_ok" and action.startswith("gpupool.core.") and (result := data.get("res")):
            self.after(action.removeprefix("gpupool.core."), result)

    def after(self, module: str, result: dict[str, Any]) -> None:
        if module == "run":
            self._opened = result
        elif module == "claim" and "gpu_indexes" in result:
            self.plan |= {key: result[key] for key in ("server", "gpus")}
        elif module == "workspace":
            self.plan |= {"workspace": result["path"], "synced": result["synced"]}
        elif module == "python_env":
            self.plan |= {key: result[key] for key in ("missing", "installed", "versions")}
        elif module == "job" and self._follower:
            # The job has ended; the rest of its log belongs before the next step.
            self._follower.join(_LOG_DRAIN_SECONDS)
        elif module == "job" and self._on_log and not self._context.dry_run:
            self._follower = threading.Thread(target=self._follow, args=[result["id"]], daemon=True)
            self._follower.start()

    def foreseen(self) -> RunResult:
        """The run that a dry run would have started."""
        gap = self.plan.get("installed") or self.plan.get("missing", [])
        return RunResult.model_validate({"warnings": [], **self._opened, **self.plan, "installed": gap})

    def _follow(self, run_id: str) -> None:
        with suppress(PoolError):  # The playbook reports it.
            watch(self._context, get_run(self._context, run_id), self._on_log, self._stop.is_set)


def run_experiment(context: Context, settings: dict[str, Any], on_event: Callable[[Event], None]) -> RunResult | None:
    """`settings` are the role's variables without their prefix. None after a dry run of a new request."""
    if not (
        settings.get("request_id") or settings.get("resume_from") or (settings.get("name") and settings["command"])
    ):
        raise BadInput("a run needs --name and a command: gpupool run --name NAME -- python train.py")
    known = find_run(context, settings["request_id"]) if settings.get("request_id") else None
    request_id = settings.get("request_id") or new_id("run")
    if known and is_closed(context, known):
        return result_of(context, open_run(context, request_id, settings.get("name"), settings["command"])[0])
    if settings.get("server"):  # The inventory knows no ids.
        settings = settings | {"server": context.server(settings["server"]).name}
    if not (known and known.launched):
        _check_before_claiming(context, settings)
    variables = {f"experiment_{key}": value for key, value in {**settings, "request_id": request_id}.items()}
    if settings.get("packages"):  # A requirement's URL may hold a login.
        variables["experiment_packages"] = list(map(Secret, settings["packages"]))
    try:
        # The caller follows the log itself, byte for byte.
        run_playbook(context, "experiment", variables | {"experiment_follow": False}, on_event)
    except KeyboardInterrupt:
        raise Interrupted(_wind_down(context, request_id)) from None
    except PoolError as error:
        run = find_run(context, request_id)
        if run and run.has_ended and not is_closed(context, run):
            raise PoolError(
                f"{error}\nThe job {run.state}, but its output is not saved. Collect it with: "
                f"gpupool backup create --run {run.id}"
            ) from error
        # The playbook also fails when all went well except the job.
        if not (run and run.has_ended and run.agent == context.agent):
            raise
    run = find_run(context, request_id)
    return result_of(context, run) if run and run.launched else None


def _wind_down(context: Context, request_id: str) -> str:
    run = find_run(context, request_id)
    with suppress(PoolError):  # The lease then lapses by itself.
        if run and not (run := confirm_launch(context, run)).launched:
            for claim in context.state().all(Claim, run_id=run.id, agent=context.agent):
                release(context, claim.id)
            run = find_run(context, request_id)
    if run and run.launched:
        return f"Interrupted; the job is not stopped. Pick it up with: gpupool run --request-id {run.id}"
    return "Interrupted before the job was started."


def _check_before_claiming(context: Context, settings: dict[str, Any]) -> None:
    servers = [context.server(settings["server"])] if settings.get("server") else context.state().all(Server)
    context.memory.require_current()
    if not servers:
        raise BadInput(f"the memory at {context.memory.location} has no servers; add one with: gpupool server add")
    if not any(map(context.find_login, servers)):
        context.login(servers[0])
    backups_folder(settings.get("backup_dest"))
    if settings.get("src"):
        source_files(settings["src"], settings.get("exclude", ()))
    wanted = {key: settings.get(key, []) for key in ("packages", "requirements", "extras", "conda_packages")}
    read_request(EnvironmentRequest(**wanted, name=settings.get("environment"), source_root=settings.get("src")))
