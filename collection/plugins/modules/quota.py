# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.quota; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: quota
short_description: Limit an agent's GPUs and the length of its claims
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A claim must keep to both the pool's quota and its server's. What is already held is never taken away.
  - A limit that is left out keeps its value. Where a named agent has none, the one for each agent applies.
  - Quotas are cooperative, bind the users of one memory, and do not count jobs that Slurm places.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: Whether the quota of this agent and server exists.
    type: str
    choices: [present, absent]
    default: present
  for_agent:
    description: The agent that it binds; V(*) is each agent. O(agent) only names who sets it.
    type: str
    default: "*"
  server:
    description: Count only what is held on this server. Without it, the quota spans the pool.
    type: str
  max_gpus:
    description: The most GPUs at once, or V(none) for no limit. V(0) allows no GPU.
    type: raw
  max_duration:
    description: The longest claim, extensions included, such as V(12h); or V(none) for no limit.
    type: raw
"""

EXAMPLES = """
- name: Let each agent hold four GPUs for half a day
  gpupool.core.quota:
    max_gpus: 4
    max_duration: 12h

- name: Give one agent at most one GPU of one server
  gpupool.core.quota:
    for_agent: sweep-bot
    server: lab2
    max_gpus: 1
"""

RETURN = """
agent:
  description: The agent that it binds, or C(*).
  type: str
  returned: success
server:
  description: Its server, or null for the pool.
  type: str
  returned: success
quota:
  description: As M(gpupool.core.quota_info) lists it; null once it is removed.
  type: dict
  returned: success
"""
