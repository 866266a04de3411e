# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.fan_policy; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: fan_policy
short_description: Set or reset a server's fan policy
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A fixed speed for hwmon fans, or a profile of the firmware. It fails where the host offers none.
  - It needs a root login, C(become), or sudo without a password.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: With V(absent), what was there before is put back.
    type: str
    choices: [present, absent]
    default: present
  server:
    description: The server; the task's own host unless given.
    type: str
  speed:
    description: A fixed speed, from 60 to 100 percent.
    type: int
  profile:
    description: One of the firmware's profiles, such as V(performance).
    type: str
  fans:
    description: Fans or their chips; all that can be set unless given.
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
- name: Run the fans flat out
  gpupool.core.fan_policy:
    speed: 100
    confirm: true

- name: Put back what was there
  gpupool.core.fan_policy:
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
