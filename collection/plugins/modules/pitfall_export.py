# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.pitfall_export; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: pitfall_export
short_description: Export pitfalls to a file
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Writes a file that M(gpupool.core.pitfall_import) reads, unless it already has this content.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pitfall_selection
options:
  dest:
    description: The file, on the controller. A relative path starts at the playbook's folder.
    type: str
    required: true
  format:
    description: The default goes by the file's suffix.
    type: str
    choices: [jsonl, json, yaml, markdown]
"""

EXAMPLES = """
- name: Publish the critical pitfalls
  gpupool.core.pitfall_export:
    dest: wiki/pitfalls.md
    severity: critical
  run_once: true
"""

RETURN = """
path:
  description: The file.
  type: str
  returned: success
exported:
  description: How many pitfalls it holds.
  type: int
  returned: success
format:
  description: The format that it is in.
  type: str
  returned: success
"""
