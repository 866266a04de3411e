# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.audit_export; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: audit_export
short_description: Write audit lines to a CSV or JSON lines file
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - An earlier export is replaced only by one that continues it, unless that is forced.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.audit_selection
options:
  path:
    description: The file, on the controller. A relative path starts at the playbook's folder.
    type: str
    required: true
  format:
    description: By the file's name unless given.
    type: str
    choices: [csv, jsonl]
  force:
    description: Replace a file that holds something else.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Export the logins
  gpupool.core.audit_export:
    path: logins.csv
    action: host.login
  run_once: true
"""

RETURN = """
file:
  description: The file's full path.
  type: str
  returned: success
lines:
  description: How many audit lines it holds.
  type: int
  returned: success
format:
  description: V(csv) or V(jsonl).
  type: str
  returned: success
"""
