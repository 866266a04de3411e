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
  description: The backups, oldest first, each with the fields that M(gpupool.core.backup) returns for one.
  type: list
  elements: dict
  returned: success
  contains:
    id:
      description: The backup's id.
      type: str
    server:
      description: The server that the work is from.
      type: str
    run_id:
      description: Its run, or null.
      type: str
    scope:
      description: V(outputs) or V(evacuation).
      type: str
    status:
      description: V(complete), V(partial), or V(lost) once the peer that stored it is gone.
      type: str
    target:
      description: What stores it.
      type: str
    location:
      description: Its folder there.
      type: str
targets:
  description: The places that have been named for backups, as M(gpupool.core.backup_target) returns them.
  type: list
  elements: dict
  returned: success
"""
