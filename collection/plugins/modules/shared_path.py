# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.shared_path; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: shared_path
short_description: Say that a folder on the controller is a folder on a server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Paths under it are translated in the jobs that this controller submits to the server.
  - Both folders must exist. Nothing is mounted, copied or deleted.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) removes the record.
    type: str
    choices: [present, absent]
    default: present
  server:
    description: The server. The default is the task's host.
    type: str
  local:
    description: The folder on the controller. A relative path starts at the playbook's folder.
    type: str
    required: true
  remote:
    description: The same folder on the server, where V(~) is the login's home. Needed for O(state=present).
    type: str
"""

EXAMPLES = """
- name: The lab's NFS share is mounted elsewhere on this laptop
  gpupool.core.shared_path:
    local: ~/mnt/lab
    remote: ~/data
"""

RETURN = """
server:
  description: The server's name.
  type: str
  returned: success
local:
  description: The absolute folder on the controller.
  type: str
  returned: success
remote:
  description: The absolute folder on the server, or null once it is removed.
  type: str
  returned: success
"""
