"""Running one of the collection's playbooks on the pool, through ansible-runner."""

from __future__ import annotations

import json
import locale
import os
import signal
import sysconfig
import tempfile
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible_collections.gpupool.core.plugins.module_utils import errors
from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context

Event = dict[str, Any]

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@dataclass(frozen=True)
class Secret:
    """A value that reaches the playbook through its environment, and not through a file."""

    value: str


def collections_root() -> Path:
    return Path(errors.__file__).parents[5]


def ansible_path() -> str:
    """pipx and uv put only the gpupool command on the PATH; Ansible's are installed beside it."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])


def run_playbook(context: Context, name: str, variables: Mapping[str, Any], on_event: Callable[[Event], None]) -> None:
    """Raises the first failed task's error, or KeyboardInterrupt after a signal."""
    import ansible_runner

    environment = {
        "PATH": ansible_path(),
        # Ahead of a Galaxy copy, which may be another version.
        "ANSIBLE_COLLECTIONS_PATH": str(collections_root()),
        "ANSIBLE_INVENTORY_ENABLED": "auto",
        "ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "true",
        "ANSIBLE_NOCOLOR": "true",
        "GPUPOOL_TIMEOUT": f"{context.timeout:f}",
    }
    if locale.getencoding().upper() != "UTF-8":  # Ansible refuses to start in any other.
        environment["LC_ALL"] = "C.UTF-8"
    extra_variables = _as_text(dict(variables), environment)
    failures: list[errors.PoolError] = []
    other_output: list[str] = []
    stopped = threading.Event()

    def handle(event: Event) -> bool:
        if event["event"] in ("runner_on_failed", "runner_on_unreachable"):
            result = event["event_data"]["res"]
            failures.append(errors.BY_KIND[result.get("error_kind", "failed")](result.get("msg", event["stdout"])))
        elif event["event"] in ("verbose", "error"):
            other_output.append(event["stdout"])
        on_event(event)
        return False

    def drop_environment_record(status: dict[str, Any], runner_config: Any) -> None:
        # ansible-runner has just written the whole environment, tokens included, to this file.
        if status["status"] == "running":
            Path(runner_config.artifact_dir, "command").unlink(missing_ok=True)

    # Only the main thread hears signals, or may set their handlers.
    is_main = threading.current_thread() is threading.main_thread()
    previous = {
        number: signal.signal(number, lambda *_: stopped.set())
        for number in _STOP_SIGNALS
        if is_main and signal.getsignal(number) != signal.SIG_IGN
    }
    try:
        with tempfile.TemporaryDirectory(prefix="gpupool-") as folder:
            source = {
                "memory": context.memory.location,
                "agent": context.agent,
                "probe": False,
                "include_disabled": True,
            }
            Path(folder, "pool.gpupool.yml").write_text(json.dumps({"plugin": "gpupool.core.pool", **source}))
            Path(folder, "variables.json").write_text(json.dumps(extra_variables))
            # As a file: with suppress_env_files, settings passed as an argument are dropped.
            Path(folder, "env").mkdir()
            Path(folder, "env", "settings").write_text(
                json.dumps({"suppress_output_file": True, "pexpect_timeout": 0.1})
            )
            runner = ansible_runner.run(
                private_data_dir=folder,
                playbook=f"gpupool.core.{name}",
                cmdline="-i pool.gpupool.yml -e @variables.json" + (" --check" if context.dry_run else ""),
                envvars=environment,
                suppress_env_files=True,
                quiet=True,
                event_handler=handle,
                status_handler=drop_environment_record,
                cancel_callback=stopped.is_set,
            )
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if stopped.is_set():
        raise KeyboardInterrupt
    if failures:
        raise failures[0]
    if runner.rc:
        raise errors.PoolError("Ansible could not run the playbook:\n" + "\n".join(other_output[-20:]).strip())


def _as_text(value: Any, environment: dict[str, str]) -> Any:
    """Ansible templates extra variables unless they are marked as text."""
    if isinstance(value, Secret):
        carrier = f"GPUPOOL_SECRET_{len(environment)}"
        environment[carrier] = value.value
        return f"{{{{ lookup('ansible.builtin.env', '{carrier}') }}}}"
    if isinstance(value, dict):
        return {key: _as_text(item, environment) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_text(item, environment) for item in value]
    return {"__ansible_unsafe": str(value)} if isinstance(value, str | Path) else value
