# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.queue; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: queue
short_description: Make, change or remove a queue of jobs
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A setting that is left out keeps its value.
  - A queue in which jobs wait is not removed. The queue V(default) always exists, and only loses its settings.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: Whether the queue exists.
    type: str
    choices: [present, absent]
    default: present
  name:
    description: The queue's name.
    type: str
    required: true
  priority:
    description: From -1000 to 1000; a higher queue is served first.
    type: int
  hold:
    description: A held queue takes jobs and starts none.
    type: bool
  servers:
    description: Its jobs go only to these servers. An empty list lifts that.
    type: list
    elements: str
  tags:
    description: Its jobs go only to servers with these tags. An empty list lifts that.
    type: list
    elements: str
"""

EXAMPLES = """
- name: Serve sweeps last, on the spare servers
  gpupool.core.queue:
    name: sweeps
    priority: -10
    tags: [spare]
  run_once: true
"""

RETURN = """
name:
  description: The queue's name.
  type: str
  returned: success
queue:
  description: Its C(priority), C(held), C(servers) and C(tags); null once it is removed.
  type: dict
  returned: success
"""
