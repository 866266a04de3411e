"""A dashboard in the background on the controller: one for each memory and account."""

from __future__ import annotations

import hashlib
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import BaseModel, Field

from ...module_utils.errors import BadInput, Busy, PoolError
from ...module_utils.files import replace_file
from ...module_utils.locks import try_lock, unlock, wait_for_lock
from ...module_utils.timer_launcher import find_program
from ..context import Context
from ..memory.store import data_folder
from .polling import parse_interval
from .token import kept_token

DEFAULT_PORT = 8642
DEFAULT_EVERY = "10s"

_FORMAT = 1
_PATIENCE_SECONDS = 120


class Settings(BaseModel):
    port: int
    every_seconds: float
    token_file: str


class _Started(BaseModel):
    format: int = _FORMAT
    settings: Settings
    pid: int
    url: str | None = None
    token_digest: str | None = None


class Dashboard(BaseModel):
    changed: bool
    running: bool
    url: str | None = Field(default=None, description="Without the token, which goes after it as ?token=")
    token_file: str | None = None
    pid: int | None = None
    log: str
    before: Settings | None
    after: Settings | None


def start_dashboard(
    context: Context,
    port: int = DEFAULT_PORT,
    every: str | float = DEFAULT_EVERY,
    token_file: str | os.PathLike[str] | None = None,
    program: str | None = None,
) -> Dashboard:
    """One that runs with other settings or another token is started again. It does not outlast a reboot."""
    if not 0 <= port <= 65535:
        raise BadInput(f"a port is a number up to 65535, not {port}")
    folder, program = _folder(context), find_program(program)
    token_path = Path(token_file or folder / "token").expanduser().absolute()
    wanted = Settings(port=port, every_seconds=parse_interval(every), token_file=str(token_path))
    with _turn(context):
        before = _running(folder)
        # One without a URL was left by a start that was cut off.
        if before and before.url and (before.settings, before.token_digest) == (wanted, _digest(token_path)):
            return _described(folder, before, before)
        if context.dry_run:
            return _described(folder, before, None).model_copy(update={"changed": True, "after": wanted})
        kept_token(token_path)
        if before:
            _stop(folder, before)
        try:
            return _described(folder, before, _launch(context, program, wanted))
        except PoolError:
            if before:
                _launch(context, program, before.settings)
            raise


def stop_dashboard(context: Context) -> Dashboard:
    """Its token is kept."""
    folder = _folder(context)
    if not folder.exists():
        return _described(folder, None, None)
    with _turn(context):
        before = _running(folder)
        if before and not context.dry_run:
            _stop(folder, before)
        return _described(folder, before, None)


def _folder(context: Context) -> Path:
    return data_folder() / "dashboards" / context.memory.key


def _digest(token_file: Path) -> str | None:
    return hashlib.sha256(kept_token(token_file).encode()).hexdigest() if token_file.exists() else None


@contextmanager
def _turn(context: Context) -> Iterator[None]:
    if context.dry_run:
        yield
        return
    _folder(context).mkdir(mode=0o700, parents=True, exist_ok=True)
    with open(_folder(context) / "turn", "a") as turn:
        if not wait_for_lock(turn.fileno(), _PATIENCE_SECONDS):
            raise Busy("another command is starting or stopping this dashboard")
        yield


def _running(folder: Path) -> _Started | None:
    """Only the dashboard holds the lock on `life`, so while it is held the recorded PID is the dashboard's."""
    with suppress(FileNotFoundError), open(folder / "life") as life:
        if try_lock(life.fileno(), shared=True):
            return None
        record = json.loads((folder / "started.json").read_bytes())
        if record["format"] > _FORMAT:
            raise PoolError("a newer gpupool started this dashboard; use that one to change it")
        return _Started(**record)
    return None


def _stop(folder: Path, started: _Started) -> None:
    with suppress(ProcessLookupError):
        os.kill(started.pid, signal.SIGTERM)
    with open(folder / "life") as life:
        if not wait_for_lock(life.fileno(), _PATIENCE_SECONDS):
            raise PoolError(f"the dashboard, which is process {started.pid}, did not stop")
        unlock(life.fileno())


def _launch(context: Context, program: str, settings: Settings) -> _Started:
    folder, digest = _folder(context), _digest(Path(settings.token_file))
    options = {
        "port": settings.port,
        "every": f"{settings.every_seconds:g}",
        "token-file": settings.token_file,
        "memory": context.memory.location,
        "agent": context.agent,
        "timeout": context.timeout,
    }
    with open(folder / "life", "w") as life, open(folder / "said", "w") as said, open(folder / "log", "w") as log:
        if not wait_for_lock(life.fileno(), _PATIENCE_SECONDS):
            raise PoolError(f"a dashboard that is not on record holds {life.name}; end that process")
        (folder / "started.json").unlink(missing_ok=True)
        process = subprocess.Popen(
            [program, "web", "--json", *(f"--{name}={value}" for name, value in options.items())],
            stdin=subprocess.DEVNULL,
            stdout=said,
            stderr=log,
            pass_fds=[life.fileno()],
            start_new_session=True,
            cwd="/",
        )
    started = _Started(settings=settings, pid=process.pid, token_digest=digest)
    replace_file(str(folder / "started.json"), started.model_dump_json().encode())
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(ValueError, KeyError):
            started.url = json.loads((folder / "said").read_bytes())["url"]
            replace_file(str(folder / "started.json"), started.model_dump_json().encode())
            return started
        time.sleep(0.05)
    process.kill()
    process.wait()
    cause = (folder / "log").read_text(errors="replace").strip().removeprefix("error: ")[-400:]
    raise PoolError(f"the dashboard did not start: {cause or 'it gave no answer'}")


def _described(folder: Path, before: _Started | None, after: _Started | None) -> Dashboard:
    return Dashboard(
        changed=before != after,
        running=after is not None,
        url=after.url if after else None,
        token_file=after.settings.token_file if after else None,
        pid=after.pid if after else None,
        log=str(folder / "log"),
        before=before.settings if before else None,
        after=after.settings if after else None,
    )
