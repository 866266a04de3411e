# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.access; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: access
short_description: Let a guest's key into your account on a server until a time
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - The key gets an C(expiry-time) in C(authorized_keys), which sshd enforces. That takes OpenSSH 7.7 and no root.
  - It is always the account of your login; C(become) does not apply.
  - The guest can do all that the account can. A session that is open outlasts the grant.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: Whether the key is granted.
    type: str
    choices: [present, absent]
    default: present
  server:
    description: The server; the task's own host unless given.
    type: str
  name:
    description: What the grant is listed and revoked by.
    type: str
    required: true
  key:
    description: The guest's public key, or its file on the controller.
    type: str
  expires:
    description:
      - A duration such as V(4h), or a date, within a year.
      - While the grant lasts, repeating the same duration does not start it again.
    type: raw
"""

EXAMPLES = """
- name: Let a colleague look at a failing job
  gpupool.core.access:
    name: guest
    key: guest.pub
    expires: 4h

- name: End that early
  gpupool.core.access:
    name: guest
    state: absent
"""

RETURN = """
grants:
  description: >-
    Each with its C(name), C(server), C(account), C(fingerprint), C(granted_by), C(expires_at), C(remaining_minutes),
    C(is_expired), and the C(ssh) command and C(host_keys) to pass on to the guest.
  type: list
  elements: dict
  returned: success
before:
  description: The grants that were there.
  type: list
  elements: dict
  returned: success
"""
