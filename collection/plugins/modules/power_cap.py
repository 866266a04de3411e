# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.power_cap; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: power_cap
short_description: Set or reset the power cap of a server's GPUs
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - The cap must be within the card's range, and is read back. It does not survive a reboot.
  - It needs a root login, C(become), or sudo without a password.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: With V(absent) the cards get their default.
    type: str
    choices: [present, absent]
    default: present
  server:
    description: The server; the task's own host unless given.
    type: str
  watts:
    description: Such as V(250), or V(70%) of the card's default.
    type: raw
  gpus:
    description: UUIDs or indexes; all that are in the pool unless given.
    type: list
    elements: str
    default: []
  confirm:
    description: Go ahead. Without it the task fails, showing what it would disturb; check mode needs none.
    type: bool
    default: false
  force:
    description: Go ahead on a server that is claimed or in use. This is audited.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Keep the room cooler
  gpupool.core.power_cap:
    watts: 70%
    confirm: true

- name: Give the cards their default again
  gpupool.core.power_cap:
    state: absent
    confirm: true
"""

RETURN = """
settings:
  description: Each with its C(server), C(target), C(before), C(after) and C(changed).
  type: list
  elements: dict
  returned: success
"""
