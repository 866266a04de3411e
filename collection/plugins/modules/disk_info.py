# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.disk_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: disk_info
short_description: List borrowed disks, and find peers with room
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Checks each recorded mount on its server.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: The borrower. The default is the host that the task runs on, or outside the pool every server.
    type: str
  find:
    description: Also look for peers that can lend it room.
    type: bool
    default: false
  size:
    description: The room that a peer must have, such as V(500GB). A bare number counts GB. It implies O(find).
    type: raw
"""

EXAMPLES = """
- name: See who has 2 TB to spare
  gpupool.core.disk_info:
    size: 2TB
"""

RETURN = """
mounts:
  description: The mounts, each with C(holders) and a C(state) of C(mounted), C(dead), C(gone) or C(unknown).
  type: list
  elements: dict
  returned: success
peers:
  description: The peers that qualify, best first, with C(name), C(free_bytes) and C(server_remaining_minutes).
  type: list
  elements: dict
  returned: with O(find)
rejected:
  description: By name, the reason against each other server.
  type: dict
  returned: with O(find)
server:
  description: The borrower.
  type: str
  returned: with O(find)
needed_bytes:
  description: The room that was asked for.
  type: int
  returned: with O(find)
"""
