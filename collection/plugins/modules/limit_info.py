# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.limit_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: limit_info
short_description: List the limits, what is used of each, and whether the kernel enforces it
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Asks the hosts. One that does not answer gives a warning, and nothing on it counts as enforced.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  servers:
    description: Only these; else all.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Read the limits
  gpupool.core.limit_info:
  register: found
  failed_when: found.limits | selectattr('mode', 'eq', 'advisory') | length > 0
"""

RETURN = """
limits:
  description: >-
    Each with its C(server), C(scope), C(user) or C(job), C(resource), C(limit), C(used), C(over), C(enforced),
    C(mode) (V(enforced), V(standby) or V(advisory)), C(by) and C(why).
  type: list
  elements: dict
  returned: success
"""
