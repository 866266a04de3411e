# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.quota_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: quota_info
short_description: List quotas, with what is held against them
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the memory, and contacts no server.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  for_agent:
    description: Only this agent's quotas, and those for each agent.
    type: str
  server:
    description: Only this server's quotas, and the pool's.
    type: str
"""

EXAMPLES = """
- name: List the quotas of one agent
  gpupool.core.quota_info:
    for_agent: sweep-bot
"""

RETURN = """
quotas:
  description: >-
    Each with C(id), C(agent), C(server), the limits in force as C(max_gpus) and C(max_duration_seconds), and
    C(gpus_held) by agent.
  type: list
  elements: dict
  returned: success
"""
