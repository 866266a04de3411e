# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.audit_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: audit_info
short_description: List the audit log, and check that it is intact
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A check is always of the whole log, and the task fails if a line was edited, inserted, reordered or removed.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.audit_selection
options:
  verify:
    description: Check the log's hash chain first.
    type: bool
    default: false
  head:
    description: A head from an earlier check, which the log must still hold. It implies O(verify).
    type: str
"""

EXAMPLES = """
- name: See this week's claims
  gpupool.core.audit_info:
    since: 7d
    action: claim
    verify: true
  register: audit
"""

RETURN = """
entries:
  description: Oldest first, each with its C(time), C(agent), C(action), C(server), C(id) and details.
  type: list
  elements: dict
  returned: success
verification:
  description: >-
    Its C(ok), C(head), C(lines), C(not_covered), C(later_not_covered) and C(problems), each with its C(line) and
    C(kind).
  type: dict
  returned: when the log was checked
"""
