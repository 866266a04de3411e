# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.alert_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: alert_info
short_description: List the alert rules, and what fires
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - As of the last tick. No host is contacted.
extends_documentation_fragment:
  - gpupool.core.pool
"""

EXAMPLES = """
- name: Stop while something is wrong
  gpupool.core.alert_info:
  register: alerts
  failed_when: alerts.firing | length > 0
"""

RETURN = """
rules:
  description: >-
    Each with its C(name), C(agent), C(when), C(watches), C(servers), C(tags), masked C(notify), and what is
    C(firing), C(pending) and C(undelivered).
  type: list
  elements: dict
  returned: success
firing:
  description: Each with its C(rule), C(when), C(server), C(summary), C(since), C(fired_at) and C(pitfalls).
  type: list
  elements: dict
  returned: success
"""
