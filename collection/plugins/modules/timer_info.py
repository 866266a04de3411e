# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.timer_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: timer_info
short_description: Describe the timer that runs gpupool tick on a machine
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads this memory's cron entry or systemd user timer on the task's host, and the end of its log.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
"""

EXAMPLES = """
- name: Look at the timer
  gpupool.core.timer_info:
  register: timer
"""

RETURN = """
installed:
  description: Whether a scheduler has an entry for this memory.
  type: bool
  returned: success
active:
  description: Whether that entry is enabled and its launcher is in place.
  type: bool
  returned: success
scheduler:
  description: V(cron), V(systemd) or null.
  type: str
  returned: success
files:
  description: The text of the launcher, and of the cron line or the units.
  type: dict
  returned: success
log:
  description: The path of its log on that machine.
  type: str
  returned: success
last_run:
  description: When its log was last written, or null.
  type: str
  returned: success
log_tail:
  description: The last lines of its log.
  type: list
  elements: str
  returned: success
name:
  description: What its cron entry or units are called.
  type: str
  returned: success
machine:
  description: The machine that was asked.
  type: str
  returned: success
memory:
  description: The memory that it is for.
  type: str
  returned: success
"""
