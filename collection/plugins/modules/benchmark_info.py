# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.benchmark_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: benchmark_info
short_description: List the GPUs' earlier benchmark results
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Oldest first, from the memory. No host is asked.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: Only the cards that were measured on this server.
    type: str
"""

EXAMPLES = """
- name: Read the results of one server
  gpupool.core.benchmark_info:
    server: lab1
  register: earlier
"""

RETURN = """
cards:
  description: >-
    Each with its C(time), C(server), C(uuid), C(name), C(tflops), C(bandwidth_gbs), their percentages of the published
    and the usual figures, C(slow), C(reasons) and C(causes).
  type: list
  elements: dict
  returned: success
"""
