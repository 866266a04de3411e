# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.dataset_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: dataset_info
short_description: List datasets and models
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the memory, and can look on the servers for what is not in it.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: Only those of this server.
    type: str
  scan:
    description: Also look in the shared area and the Hugging Face caches. Nothing is registered.
    type: bool
    default: false
  caches:
    description: Further Hugging Face caches for O(scan).
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: See what lab1 holds
  gpupool.core.dataset_info:
    server: lab1
    scan: true
"""

RETURN = """
datasets:
  description: The registered datasets and models, as M(gpupool.core.dataset) returns one.
  type: list
  elements: dict
  returned: success
missing:
  description: Those that were not there when last verified.
  type: list
  elements: dict
  returned: success
found:
  description: Each with C(name), C(path), C(source), C(state) (C(known), C(new), C(incomplete) or C(refused)).
  type: list
  elements: dict
  returned: with scan
errors:
  description: For each server that could not be scanned, the reason.
  type: dict
  returned: with scan
"""
