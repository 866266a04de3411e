# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.access_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: access_info
short_description: List the guests' keys that are granted in your account
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Asks the hosts. One that does not answer gives a warning.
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
- name: See who can get in
  gpupool.core.access_info:
  register: guests
"""

RETURN = """
grants:
  description: >-
    Each with its C(name), C(server), C(account), C(fingerprint), C(granted_by), C(expires_at), C(remaining_minutes),
    C(is_expired), and the C(ssh) command and C(host_keys) to pass on to the guest.
  type: list
  elements: dict
  returned: success
"""
