# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The pool as an inventory."""

from __future__ import annotations

DOCUMENTATION = """
name: pool
short_description: The servers of a gpupool memory
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Lists each enabled server that you have a login to, with its connection variables and pinned host key.
  - The source is a YAML file whose name ends in C(gpupool.yml) or C(gpupool.yaml).
  - Each field of C(gpupool status --json) is a host variable with the prefix C(gpupool_), such as C(gpupool_gpus).
    The server's name is C(gpupool_server).
  - The groups are C(online), C(offline), C(idle), C(claimed), C(expiring), C(draining), C(engine_slurm),
    C(cpu_only), C(gpu_MODEL), C(tag_TAG), C(dataset_NAME) and C(agent_NAME).
extends_documentation_fragment:
  - ansible.builtin.constructed
  - ansible.builtin.inventory_cache
options:
  plugin:
    description: Marks the file as a source for this plugin.
    type: str
    required: true
    choices: [gpupool.core.pool]
  memory:
    description:
      - The memory's folder or C(ssh://user@host:port/path); a relative folder starts at the source file.
      - A memory that does not exist is an error. While its host is down, the local copy is used, with a warning.
      - The default is E(GPUPOOL_MEMORY), or else the one in the user's data folder.
    type: str
  agent:
    description: Whose logins to use, and who acts in tasks on these hosts. The default is E(GPUPOOL_AGENT).
    type: str
  where:
    description: A JMESPath condition on a server's status, with the field names of C(gpupool status --json).
    type: str
  probe:
    description: Probe the servers now. With V(false), what was last seen is used and no host is contacted.
    type: bool
    default: true
  service:
    description:
      - For AWX and Semaphore. The memory must then be named, by an C(ssh://) URL or a full path, and the logins are
        those of the agent in E(GPUPOOL_LOGIN).
      - Host variables then refer to no temporary file, and leave out claims, runs, pitfalls, notes and other free text.
    type: bool
    default: false
  include_disabled:
    description: Also list disabled servers.
    type: bool
    default: false
"""

EXAMPLES = """
---
plugin: gpupool.core.pool
where: online && free_gpus > `0`
keyed_groups:
  - key: gpupool_profile
    prefix: profile
groups:
  roomy: gpupool_disk_free_gib > 500
"""

import os
from typing import Any

from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable, Constructable

from ..module_utils.errors import PoolError
from ..plugin_utils import service
from ..plugin_utils.ansible_face.host_variables import connection_variables, groups_of, lasting, trust_inert
from ..plugin_utils.context import Context
from ..plugin_utils.memory.records import Server
from ..plugin_utils.memory.store import is_url
from ..plugin_utils.names import STANDING_GROUPS
from ..plugin_utils.status.filters import Filter
from ..plugin_utils.status.report import pool_status


class InventoryModule(BaseInventoryPlugin, Constructable, Cacheable):  # type: ignore[misc]
    NAME = "gpupool.core.pool"

    def verify_file(self, path: str) -> bool:
        return bool(super().verify_file(path)) and path.endswith(("gpupool.yml", "gpupool.yaml"))

    def parse(self, inventory: Any, loader: Any, path: str, cache: bool = True) -> None:
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        if self.get_option("service"):
            service.declare(service.UNNAMED)
        memory = self.get_option("memory")
        if memory and not is_url(memory):
            memory = os.path.join(os.path.dirname(path), os.path.expanduser(memory))
        try:
            # Listing hosts changes nothing in the pool.
            context = Context(memory, self.get_option("agent"), dry_run=True)
            with context.memory.one_look():
                if not context.memory.exists():
                    raise PoolError(
                        f"there is no gpupool memory at {context.memory.location}; "
                        "set `memory` or GPUPOOL_MEMORY, or start one with: gpupool server add"
                    )
                self._populate(context, self._statuses(context, path, cache))
            for warning in context.memory.warnings:
                self.display.warning(warning)
        except PoolError as error:
            # Ansible turns any exception into a warning, and would go on with an empty pool.
            self.display.error(f"{path}: {error}")
            raise SystemExit(1) from None

    def _statuses(self, context: Context, path: str, may_use_cache: bool) -> list[dict[str, Any]]:
        options = {name: self.get_option(name) for name in ("where", "probe", "include_disabled")}
        question = repr([context.memory.location, context.agent, options])
        key = self.get_cache_key(path)
        cached = self.cache.get(key) if self.get_option("cache") and may_use_cache else None
        if cached and cached["question"] == question:
            return list(cached["servers"])
        status = pool_status(
            context, (), Filter.of(where=options["where"]), options["include_disabled"], cached=not options["probe"]
        )
        servers: list[dict[str, Any]] = status.model_dump(mode="json")["servers"]
        if self.get_option("cache") and not context.memory.warnings:
            self.cache[key] = {"question": question, "servers": servers}
        return servers

    def _populate(self, context: Context, statuses: list[dict[str, Any]]) -> None:
        # Connections always come from the memory, so a cached status never leads to an old address.
        servers = {server.id: server for server in context.state().all(Server)}
        strict = self.get_option("strict")
        for group in STANDING_GROUPS:
            self.inventory.add_group(group)
        for status in statuses:
            server = servers.get(status["id"])
            login = context.find_login(server) if server else None
            if server and login is None and service.name():
                self.display.warning(f"{server.name} is left out: {service.LOGIN} names no agent with a login to it")
            if server is None or login is None:
                continue
            host = self.inventory.add_host(server.name)
            variables = {f"gpupool_{field}": value for field, value in status.items() if field != "name"}
            variables |= {"gpupool_server": server.name, "gpupool_memory": context.memory.location}
            variables |= {"gpupool_agent": context.agent} if self.get_option("agent") else {}
            if service.name():
                variables = lasting(variables) | {"gpupool_service": True}
            for name, value in trust_inert(variables | connection_variables(server, login, context.proxies())).items():
                self.inventory.set_variable(host, name, value)
            for group in groups_of(status):
                self.inventory.add_host(host, self.inventory.add_group(group))
            self._set_composite_vars(self.get_option("compose"), self.inventory.get_host(host).get_vars(), host, strict)
            self._add_host_to_composed_groups(self.get_option("groups"), {}, host, strict)
            self._add_host_to_keyed_groups(self.get_option("keyed_groups"), {}, host, strict)
