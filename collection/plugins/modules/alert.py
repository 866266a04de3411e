# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.alert; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: alert
short_description: Say who is told when something goes wrong in the pool
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Each M(gpupool.core.tick) checks the rule, and sends through Apprise once on firing and once on clearing.
  - The task states the whole rule, and replaces one of that name. No host is contacted, so run it once.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: Whether the rule exists.
    type: str
    choices: [present, absent]
    default: present
  name:
    description: The rule's name.
    type: str
    required: true
  conditions:
    description: >-
      Any of V(gpu_temperature), V(gpu_fault), V(low_disk), V(failed_job), V(host_down), V(server_expiring),
      V(overdue_claim), V(idle_claim), V(idle_server), V(unclaimed_use) and V(failed_backup); or V(all).
    type: list
    elements: str
    default: []
  urls:
    description:
      - An Apprise URL, or a list of them.
      - They are kept in a private file of the controller's account, and neither in the memory nor in the result.
    type: raw
  url_variables:
    description: Environment variables of the tick that each hold one URL.
    type: list
    elements: str
    default: []
  url_files:
    description: Files on the tick's machine that each hold one URL. A relative path starts at the playbook's folder.
    type: list
    elements: str
    default: []
  above:
    description: For V(gpu_temperature), degrees Celsius; 85 unless given.
    type: raw
  below:
    description:
      - For V(low_disk), a size or a percentage; V(10GB) unless given.
      - For V(server_expiring), a duration; V(1h) unless given.
    type: raw
  hold:
    description: How long a condition must last before it fires, such as V(10m).
    type: raw
  servers:
    description: Only these servers.
    type: list
    elements: str
    default: []
  tags:
    description: Only the servers that have all of these tags.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: Tell the lab's chat of anything that goes wrong
  gpupool.core.alert:
    name: lab
    conditions: all
    urls: "{{ vault_chat_url }}"
  run_once: true

- name: Mind the rented servers
  gpupool.core.alert:
    name: money
    conditions: idle_server
    hold: 15m
    tags: rented
    url_files: ~/.config/pager.url
  run_once: true
"""

RETURN = """
rule:
  description: As in M(gpupool.core.alert_info); null once it is absent.
  type: dict
  returned: success
name:
  description: The rule's name.
  type: str
  returned: success
"""
