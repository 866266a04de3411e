# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.run_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: run_info
short_description: The result of a run
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the memory, and contacts no host.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  request_id:
    description: The run's id.
    type: str
    required: true
"""

EXAMPLES = """
- name: Read the result
  gpupool.core.run_info:
    request_id: digits-1
"""

RETURN = """
run:
  description: The result, as in C(gpupool run --json). M(gpupool.core.run) describes the other fields.
  type: dict
  returned: success
  contains:
    state:
      description: V(pending), V(running), V(succeeded), V(failed), V(cancelled), V(lost) or V(unknown).
      type: str
    exit_code:
      description: Null until its job has ended.
      type: int
    server:
      description: Where it ran.
      type: str
    workspace:
      description: Its workspace there.
      type: str
    installed:
      description: The packages that were installed for it.
      type: list
      elements: str
    backup:
      description: Its backup, with C(id) and C(location); or null.
      type: dict
    suggestions:
      description: Pitfalls and notes that match the log of a failure.
      type: list
      elements: dict
summary:
  description: The result in words.
  type: str
  returned: success
"""
