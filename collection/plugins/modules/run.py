# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.run; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: run
short_description: Open or forget a run
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - >-
    A run is a claim, a workspace, a job and a backup under one request id. Opening an id again tells how far it
    got.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  state:
    description: V(absent) stops tracking a run whose output is not wanted, and touches nothing on its server.
    type: str
    choices: [present, absent]
    default: present
  request_id:
    description: The run's id. The default is a fresh one.
    type: str
  name:
    description: The run's name.
    type: str
  command:
    description: The command, as a list of words or a string that is split without a shell.
    type: raw
  among:
    description: Fail if the run is under way on a server other than these.
    type: list
    elements: str
  backup_to:
    description: The target or server that its backups go to, in place of the default target.
    type: str
  backup_dest:
    description: A folder on the controller that they go to.
    type: str
  backup_every:
    description: Back it up at this interval while it runs, such as V(30m). Whoever waits for the job does, or C(tick).
    type: raw
  backup_keep:
    description: How many of those backups are kept.
    type: int
    default: 3
  resume_from:
    description: A backup whose run gives the name and the command, where they are left out.
    type: str
  force:
    description: Forget another agent's run, or one whose job has not ended.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Open the run
  gpupool.core.run:
    request_id: digits-1
    name: digits
    command: python train.py
  register: digits

- name: Carry it out, unless an earlier play has started it
  when: not digits.launched
  block:
    - name: Claim a GPU for it
      gpupool.core.claim:
        task: digits
        run: "{{ digits.id }}"
      register: held

    - name: Sync the project
      gpupool.core.workspace:
        claim: "{{ held.id }}"
        src: digits

    - name: Train
      gpupool.core.job:
        claim: "{{ held.id }}"
        command: "{{ digits.command }}"
"""

RETURN = """
id:
  description: The request id.
  type: str
  returned: success
launched:
  description: Whether its job has been started.
  type: bool
  returned: success
closed:
  description: Whether it is over and no longer tracked.
  type: bool
  returned: success
server:
  description: Where it runs, once it has been started.
  type: str
  returned: success
"""
