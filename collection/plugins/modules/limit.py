# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.limit; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: limit
short_description: Limit the RAM, CPU and GPUs of a user, of each user or of each job on a server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - It is for one of O(user), O(each_user) and O(each_job). A resource that is left out stays as it is.
  - A user's limit is enforced through systemd or cgroups, which takes root, C(become) or sudo without a password.
  - Where it cannot be enforced it is recorded and watched by M(gpupool.core.tick), and the task warns of that.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) removes the whole limit, and undoes what it set up on the host.
    type: str
    choices: [present, absent]
    default: present
  server:
    description: The server; the task's own host unless given.
    type: str
  user:
    description: A Unix account other than root. Its amounts replace those of O(each_user), resource by resource.
    type: str
  each_user:
    description: For each account, apart from root and the system's.
    type: bool
    default: false
  each_job:
    description: For each job that starts on the server from now on.
    type: bool
    default: false
  ram:
    description: A size such as V(100GB), or V(none).
    type: str
  cores:
    description: CPU time in cores, such as V(8) or V(0.5), or V(none).
    type: str
  gpus:
    description:
      - How many GPUs at once, or V(none) for no limit.
      - A job that needs more is refused. For a user only V(0) can be enforced; see O(only_gpus).
    type: str
  only_gpus:
    description: The only cards that a user may open, by index or UUID, or V(all).
    type: list
    elements: str
    default: []
  confirm:
    description: Go ahead although someone now holds more than the new limit, which can kill their processes.
    type: bool
    default: false
  force:
    description: With O(confirm), go ahead also where the server has claims or jobs.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Give each user 100 GB and 16 cores
  gpupool.core.limit:
    each_user: true
    ram: 100GB
    cores: 16
  become: true

- name: Keep the guest account to one card
  gpupool.core.limit:
    user: guest
    only_gpus: [1]
  become: true
"""

RETURN = """
limits:
  description: A row for each user and resource, as M(gpupool.core.limit_info) returns them.
  type: list
  elements: dict
  returned: success
before:
  description: The limit as it was, in a line.
  type: list
  elements: str
  returned: success
after:
  description: The limit as it is now.
  type: list
  elements: str
  returned: success
"""
