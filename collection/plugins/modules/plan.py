# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.plan; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: plan
short_description: Assign a batch of tasks to servers, and claim the result
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Plans over the whole pool, whatever host the task runs on, so use it on localhost or with C(run_once).
  - Among the servers that fit a task, one that holds its datasets wins.
  - A task for which the agent already has a claim keeps it, so the same batch again changes nothing.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  tasks:
    description:
      - A list of tasks, or a mapping of names to tasks. Give this or O(src).
      - >-
        A task's fields are C(name), C(count), C(gpus), C(whole), C(gpu_model), C(gpu_memory), C(ram), C(disk),
        C(cores), C(duration), C(datasets), C(tags), C(server) and C(stop_when_overdue).
    type: raw
  src:
    description: A YAML or JSON file of tasks, on the controller.
    type: str
  claim:
    description: Claim the result. If a task does not fit, the module fails and holds nothing new.
    type: bool
    default: false
  partial:
    description: With O(claim), claim the tasks that fit, and do not fail for the others.
    type: bool
    default: false
  cached:
    description: Plan on what was last seen, and contact no host. Not with O(claim).
    type: bool
    default: false
  max_age:
    description: With O(cached), a server seen longer ago than this is not used. Ten minutes unless given.
    type: raw
  explain:
    description: The tasks, or V(all), that get C(rejections) even in a plan of over 2,000 pairs of task and server.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Hold GPUs for a training and its sweep
  gpupool.core.plan:
    tasks:
      - {name: train, gpus: 4, gpu_memory: 80GB, duration: 12h, datasets: [imagenet]}
      - {name: sweep, count: 3, gpu_model: a100, duration: 2h}
    claim: true
  run_once: true
  register: planned
"""

RETURN = """
fits:
  description: Whether every task has a server.
  type: bool
  returned: success
summary:
  description: What was placed and claimed, in a line.
  type: str
  returned: success
tasks:
  description: >-
    In the order given, each with C(name), C(state) (V(placed), V(claimed), V(held) or V(unplaced)), C(server), C(gpus),
    C(gpu_indexes), C(claim_id), C(fetch), C(reason), C(rejections), and if it is unplaced C(causes) and C(fits_at).
  type: list
  elements: dict
  returned: success
time:
  description: When the plan was made.
  type: str
  returned: success
"""
