# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.pitfall; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: pitfall
short_description: Record a problem and its fix
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A title is recorded once in each scope, which is a server, a provider or the pool. Recording it again updates what
    is given and keeps the rest.
  - Secrets in the text are masked before it is stored. Ansible prints a task's arguments at high verbosity, so use
    C(no_log) for text that is known to hold one.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: Whether it is on record. V(worked) and V(failed) cast the agent's one vote on its workaround.
    type: str
    choices: [present, absent, worked, failed]
    default: present
  key:
    description: The key of a pitfall on record. With O(state=present) it is edited, which can change title and scope.
    type: str
  title:
    description: The problem in a line. Needed without O(key).
    type: str
  description:
    description: What goes wrong, with the error's own words.
    type: str
  workaround:
    description: What fixes it. It is shown, and never run.
    type: str
  severity:
    description: For a new pitfall, V(warning).
    type: str
    choices: [critical, warning, info]
  server:
    description: The server it concerns. The default is the whole pool.
    type: str
  provider:
    description: The provider whose servers it concerns, in place of O(server).
    type: str
  tags:
    description: Tags to add. With O(key) they replace the old ones.
    type: list
    elements: str
  source:
    description: Where the fix is from, such as a URL.
    type: str
  seen_on:
    description: The server whose driver, CUDA and GPU are captured. For a new pitfall the default is O(server).
    type: str
  driver:
    description: The driver's version, in quotes, in place of the captured one.
    type: raw
  cuda:
    description: The CUDA version, in quotes, in place of the captured one.
    type: raw
  gpu:
    description: The GPU's model, in place of the captured one.
    type: str
"""

EXAMPLES = """
- name: Record the fix
  gpupool.core.pitfall:
    title: DataLoader workers die in containers
    description: DataLoader worker is killed by signal Bus error
    workaround: Use num_workers=0, or ask for a larger /dev/shm.
    tags: [dataloader, docker]

- name: Say that it helped
  gpupool.core.pitfall:
    title: DataLoader workers die in containers
    state: worked
"""

RETURN = """
key:
  description: The pitfall's key.
  type: str
  returned: unless it was already absent
masked:
  description: The fields in which a secret was masked.
  type: list
  elements: str
  returned: unless it was already absent
similar:
  description: Pitfalls that a new or reworded one may repeat, each with C(key), C(title), C(reason) and C(score).
  type: list
  elements: dict
  returned: unless it was already absent
title:
  description: The problem in a line.
  type: str
  returned: unless it was already absent
description:
  description: What goes wrong, as it is stored.
  type: str
  returned: unless it was already absent
workaround:
  description: What fixes it, as it is stored.
  type: str
  returned: unless it was already absent
severity:
  description: V(critical), V(warning) or V(info).
  type: str
  returned: unless it was already absent
server:
  description: The server that it concerns, or null.
  type: str
  returned: unless it was already absent
provider:
  description: The provider that it concerns, or null.
  type: str
  returned: unless it was already absent
tags:
  description: Its tags.
  type: list
  elements: str
  returned: unless it was already absent
seen_on:
  description: The driver, CUDA version and GPU that it was seen with, or null.
  type: dict
  returned: unless it was already absent
source:
  description: Where the fix is from, or null.
  type: str
  returned: unless it was already absent
verified:
  description: False for one that came from elsewhere, until it has worked on this pool.
  type: bool
  returned: unless it was already absent
votes:
  description: By agent, whether the workaround worked.
  type: dict
  returned: unless it was already absent
worked:
  description: How many agents it worked for.
  type: int
  returned: unless it was already absent
did_not_work:
  description: How many it failed for.
  type: int
  returned: unless it was already absent
author:
  description: Who recorded it.
  type: str
  returned: unless it was already absent
created_at:
  description: When it was recorded.
  type: str
  returned: unless it was already absent
updated_at:
  description: When it was last edited, or null.
  type: str
  returned: unless it was already absent
"""
