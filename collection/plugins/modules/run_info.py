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
  description: The result, as in C(gpupool run --json).
  type: dict
  returned: success
summary:
  description: The result in words.
  type: str
  returned: success
"""
