# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.job_diagnosis_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: job_diagnosis_info
short_description: Find a job's first real error, or a stall
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Searches the job's logs on its host, and asks the memory about what it finds. Secrets are masked.
  - It succeeds whatever the verdict is, also where the host cannot be reached.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  request_id:
    description: The job's id.
    type: str
    required: true
  stall_after:
    description: How long a running job may write nothing before it counts as stalled.
    type: str
    default: 10m
"""

EXAMPLES = """
- name: Find out why it failed
  gpupool.core.job_diagnosis_info:
    request_id: bert-1
  register: why

- name: Show it
  ansible.builtin.debug:
    msg: "{{ why.summary }}"
"""

RETURN = """
diagnosis:
  description: The diagnosis, as in C(gpupool job diagnose --json).
  type: dict
  returned: success
summary:
  description: The diagnosis in words.
  type: str
  returned: success
"""
