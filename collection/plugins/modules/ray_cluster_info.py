# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.ray_cluster_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: ray_cluster_info
short_description: List Ray clusters with their live nodes
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Asks the head of each formed or attached cluster.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  name:
    description: Only this cluster.
    type: str
"""

EXAMPLES = """
- name: See how many GPUs the cluster has
  gpupool.core.ray_cluster_info:
    name: tune
  register: found
"""

RETURN = """
clusters:
  description:
    - The clusters, each with C(nodes), C(gpus), its unfinished C(jobs) and any C(problem).
    - C(state) is C(up), C(degraded), C(down), C(forming) or C(unknown).
  type: list
  elements: dict
  returned: success
"""
