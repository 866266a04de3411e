"""Finds and runs installers, with their caches, scratch space and credentials."""

from __future__ import annotations

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Iterable, Iterator, Sequence, TypedDict

from .caches import cache_variables
from .env_layout import Layout
from .errors import PoolError

_ABANDONED_SECONDS = 2 * 24 * 3600


class Credential(TypedDict):
    url: str  # without the credentials
    host: str
    git: bool
    user: str
    password: str


class Bench:
    """A private scratch folder, and the variables that tools run with."""

    def __init__(self, folder: Path, variables: dict[str, str], locks: Sequence[int]) -> None:
        self.folder = folder
        self.variables = variables
        self._locks = locks

    def write(self, name: str, lines: Iterable[str]) -> str:
        (self.folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return str(self.folder / name)

    def run(self, argv: Sequence[str]) -> tuple[bool, str]:
        """An installer that outlives this process keeps the locks, and has no pipe that could break."""
        with tempfile.TemporaryFile(dir=self.folder) as log:
            status = subprocess.call(
                argv,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.variables,
                pass_fds=self._locks,
            )
            log.seek(0)
            output = log.read().decode(errors="replace")
        return status == 0, output + (f"\nkilled by signal {-status}" if status < 0 else "")

    def run_checked(self, argv: Sequence[str], action: str) -> str:
        succeeded, output = self.run(argv)
        if not succeeded:
            raise PoolError(f"{action} failed:\n{tail(output)}")
        return output


def tail(output: str) -> str:
    """Whole lines only: half a URL would no longer be recognised as holding a secret."""
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("Requirement already")]
    return "\n".join(line if len(line) < 2000 else line[:2000].rpartition(" ")[0] + " ..." for line in lines[-25:])


@contextmanager
def open_bench(
    layout: Layout, credentials: Sequence[Credential] = (), check: bool = False, locks: Sequence[int] = ()
) -> Iterator[Bench]:
    """Under the data root, as /tmp is often too small for torch. In check mode the caches are scratch too."""
    if check:
        parent = layout.data_root if os.access(layout.data_root, os.W_OK) else None
    else:
        parent = str(layout.root.parent / ".scratch")
        os.makedirs(parent, exist_ok=True)
        for left in Path(parent).iterdir():
            with suppress(OSError):
                if time.time() - left.stat().st_mtime > _ABANDONED_SECONDS:
                    shutil.rmtree(left)
    folder = Path(tempfile.mkdtemp(prefix="gpupool-", dir=parent))
    try:
        caches = {name: path for name, path in cache_variables(layout.data_root).items() if "_CACHE_DIR" in name}
        caches["CONDA_PKGS_DIRS"] = os.environ.get("CONDA_PKGS_DIRS") or f"{layout.data_root}/.cache/conda"
        variables = {**os.environ, **caches, "TMPDIR": str(folder), "NO_COLOR": "1", "GIT_TERMINAL_PROMPT": "0"}
        if check:
            variables.update({name: str(folder / name) for name in caches}, PYTHONDONTWRITEBYTECODE="1")
        bench = Bench(folder, variables, locks)
        _offer(bench, credentials)
        yield bench
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _offer(bench: Bench, credentials: Sequence[Credential]) -> None:
    """Credentials stay out of URLs, because pip puts those on the command lines of git and of its builds."""
    netrc, git = [], []
    for entry in credentials:
        if entry["git"]:
            basic = base64.b64encode(f"{entry['user']}:{entry['password']}".encode()).decode()
            setting = f"http.{entry['url']}.extraHeader=Authorization: Basic {basic}"
            git.append("'" + setting.replace("'", "'\\''") + "'")
        else:
            netrc.append(f"machine {entry['host']} login {_word(entry['user'])} password {_word(entry['password'])}")
    if git:
        inherited = bench.variables.get("GIT_CONFIG_PARAMETERS")
        bench.variables["GIT_CONFIG_PARAMETERS"] = " ".join(filter(None, [inherited, *git]))
    if netrc:
        own = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
        # Of two entries for one machine the last counts.
        kept = [own.read_text(encoding="utf-8", errors="replace")] if own.is_file() else []
        bench.variables["NETRC"] = bench.write("netrc", kept + netrc)


def _word(text: str) -> str:
    return text if re.fullmatch(r'[^\s"\\]+', text) else json.dumps(text, ensure_ascii=False)
