# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.backup_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: backup_info
short_description: List backups
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the index of verified backups.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: Only those of this server.
    type: str
"""

EXAMPLES = """
- name: List the backups
  gpupool.core.backup_info:
"""

RETURN = """
backups:
  description: The backups, oldest first.
  type: list
  returned: success
targets:
  description: The places that have been named for backups.
  type: list
  elements: dict
  returned: success
"""
