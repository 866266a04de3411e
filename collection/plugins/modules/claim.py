# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.claim; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: claim
short_description: Claim, reserve, extend or release GPUs
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Takes all the GPUs asked for or none. The host is the referee, so separate memories cannot hold one GPU.
  - >-
    The same agent and task again changes nothing. On a host outside the pool, such as localhost, a server is
    chosen.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
  - gpupool.core.pool.filters
options:
  state:
    description: >-
      V(extended) leaves the claim at least O(duration) from now. V(absent) releases it and stops no process,
      or cancels a reservation.
    type: str
    choices: [present, extended, absent]
    default: present
  id:
    description: The claim or reservation to act on. Without it, the agent's for O(task).
    type: str
  task:
    description: What the GPUs are for.
    type: str
  among:
    description: Choose one of these servers. Use it with C(run_once).
    type: list
    elements: str
  gpus:
    description: How many GPUs; one unless given.
    type: int
  whole:
    description: The whole server.
    type: bool
    default: false
  share:
    description: Only this much of one GPU's memory, such as V(10GB), beside other shares. It is not enforced.
    type: raw
  start:
    description: >-
      Reserve the GPUs from this time on, such as V(2030-01-31 18:00) or V(3h). It needs O(duration).
      From then on the same task gives the claim.
    type: raw
  wait:
    description: Keep trying until the GPUs are free. Check mode looks once.
    type: bool
    default: false
  wait_for:
    description: Wait, and fail after this long, such as V(30m).
    type: raw
  duration:
    description: The countdown, such as V(90m). A bare number counts minutes; V(0) or V(none) is no limit.
    type: raw
  stop_when_overdue:
    description: Let C(gpupool tick) stop the claim's job once the countdown has run out. It needs O(duration).
    type: bool
    default: false
  min_disk:
    description: The least free disk under the data root, such as V(200GB). Datasets that the server lacks come on top.
    type: raw
  datasets:
    description: Prefer a server that has these. For a run, require them.
    type: list
    elements: str
    default: []
  run:
    description: The request id of a run. Its lease lapses when its job has ended or never starts.
    type: str
  force:
    description: >-
      Act on another agent's claim or reservation, extend into a reservation, or release under a running job or an
      unreachable host. Audited.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Hold two GPUs here for the afternoon
  gpupool.core.claim:
    task: sweep
    gpus: 2
    duration: 4h
  register: held

- name: Keep them for the evening too
  gpupool.core.claim:
    id: "{{ held.id }}"
    state: extended
    duration: 8h

- name: Give them back
  gpupool.core.claim:
    id: "{{ held.id }}"
    state: absent

- name: Take 10 GB of a card as soon as one has room
  gpupool.core.claim:
    task: notebook
    share: 10GB
    wait_for: 30m

- name: Reserve four GPUs for tomorrow
  gpupool.core.claim:
    task: final run
    gpus: 4
    start: 24h
    duration: 12h
"""

RETURN = """
id:
  description: The id of the claim or reservation.
  type: str
  returned: unless it was already absent
server:
  description: The server it is on.
  type: str
  returned: unless it was already absent
gpus:
  description: The UUIDs of its GPUs.
  type: list
  elements: str
  returned: unless it was already absent
task_remaining_minutes:
  description: Minutes left, or null for no limit.
  type: int
  returned: for a claim
is_task_expired:
  description: Whether the countdown has run out.
  type: bool
  returned: for a claim
share_mib:
  description: How much of its GPU's memory it holds, or null for all of it.
  type: int
  returned: for a claim
starts_at:
  description: When the reservation starts.
  type: str
  returned: for a reservation
ends_at:
  description: When it ends.
  type: str
  returned: for a reservation
reason:
  description: Why this server was chosen.
  type: str
  returned: when O(state=present)
rejections:
  description: By server, why not each other one.
  type: dict
  returned: when O(state=present)
pitfalls:
  description: What is known to go wrong on that server.
  type: list
  elements: dict
  returned: for a claim, when O(state=present)
agent:
  description: Who holds it.
  type: str
  returned: unless it was already absent
task:
  description: What the GPUs are for.
  type: str
  returned: unless it was already absent
whole:
  description: Whether it holds the whole server.
  type: bool
  returned: unless it was already absent
expires_at:
  description: When its countdown runs out, or null.
  type: str
  returned: for a claim
server_remaining_minutes:
  description: Minutes until the machine is reclaimed, or null for no limit.
  type: int
  returned: for a claim
workspace:
  description: The path of its workspace, or null.
  type: str
  returned: for a claim
run_id:
  description: The run that it is for, or null.
  type: str
  returned: for a claim
external:
  description: Whether it was made in another memory, and is known from the host alone.
  type: bool
  returned: for a claim
missing_gpus:
  description: Those of RV(gpus) that the server no longer has.
  type: list
  elements: str
  returned: for a claim
gpu_indexes:
  description: The indexes of its GPUs, in the order of RV(gpus).
  type: list
  elements: int
  returned: for a claim, when O(state=present)
variables:
  description: The environment that keeps a program to its GPUs, such as C(CUDA_VISIBLE_DEVICES).
  type: dict
  returned: for a claim, when O(state=present)
ssh_command:
  description: The command that logs in to the server.
  type: str
  returned: for a claim, when O(state=present)
stop_when_overdue:
  description: Whether a tick may stop its job once the countdown has run out.
  type: bool
  returned: for a claim, when O(state=present)
"""
