# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.lockdown_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: lockdown_info
short_description: Tell which servers have consented to a lockdown, and which are locked down
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Asks the hosts. It needs no root and changes nothing.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  servers:
    description: The servers to ask; all to which you have a login unless given.
    type: list
    elements: str
    default: []
"""

EXAMPLES = """
- name: See how the servers stand
  gpupool.core.lockdown_info:
  register: lockdowns
"""

RETURN = """
servers:
  description: >-
    Each with its C(server), C(has_consented), C(consent_problem), C(owner), C(contact), C(is_locked), C(hold),
    C(closed_devices), C(open_devices), C(lasts_by) and C(files). One that did not answer has an C(error).
  type: list
  elements: dict
  returned: success
"""
