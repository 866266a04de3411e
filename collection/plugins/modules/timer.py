# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.timer; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: timer
short_description: Have a machine that stays on run gpupool tick
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - >-
    Installs a cron entry or a systemd user timer on the task's host, which needs gpupool installed and need not be
    a server of the pool. There is one for each memory, and other entries are left alone.
  - >-
    It first tries the memory and the servers from there with no ssh agent, as the timer will have none, and
    installs nothing if that fails.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description: Removing it keeps its log.
    type: str
    choices: [present, absent]
    default: present
  every:
    description: Minutes between ticks, one of 1 to 6, 10, 12 and 15.
    type: raw
    default: 5m
  scheduler:
    description: V(auto) keeps the one in use, else takes one that is sure to run.
    type: str
    choices: [auto, cron, systemd]
    default: auto
  program:
    description: The path of C(gpupool) on that machine, where it is not found by itself.
    type: str
  memory_there:
    description: The memory's folder or URL as that machine reaches it, where that differs.
    type: str
  force:
    description: Install it although servers refuse its login.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Tick every five minutes
  gpupool.core.timer:
    every: 5m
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
name:
  description: The name of its cron entry or units, which is made from the memory's.
  type: str
  returned: success
machine:
  description: The machine that it is on.
  type: str
  returned: success
memory:
  description: The memory that it ticks.
  type: str
  returned: success
last_run:
  description: When it last wrote to its log, or null.
  type: str
  returned: success
log_tail:
  description: The end of that log.
  type: list
  elements: str
  returned: success
"""
