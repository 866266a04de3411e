# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.power; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: power
short_description: Reboot or shut down a server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Drains the server, backs it up and acts. After a reboot it waits for a new boot, and for every GPU to be back.
  - A failure leaves the server drained. A task that was cut off goes on where it was, and does not reboot twice.
  - Otherwise each run of V(rebooted) is a new reboot. A server that is shut down is disabled, and stays unchanged.
  - It needs a root login, C(become), or sudo without a password.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: What is to happen.
    type: str
    choices: [rebooted, shut_down]
    required: true
  server:
    description: The server; the task's own host unless given.
    type: str
  among:
    description: All the servers of the play. Until each is done, repeating the play passes over those that are.
    type: list
    elements: str
    default: []
  wait:
    description: How long to wait, once it is drained, for its claims and jobs to end, such as V(2h).
    type: raw
  within:
    description: How long it may take to be back, or to be off.
    type: raw
    default: 15m
  backup:
    description: With V(evacuation) it goes down only after everything on it is saved and verified.
    type: str
    choices: [auto, evacuation, none]
    default: auto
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
- name: Reboot once the work has ended
  gpupool.core.power:
    state: rebooted
    wait: 6h
    confirm: true

- name: Save everything, then stop paying
  gpupool.core.power:
    state: shut_down
    backup: evacuation
    confirm: true
"""

RETURN = """
servers:
  description: One entry, with its C(state), the C(work) that was on it, its C(backups) and the C(gpus) that are back.
  type: list
  elements: dict
  returned: unless it was refused
action:
  description: V(reboot) or V(shutdown).
  type: str
  returned: unless it was refused
"""
