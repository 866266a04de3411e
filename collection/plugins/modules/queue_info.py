# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.queue_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: queue_info
short_description: List queues, with how many jobs wait and run in each
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Jobs are counted as last seen. M(gpupool.core.job_info) lists them.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  name:
    description: Only this queue. The list is empty if there is none of that name.
    type: str
"""

EXAMPLES = """
- name: List the queues
  gpupool.core.queue_info:
  register: found
"""

RETURN = """
queues:
  description: Highest first, each with C(name), C(priority), C(held), C(servers), C(tags), C(pending) and C(running).
  type: list
  elements: dict
  returned: success
"""
