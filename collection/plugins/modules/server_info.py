# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.server_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: server_info
short_description: The status of the pool
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Probes the servers in parallel. One that is down is listed with its error.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.filters
options:
  names:
    description: Only these servers.
    type: list
    elements: str
    default: []
  where:
    description: A JMESPath condition on a server's status.
    type: str
  include_disabled:
    description: Also list disabled servers.
    type: bool
    default: false
  cached:
    description: Use what was last seen, and contact no host.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Find servers with a free A100
  gpupool.core.server_info:
    gpu_model: a100
    where: free_gpus > `0`
  register: pool
"""

RETURN = """
servers:
  description: The servers, as in C(gpupool status --json). These are the main fields.
  type: list
  elements: dict
  returned: success
  contains:
    name:
      description: The server's name.
      type: str
    online:
      description: Whether it answered.
      type: bool
    error:
      description: What went wrong in probing it, or null.
      type: str
    server_remaining_minutes:
      description: Minutes until it is reclaimed, or null for no limit.
      type: int
    is_server_expiring_soon:
      description: Whether little of that time is left.
      type: bool
    free_gpus:
      description: How many GPUs can be claimed now.
      type: int
    gpus:
      description: >-
        Each with C(index), C(uuid), C(name), C(memory_total_mib), C(memory_used_mib), C(utilization_percent),
        C(temperature_c) and C(processes).
      type: list
      elements: dict
    claims:
      description: Its claims, as M(gpupool.core.claim) returns them.
      type: list
      elements: dict
    datasets:
      description: Its datasets and models.
      type: list
      elements: dict
    pitfalls:
      description: What is known to go wrong on it.
      type: list
      elements: dict
    notes:
      description: Its notes.
      type: list
      elements: dict
    disk_free_gib:
      description: The free disk under its data root.
      type: float
    ssh_command:
      description: The command that logs in to it.
      type: str
time:
  description: When the status was taken.
  type: str
  returned: success
"""
