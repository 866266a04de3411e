# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.audit; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: audit
short_description: Add a server's new logins and reboots to the audit log
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - The first look at a server only sets where collecting starts.
  - It reads what the account can, and needs no root. With C(become) that is usually sshd's log too.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  server:
    description: The server; the task's own host unless given.
    type: str
"""

EXAMPLES = """
- name: Collect logins and reboots
  gpupool.core.audit:
  become: true
"""

RETURN = """
events:
  description: The new audit lines.
  type: list
  elements: dict
  returned: success
baseline:
  description: Whether this was the first look.
  type: bool
  returned: success
read:
  description: The sources that could be read.
  type: list
  elements: str
  returned: success
unreadable:
  description: For each other source, why not.
  type: dict
  returned: success
server:
  description: The server that was read.
  type: str
  returned: success
"""
