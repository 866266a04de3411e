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
  returned: when O(state=present)
launched:
  description: Whether its job has been started.
  type: bool
  returned: when O(state=present)
closed:
  description: Whether it is over and no longer tracked.
  type: bool
  returned: when O(state=present)
server:
  description: Where it runs, once it has been started.
  type: str
  returned: when O(state=present)
request_id:
  description: The id again, under the name of its option.
  type: str
  returned: when O(state=present)
name:
  description: The run's name.
  type: str
  returned: when O(state=present)
command:
  description: Its command, as words.
  type: list
  elements: str
  returned: when O(state=present)
agent:
  description: Who opened it.
  type: str
  returned: when O(state=present)
state:
  description: The state of its job, as in M(gpupool.core.job); V(pending) before the start.
  type: str
  returned: when O(state=present)
exit_code:
  description: Its job's exit code, or null.
  type: int
  returned: when O(state=present)
reason:
  description: Why its job ended as it did, or null.
  type: str
  returned: when O(state=present)
cause:
  description: The kind of that reason, such as V(out_of_memory), or null.
  type: str
  returned: when O(state=present)
claim_id:
  description: The run's claim, once it has been started.
  type: str
  returned: when O(state=present)
gpus:
  description: The UUIDs of the GPUs that it got.
  type: list
  elements: str
  returned: when O(state=present)
workspace:
  description: The run's workspace, once it has been started.
  type: str
  returned: when O(state=present)
pid:
  description: Its job's process.
  type: int
  returned: when O(state=present)
installed:
  description: What was installed for the run.
  type: list
  elements: str
  returned: when O(state=present)
versions:
  description: The versions of Python, torch, CUDA and the driver that it ran with.
  type: dict
  returned: when O(state=present)
started_at:
  description: When its job started.
  type: str
  returned: when O(state=present)
ended_at:
  description: When its job ended.
  type: str
  returned: when O(state=present)
backup:
  description: The run's backup, or null.
  type: dict
  returned: when O(state=present)
suggestions:
  description: What the memory knows about its failure.
  type: list
  elements: dict
  returned: when O(state=present)
is_unprotected:
  description: Whether its work would be lost if the server expired unattended.
  type: bool
  returned: when O(state=present)
"""
