# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.disk; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: disk
short_description: Mount a folder of a peer
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Mounts by sshfs or NFS, never over a folder that holds anything or over another mount.
  - A recorded mount that has gone or died is made again. An option that is left out keeps its recorded value.
  - Do not use C(become). An sshfs mount is open only to the account that made it, and NFS runs C(sudo -n) itself.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description:
      - V(absent) unmounts it and withdraws its key or export. The files stay on the peer.
      - While processes hold the mount, that fails and names them.
    type: str
    choices: [present, absent]
    default: present
  path:
    description: An empty or new folder on the server.
    type: str
    required: true
  peer:
    description: The server that lends its disk. The default is the best one with room.
    type: str
  folder:
    description: The folder on O(peer). The default is one under C(lent/) in its data root.
    type: str
  size:
    description: The room that must be free, such as V(500GB). A bare number counts GB. Nothing is reserved.
    type: raw
  method:
    description: V(sshfs) unless given. V(nfs) needs root, or sudo without a password, on both servers.
    type: str
    choices: [sshfs, nfs]
  read_only:
    description: Have the peer refuse writes.
    type: bool
  address:
    description: C(HOST) or C(HOST:PORT) at which the server reaches O(peer), if not where the controller does.
    type: str
  force:
    description:
      - Mount from a peer that is disabled or expires too soon.
      - With O(state=absent), detach a mount that is in use, and forget one whose server or peer does not answer.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Borrow 500 GB from whichever peer has it
  gpupool.core.disk:
    path: ~/scratch
    size: 500GB

- name: Give it back
  gpupool.core.disk:
    path: ~/scratch
    state: absent
"""

RETURN = """
path:
  description: Where it is mounted.
  type: str
  returned: success
peer:
  description: The server that has the files.
  type: str
  returned: when O(state=present)
folder:
  description: Where they are on the peer.
  type: str
  returned: when O(state=present)
free_bytes:
  description: The room there.
  type: int
  returned: when O(state=present)
was:
  description: C(mounted), C(dead) or C(gone) for a mount that was recorded already, else null.
  type: str
  returned: when O(state=present)
server:
  description: The server that borrows.
  type: str
  returned: success
method:
  description: V(sshfs) or V(nfs).
  type: str
  returned: when O(state=present)
read_only:
  description: Whether the peer refuses writes.
  type: bool
  returned: when O(state=present)
address:
  description: Where the server dials the peer, or null if that is where the controller does.
  type: str
  returned: when O(state=present)
mount_point:
  description: RV(path), with its links followed.
  type: str
  returned: when O(state=present)
asked_folder:
  description: RV(folder), before its links were followed.
  type: str
  returned: when O(state=present)
source:
  description: Its name in the server's mount table.
  type: str
  returned: when O(state=present)
account:
  description: The account that has mounted it.
  type: str
  returned: when O(state=present)
peer_account:
  description: The account that lends it.
  type: str
  returned: when O(state=present)
agent:
  description: Who asked for it.
  type: str
  returned: when O(state=present)
created_at:
  description: When it was recorded.
  type: str
  returned: when O(state=present)
id:
  description: The mount's id.
  type: str
  returned: when O(state=present)
server_id:
  description: The borrower's id.
  type: str
  returned: when O(state=present)
peer_id:
  description: The lender's id.
  type: str
  returned: when O(state=present)
mount:
  description: The record that was removed, with the fields above; null if there was none.
  type: dict
  returned: when O(state=absent)
"""
