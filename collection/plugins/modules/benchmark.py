# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.benchmark; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: benchmark
short_description: Measure a server's GPUs, and flag slow ones
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - It measures matrix throughput and memory bandwidth with the host's own PyTorch, which it never installs.
  - Without O(claim) it claims the whole server, or O(gpus) of it, and releases that afterwards.
  - A slow card is a result. The task fails if a card could not be measured.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: The server; the task's own host unless given.
    type: str
  claim:
    description: Measure the GPUs of this claim of yours.
    type: str
  gpus:
    description: Claim only so many GPUs.
    type: int
  environment:
    description: A named environment, or the folder of one, that has PyTorch; else the one that jobs get.
    type: str
  seconds:
    description: How long each card multiplies, from 1 to 300. More shows the effect of heat.
    type: float
    default: 4.0
  max_age:
    description: Where the cards have younger results, those are returned and nothing changes. V(0) always measures.
    type: raw
    default: 1h
  new_baseline:
    description: Forget the usual figures of the cards that are measured.
    type: bool
    default: false
  force:
    description: Also measure cards that are in use. They get no verdict.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Refuse a rented machine with a slow card
  gpupool.core.benchmark:
  register: measured
  failed_when: measured is failed or measured.slow | length > 0
"""

RETURN = """
cards:
  description: >-
    Each with its C(time), C(server), C(uuid), C(name), C(tflops), C(bandwidth_gbs), their percentages of the published
    and the usual figures, C(slow), C(reasons) and C(causes).
  type: list
  elements: dict
  returned: success
slow:
  description: The UUIDs of the slow cards.
  type: list
  elements: str
  returned: success
failures:
  description: By UUID, why a card was not measured.
  type: dict
  returned: when measuring began
server:
  description: The server that was measured.
  type: str
  returned: success
gpus:
  description: The UUIDs of the cards that were to be measured.
  type: list
  elements: str
  returned: success
"""
