# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.backup; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: backup
short_description: Save work, evacuate a server, or restore a backup
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Saves the output, logs and configuration of a run, a workspace or, with neither, each workspace of the server.
  - In the server's last hour it evacuates every workspace and dataset, to a drive, else a peer, else the controller.
  - Every file is verified by its hash before the copy is indexed.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pool.server
options:
  state:
    description:
      - V(restored) copies the backup O(id) to O(dest) or O(to_server), and V(verified) fails if it is damaged.
      - V(indexed) rebuilds the index from the manifests in O(to), or in every target and on the controller.
    type: str
    choices: [present, restored, verified, indexed]
    default: present
  run:
    description: The request id of a run whose job has ended.
    type: str
  workspace:
    description: The workspace's path on the host, where no run is named.
    type: str
  scope:
    description: With V(auto) the server's timer decides.
    type: str
    choices: [auto, outputs, evacuation]
    default: auto
  to:
    description: A target, a server or V(controller), in place of the usual choice.
    type: str
  summary:
    description: What it holds, for the index.
    type: str
  purpose:
    description: What the work was for, for the index.
    type: str
  id:
    description: The backup to restore or verify, or a run for its newest one.
    type: str
  dest:
    description: A folder on the controller to save or restore to; with O(to_server), a folder there.
    type: str
  to_server:
    description: The server to restore to. Without O(dest), that is to its C(projects) folder or its shared area.
    type: str
  salvage:
    description: With V(indexed), also close copies that were cut off, as partial backups.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Save the output of a run
  gpupool.core.backup:
    run: digits-1
    summary: The first model that converged
  register: saved

- name: Check that copy
  gpupool.core.backup:
    state: verified
    id: "{{ saved.id }}"

- name: Evacuate this server
  gpupool.core.backup:
    scope: evacuation

- name: Restore the run's newest backup on another
  gpupool.core.backup:
    state: restored
    id: digits-1
    to_server: lab2

- name: Index again the copies that the index has lost
  gpupool.core.backup:
    state: indexed
"""

RETURN = """
id:
  description: The backup's id.
  type: str
  returned: for one backup
location:
  description: Its folder, on the target that C(target) names.
  type: str
  returned: for one backup
scope:
  description: V(outputs) or V(evacuation).
  type: str
  returned: after saving or restoring
status:
  description: V(partial) if files were being written or are missing, else V(complete).
  type: str
  returned: after saving or restoring one backup
backups:
  description: Each backup that was made, found unchanged, or newly indexed.
  type: list
  elements: dict
  returned: for a whole server, and with V(indexed)
server:
  description: The server that the work is from.
  type: str
  returned: after saving or restoring
files:
  description: How many files it holds.
  type: int
  returned: after saving or verifying one backup
workspace:
  description: The folder that was saved.
  type: str
  returned: after saving one backup
run_id:
  description: The run that it belongs to, or null.
  type: str
  returned: after saving one backup
dataset:
  description: The dataset that it holds, or null for a workspace.
  type: dict
  returned: after saving one backup
summary:
  description: What it holds, as the index has it.
  type: str
  returned: after saving one backup
purpose:
  description: What the work was for.
  type: str
  returned: after saving one backup
size_bytes:
  description: The size of its files.
  type: int
  returned: after saving one backup
content_sha256:
  description: A hash of every file's name and content.
  type: str
  returned: after saving one backup
unfinished:
  description: The first few files that were being written.
  type: list
  elements: str
  returned: after saving one backup
missing:
  description: The first few files of which it has nothing.
  type: list
  elements: str
  returned: after saving one backup
storage:
  description: V(rclone), V(mount), V(peer) or V(controller).
  type: str
  returned: after saving one backup
target:
  description: The target or server that stores it, or V(controller).
  type: str
  returned: after saving one backup
holder_id:
  description: The id of the peer that stores it, or null.
  type: str
  returned: after saving one backup
connect:
  description: How to reach the place that stores it.
  type: str
  returned: after saving one backup
series:
  description: For an automatic copy its series, of which only the newest are kept; else null.
  type: str
  returned: after saving one backup
server_id:
  description: The id of RV(server).
  type: str
  returned: after saving one backup
agent:
  description: Who made it.
  type: str
  returned: after saving one backup
controller:
  description: The controller that made it.
  type: str
  returned: after saving one backup
created_at:
  description: When it was made.
  type: str
  returned: after saving one backup
sent_bytes:
  description: How much was transferred.
  type: int
  returned: after saving one backup
seconds:
  description: How long that took.
  type: float
  returned: after saving one backup
evacuation:
  description: What else was saved because the server is in its last hour, with its C(backups); else null.
  type: dict
  returned: after saving one backup
left_out:
  description: >-
    For one backup, the first few files that were too big to count as configuration. For a whole server, the datasets
    that can be downloaded again and had only the controller to go to.
  type: list
  elements: str
  returned: after saving
failures:
  description: What could not be saved. The task fails if there is any.
  type: list
  elements: str
  returned: after saving a whole server
intact:
  description: Whether every file matches the manifest.
  type: bool
  returned: when O(state=verified)
damaged:
  description: The files that do not.
  type: list
  elements: str
  returned: when O(state=verified)
to:
  description: The folder that it was restored to.
  type: str
  returned: when O(state=restored)
to_server:
  description: The server of that folder, or null for the controller.
  type: str
  returned: when O(state=restored)
restored:
  description: The files that were copied.
  type: list
  elements: str
  returned: when O(state=restored)
via:
  description: The way that they took.
  type: str
  returned: when O(state=restored)
found:
  description: How many manifests were found.
  type: int
  returned: when O(state=indexed)
"""
