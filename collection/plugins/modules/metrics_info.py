# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.metrics_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: metrics_info
short_description: Get the pool's state as Prometheus metrics
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Probes the enabled servers. What is unknown is left out.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  cached:
    description: Use what was last seen, and ask no server.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Get the metrics
  gpupool.core.metrics_info:
  register: metrics

- name: Hand them to node_exporter
  ansible.builtin.copy:
    content: "{{ metrics.content }}"
    dest: /var/lib/prometheus/node-exporter/gpupool.prom
    mode: "0644"
"""

RETURN = """
content:
  description: The metrics in Prometheus's text format.
  type: str
  returned: success
"""
