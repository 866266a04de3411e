# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.lockdown; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: lockdown
short_description: Put a visible, reversible hold on a server's GPUs, where its operator has consented
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Blocks new claims and jobs, closes the GPU devices to all but root, and shows a notice at login. It stops nothing.
  - It needs root, and the file C(/etc/gpupool/lockdown-consent), which the operator writes by hand. No option stands in
    for that file.
  - Root on the host can undo it, with C(sh /var/lib/gpupool-lockdown/unlock).
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) unlocks, which needs neither the consent nor O(confirm).
    type: str
    choices: [present, absent]
    default: present
  server:
    description: The server; the task's own host unless given.
    type: str
  reason:
    description: Shown at login and to whoever is refused a claim; up to 300 characters.
    type: str
  confirm:
    description: Go ahead. Without it, the task fails and says what it would lock.
    type: bool
    default: false
  force:
    description: Go ahead although the server has claims, jobs or busy GPUs. This is audited.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Hold the lent machine
  gpupool.core.lockdown:
    reason: The loan ended on 31 March
    confirm: true

- name: Give it back
  gpupool.core.lockdown:
    state: absent
"""

RETURN = """
is_locked:
  description: Whether the server is now locked down.
  type: bool
  returned: success
hold:
  description: The lockdown's C(owner), C(contact), C(reason), C(agent) and C(since).
  type: dict
  returned: when it is locked down
closed_devices:
  description: The GPU devices that only root can open.
  type: list
  elements: str
  returned: success
open_devices:
  description: The other GPU devices.
  type: list
  elements: str
  returned: success
lasts_by:
  description: What applies it again after a reboot, V(systemd) or V(cron); none where nothing does.
  type: str
  returned: success
changes:
  description: Each file and device that was changed.
  type: list
  elements: str
  returned: success
server:
  description: The server's name.
  type: str
  returned: success
has_consented:
  description: Whether it has a valid consent file.
  type: bool
  returned: success
consent_problem:
  description: What is wrong with that file, or null.
  type: str
  returned: success
owner:
  description: The owner that the file names.
  type: str
  returned: success
contact:
  description: How to reach them.
  type: str
  returned: success
files:
  description: The files that the lockdown keeps on the host.
  type: list
  elements: str
  returned: success
error:
  description: Always null here; M(gpupool.core.lockdown_info) has it for a server that did not answer.
  type: str
  returned: success
"""
