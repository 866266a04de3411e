# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.usage_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: usage_info
short_description: See every GPU by process, user and task
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Probes the servers at once, and marks idle claims and use without a claim. It writes nothing to the memory.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  servers:
    description: The servers to look at; all that are enabled unless given.
    type: list
    elements: str
    default: []
  tags:
    description: Only servers with all of these tags.
    type: list
    elements: str
    default: []
  user:
    description: List only the GPUs of this agent or account.
    type: str
  marked:
    description: List only idle claims and use without a claim.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Find what is wasted or taken
  gpupool.core.usage_info:
    marked: true
  register: usage
"""

RETURN = """
servers:
  description: >-
    Each with its C(name), C(online), C(error), C(claims) and C(gpus). A GPU has its measurements, C(processes),
    C(claims) and C(state), and where that is V(idle) or V(unclaimed), C(since) and C(minutes).
  type: list
  elements: dict
  returned: success
users:
  description: Each C(name) with how many GPUs are C(claimed), C(working), C(idle) and C(unclaimed).
  type: list
  elements: dict
  returned: success
totals:
  description: The number of GPUs in each state, whatever O(user) and O(marked) leave out.
  type: dict
  returned: success
time:
  description: When the servers were probed.
  type: str
  returned: success
"""
