# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.report_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: report_info
short_description: Report GPU-hours claimed and used, and their cost
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Reads the claims' records and the samples that ticks took, and asks no server. What is unknown is null.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  since:
    description: A duration before O(until), or a date or time in UTC.
    type: str
    default: 30d
  until:
    description: The last day, V(yesterday), a time in UTC, or a duration ago. Now unless given.
    type: str
  servers:
    description: Only these servers, which may have been removed.
    type: list
    elements: str
    default: []
  holders:
    description: Only the claims of these agents.
    type: list
    elements: str
    default: []
  format:
    description: The format of RV(content). HTML and SVG have charts.
    type: str
    choices: [txt, csv, html, svg]
    default: txt
  by:
    description: The groupings in RV(content); agent, server and week unless given.
    type: list
    elements: str
    choices: [agent, server, week, day, agent-week, server-week]
    default: []
"""

EXAMPLES = """
- name: Get last week's figures
  gpupool.core.report_info:
    since: 7d
    until: yesterday
    format: csv
  register: usage
"""

RETURN = """
total:
  description: >-
    The pool's C(claimed_gpu_hours), C(sampled_gpu_hours), C(used_gpu_hours), C(used_percent), C(coverage_percent),
    C(cost), C(idle_cost), C(is_price_missing), C(trend_percent), C(available_gpu_hours), C(unclaimed_used_gpu_hours),
    C(paid) and C(unused_cost).
  type: dict
  returned: success
agents:
  description: A row like RV(total) for each agent, with its C(name).
  type: list
  elements: dict
  returned: success
content:
  description: The report as a file's content.
  type: str
  returned: success
servers:
  description: Such a row for each server.
  type: list
  elements: dict
  returned: success
weeks:
  description: Such a row for each week, whose C(start) is its Monday.
  type: list
  elements: dict
  returned: success
days:
  description: Such a row for each day, which is its C(start).
  type: list
  elements: dict
  returned: success
agent_weeks:
  description: Such a row for each agent and week.
  type: list
  elements: dict
  returned: success
server_weeks:
  description: Such a row for each server and week.
  type: list
  elements: dict
  returned: success
start:
  description: When the period starts.
  type: str
  returned: success
end:
  description: When it ends.
  type: str
  returned: success
"""
