# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.tick; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: tick
short_description: Act once on the timers of claims and servers
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - >-
    Warns, evacuates expiring servers, backs up ended runs and overdue claims, releases those whose work has ended,
    retires expired servers, turns due reservations into claims and starts your waiting jobs.
    It stops a job only if its claim asked for that.
  - It covers the whole pool, so run it once, on the controller. It fails when work is at risk.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  servers:
    description: Only these servers.
    type: list
    elements: str
    default: []
  grace:
    description: Seconds between TERM and KILL, for a job that is stopped.
    type: float
    default: 30
"""

EXAMPLES = """
- name: Act on the timers
  gpupool.core.tick:
  run_once: true
"""

RETURN = """
backups:
  description: The backups that it made or indexed, each with C(id), C(server), C(scope) and C(location).
  type: list
  elements: dict
  returned: success
started:
  description: The jobs that left their queue, each with C(id), C(server) and C(agent).
  type: list
  elements: dict
  returned: success
given_up:
  description: The waiting jobs that will never start, each with C(id), C(agent) and C(reason).
  type: list
  elements: dict
  returned: success
stopped:
  description: The runs whose job it stopped.
  type: list
  elements: dict
  returned: success
closed:
  description: The ids of the runs that it closed.
  type: list
  elements: str
  returned: success
released:
  description: The claims that it ended.
  type: list
  elements: dict
  returned: success
claimed:
  description: The claims that it made for reservations whose start has come.
  type: list
  elements: dict
  returned: success
shut_down:
  description: The servers that were shut down after their evacuation.
  type: list
  elements: str
  returned: success
retired:
  description: The servers that it retired.
  type: list
  elements: str
  returned: success
deferred:
  description: The servers on which another tick was at work.
  type: list
  elements: str
  returned: success
failures:
  description: What failed, each with C(server), C(step) and C(error).
  type: list
  elements: dict
  returned: success
alerts:
  description: A line for each alert that fired, cleared or was sent.
  type: list
  elements: str
  returned: success
time:
  description: When it ran.
  type: str
  returned: success
"""
