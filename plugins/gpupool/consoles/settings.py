"""What a team chooses when it exports a project, checked, and as the environment of the server's jobs."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils import service
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.home import known_host_keys
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.link import parse_host_keys
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.store import Memory, is_url
from ansible_collections.gpupool.core.plugins.plugin_utils.names import check_text

PLACEHOLDER_REPOSITORY = "https://git.example.org/team/gpupool-project.git"


@dataclass(frozen=True)
class Settings:
    memory: str
    login: str
    volume: str
    memory_host_keys: str
    repository: str
    branch: str
    tick_minutes: int

    def environment(self) -> dict[str, str]:
        return {
            "GPUPOOL_MEMORY": self.memory,
            service.LOGIN: self.login,
            service.VOLUME: self.volume,
            service.MEMORY_HOST_KEYS: self.memory_host_keys,
        }

    def warnings(self) -> list[str]:
        found = {
            "without --volume, runs need a default backup target, and a job with a source cannot wait": not self.volume,
            "no host key of the memory is known here, so jobs cannot check it; give --host-key": is_url(self.memory)
            and not self.memory_host_keys,
            "the project's address is a placeholder; give --repository": self.repository == PLACEHOLDER_REPOSITORY,
        }
        return [warning for warning, applies in found.items() if applies]


def settle(
    memory: str | None,
    login: str,
    volume: str | None,
    host_keys: list[str],
    repository: str | None,
    branch: str,
    tick_minutes: int,
) -> Settings:
    """No host is contacted, and no folder looked at: the paths are those that the server's jobs will see."""
    if not memory or not memory.strip():
        raise BadInput("name the team's memory with --memory: an ssh:// URL, or a folder as the server's jobs see it")
    service.check_memory(memory, is_url(memory))
    if volume and not os.path.isabs(volume):
        raise BadInput(f"--volume is the full path of a folder as the server's jobs see it, not {volume!r}")
    if repository and re.match(r"https?://", repository) and "@" in urlsplit(repository).netloc:
        raise BadInput("leave the user and token out of --repository, since the files are to be committed")
    if not 0 < tick_minutes <= 30:
        raise BadInput("--tick-minutes is from 1 to 30, so that a tick falls early in a server's last hour")
    opened = Memory(memory)
    keys = parse_host_keys(" ".join(host_keys)) if host_keys else known_host_keys(opened) if opened.is_remote else []
    return Settings(
        opened.location,
        check_text("login", login, 200),
        volume or "",
        ", ".join(keys),
        repository or PLACEHOLDER_REPOSITORY,
        check_text("branch", branch, 200),
        tick_minutes,
    )
