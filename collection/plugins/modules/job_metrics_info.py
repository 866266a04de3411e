# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.job_metrics_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: job_metrics_info
short_description: The CPU, memory, processes and GPU use of a job
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the latest sample of the job's whole process tree, and has its supervisor go on sampling for a while.
  - For a job that has ended it gives the last sample, and the summary if the job was recorded.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  request_id:
    description: The job's id.
    type: str
    required: true
"""

EXAMPLES = """
- name: Wait for a CPU figure, which the first sample lacks
  gpupool.core.job_metrics_info:
    request_id: serve-1
  register: used
  until: used.metrics.cpu_percent is not none
  retries: 10
"""

RETURN = """
metrics:
  description: The sample, as in C(gpupool job metrics --json).
  type: dict
  returned: success
summary:
  description: The same in words.
  type: str
  returned: success
"""
