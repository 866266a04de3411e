# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.backup_target; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: backup_target
short_description: Name a place that backups go to
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - A target is an rclone remote, a mounted drive, a peer or a folder on the controller. What is not given stays.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) forgets the target; its backups stay.
    type: str
    choices: [present, absent]
    default: present
  name:
    description: Its name.
    type: str
    required: true
  rclone:
    description: A folder of an rclone remote, such as V(gdrive:gpupool). It is written to at once, to prove it.
    type: str
  mount:
    description: A folder on a drive that servers have mounted.
    type: str
  peer:
    description: A server of the pool.
    type: str
  folder:
    description: A folder on the controller, or on O(peer).
    type: str
  is_default:
    description: Whether backups of outputs go there.
    type: bool
  lend_config:
    description: Whether hosts are handed the controller's credentials for the remote, which they hold in memory.
    type: bool
"""

EXAMPLES = """
- name: Back up to Google Drive
  gpupool.core.backup_target:
    name: drive
    rclone: gdrive:gpupool
    is_default: true
"""

RETURN = """
storage:
  description: V(rclone), V(mount), V(peer) or V(controller).
  type: str
  returned: when O(state=present)
location:
  description: Its folder.
  type: str
  returned: when O(state=present)
id:
  description: The target's id.
  type: str
  returned: when O(state=present)
name:
  description: The target's name.
  type: str
  returned: when O(state=present)
peer:
  description: The server that stores its backups, or null.
  type: str
  returned: when O(state=present)
peer_id:
  description: That server's id, or null.
  type: str
  returned: when O(state=present)
is_default:
  description: Whether backups of outputs go there.
  type: bool
  returned: when O(state=present)
lend_config:
  description: Whether hosts are handed the controller's credentials for it.
  type: bool
  returned: when O(state=present)
"""
