# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.protection; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: protection
short_description: Have an expiring server evacuate itself on time
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Proves each target from the host, and leaves one detached process there, which needs no root, cron or controller.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description: V(absent) ends the process and revokes its keys.
    type: str
    choices: [present, absent]
    default: present
  to:
    description: Targets or servers, best first. By default the drives that work from the host, and one peer.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Protect each server that expires
  gpupool.core.protection:
  when: gpupool_expires_at is not none
"""

RETURN = """
targets:
  description: Where it will save, best first.
  type: list
  elements: str
  returned: success
bytes_per_second:
  description: The speed that was measured to the first.
  type: float
  returned: when present, and not in check mode
name:
  description: The server's name.
  type: str
  returned: success
protected:
  description: Whether it will evacuate itself.
  type: bool
  returned: success
expires_at:
  description: When it is reclaimed.
  type: str
  returned: success
"""
