# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.ray_cluster; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: ray_cluster
short_description: Form, attach or take down a Ray cluster
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Forms a cluster on claimed GPUs, with token authentication and its dashboard on loopback.
  - A repeat adds new claims and restarts nodes that have died. An option that is left out keeps its recorded value.
  - It acts on the whole cluster through the pool's own logins, so run it once and without C(become).
extends_documentation_fragment:
  - gpupool.core.pool
options:
  name:
    description: The name that jobs are submitted to.
    type: str
    required: true
  state:
    description:
      - V(attached) records a cluster that already runs.
      - V(absent) stops the nodes that V(present) started and keeps the claims. An attached cluster is only forgotten.
    type: str
    choices: [present, attached, absent]
    default: present
  claims:
    description: Your claims, by id, task or server. The first is the head's.
    type: list
    elements: str
    default: []
  among:
    description: Without O(claims), use your claims on these servers. The first that has one is the head.
    type: list
    elements: str
    default: []
  task:
    description: With O(among), only the claims for this task.
    type: str
  environment:
    description: The named environment that has Ray or is to get it, or the folder of an environment of your own.
    type: str
  packages:
    description: Requirements that every node must meet, besides C(ray[default]).
    type: list
    elements: str
    default: []
  requirements:
    description: Files of such requirements, on the controller.
    type: list
    elements: str
    default: []
  node_addresses:
    description: By server, the address at which the other nodes reach it, where that is not worked out rightly.
    type: dict
    default: {}
  cpus:
    description: The CPUs that each node offers. The default is all.
    type: int
  object_store:
    description: The size of each node's object store, such as V(8GB). The default is Ray's.
    type: raw
  server:
    description: With O(state=attached), the server that runs the head. The default is the host that the task runs on.
    type: str
  address:
    description: With O(state=attached), the dashboard as O(server) reaches it; V(http://127.0.0.1:8265) unless given.
    type: str
  token_file:
    description: With O(state=attached), the file on O(server) that has the token. The default is Ray's.
    type: str
  force:
    description: With O(state=absent), go ahead although it has jobs, is someone else's, or a node does not answer.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Form a cluster on my claims on the play's hosts
  gpupool.core.ray_cluster:
    name: tune
    among: "{{ ansible_play_hosts }}"
    cpus: 16
    object_store: 8GB
  run_once: true

- name: Take it down
  gpupool.core.ray_cluster:
    name: tune
    state: absent
  run_once: true
"""

RETURN = """
cluster:
  description: Its record, with C(server), C(dashboard), C(token_file) and C(nodes); null with O(state=absent).
  type: dict
  returned: success
before:
  description: Its record before this task, or null.
  type: dict
  returned: success
started:
  description: The servers on which a node was started.
  type: list
  elements: str
  returned: success
"""
