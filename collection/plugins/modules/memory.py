# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.memory; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: memory
short_description: Save the memory to a snapshot, restore it, or merge another into it
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Works on a local or an C(ssh://) memory, from the controller. In a play with several hosts, use C(run_once).
  - A snapshot is one private file with the documents and logs as of one moment.
  - A restore is all or nothing. A merge deletes nothing, and warns of each conflict.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description:
      - V(saved) writes the memory to O(path), V(restored) makes the memory what O(path) holds, and V(merged) adds
        what O(path) holds to the memory.
    type: str
    choices: [saved, restored, merged]
    default: saved
  path:
    description:
      - The snapshot file, on the controller. For V(merged) it may also be a memory's folder or URL.
      - A relative path is saved in the playbook's folder, and looked for as M(ansible.builtin.copy) does.
    type: str
    required: true
  force:
    description:
      - For V(restored), replace a memory that holds something else. That is kept as a snapshot in its folder.
      - For V(saved), replace a file that is not an earlier snapshot of this memory.
    type: bool
    default: false
  cached:
    description: For V(saved), save the local copy of an C(ssh://) memory without asking its host.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Bring a laptop's own memory into the team's
  gpupool.core.memory:
    memory: ssh://team@lab1/~/gpupool
    path: ~/.local/share/gpupool/memory
    state: merged

- name: Keep a snapshot of the team's memory
  gpupool.core.memory:
    memory: ssh://team@lab1/~/gpupool
    path: ~/backups/gpupool-memory.json.gz

- name: Restore that snapshot into a new folder
  gpupool.core.memory:
    memory: ~/restored-memory
    path: ~/backups/gpupool-memory.json.gz
    state: restored
"""

RETURN = """
after:
  description: The number of records of each kind in the snapshot.
  type: dict
  returned: for V(saved) and V(restored)
kept:
  description: The snapshot of what a forced restore replaced, on the memory's machine.
  type: str
  returned: for V(restored)
added:
  description: The records that were new, each with C(kind), C(key), C(title) and C(server).
  type: list
  elements: dict
  returned: for V(merged)
updated:
  description: The records that changed.
  type: list
  elements: dict
  returned: for V(merged)
conflicts:
  description: Where the two differ, each with C(reason), C(kept), and the values C(ours) and C(theirs).
  type: list
  elements: dict
  returned: for V(merged)
memory:
  description: Where the memory is.
  type: str
  returned: success
file:
  description: The snapshot's full path.
  type: str
  returned: for V(saved) and V(restored)
before:
  description: The number of records of each kind in what was replaced.
  type: dict
  returned: for V(saved) and V(restored)
source:
  description: What was merged in.
  type: str
  returned: for V(merged)
left_out:
  description: The records that had been removed here, and were not brought back.
  type: list
  elements: dict
  returned: for V(merged)
servers:
  description: For each server's name there, its name here.
  type: dict
  returned: for V(merged)
finished:
  description: How many finished claims and runs were copied to the logs.
  type: int
  returned: for V(merged)
"""
