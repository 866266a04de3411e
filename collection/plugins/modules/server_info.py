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
  description: The servers, as in C(gpupool status --json).
  type: list
  returned: success
"""
