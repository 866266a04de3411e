# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.server; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: server
short_description: Add, change, drain, disable or remove a server
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - >-
    Enrols a server: pins its host key, settles how to log in and finds its Python.
  - >-
    An option that is left out keeps its value. The host is contacted only when the way into it changes, and never
    in check mode.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  name:
    description: The server's name in the pool.
    type: str
    required: true
  state:
    description: Removing a server touches nothing on it, and purges its backup index; see O(backups).
    type: str
    choices: [present, absent]
    default: present
  ssh:
    description: A connect string as a provider shows it, C(user@host:port), or an ssh_config alias.
    type: str
  local:
    description: The server is the controller itself.
    type: bool
  password:
    description: Used once, to install a key. It is never stored.
    type: str
  password_env:
    description: The environment variable that holds the password. Its name is stored where the host refuses keys.
    type: str
  install_key:
    description: With V(false), keep using O(password_env) and install no key.
    type: bool
    default: true
  repin:
    description: Trust the host key that the server has now.
    type: bool
    default: false
  python:
    description: The host's main Python. V(auto) looks for it again.
    type: str
  data_root:
    description: Where workspaces, the shared area and caches go. For a new login, the home folder.
    type: str
  lease_dir:
    description: >-
      The lease folder on the host, which all its users must share. For a new server, C(/var/tmp/gpupool-
      leases).
    type: str
  profile:
    description: V(rented) installs into the main Python. V(shared), which a new server has, never does.
    type: str
    choices: [shared, rented]
  engine:
    description: >-
      V(slurm) marks a login node, which takes jobs and no claims; there is a warning if C(sbatch) is not found.
      A new server is V(plain). It cannot change while the server has claims or jobs.
    type: str
    choices: [plain, slurm]
  draining:
    description: A draining server keeps its claims and jobs, which can be extended, and takes no new ones.
    type: bool
  shutdown_after_evacuation:
    description: Lets a tick shut a rented server down in its last hour, once it is idle and its evacuation is verified.
    type: bool
  one_job_at_a_time:
    description: A job waits while another is on the server, however many GPUs are free.
    type: bool
  enabled:
    description: A disabled server keeps its claims and takes no new ones.
    type: bool
  expires:
    description: >-
      A duration, a date with its year first, or V(none). The same duration again does not restart the
      countdown. A new expiry brings a retired server back.
    type: raw
  tags:
    description: Replaces the server's tags.
    type: list
    elements: str
  provider:
    description: Who rents it out; V(none) clears it.
    type: str
  hourly_price:
    description: Its price; among equals, the cheaper server is chosen.
    type: float
  exclude_gpus:
    description: Indexes or UUIDs of GPUs that are kept out of the pool.
    type: list
    elements: str
  force:
    description: Remove it although it has claims or unsaved output.
    type: bool
    default: false
  backups:
    description: >-
      Whether a removal purges or keeps the index entries of its backups that are stored elsewhere. Where there are
      any, removal fails without this and changes nothing. No file is deleted either way.
    type: str
    choices: [purge, keep]
"""

EXAMPLES = """
- name: Enrol a rented machine
  gpupool.core.server:
    name: rental
    ssh: ssh -p 2222 root@203.0.113.7
    password_env: RENTAL_PASSWORD
    profile: rented
    expires: 6h

- name: Drain it, and wait until its work is done
  gpupool.core.server:
    name: rental
    draining: true
  register: drained
  until: not drained.remaining
  retries: 60
  delay: 60

- name: Remove it, and keep its backups listed
  gpupool.core.server:
    name: rental
    state: absent
    backups: keep
"""

RETURN = """
name:
  description: The server's name.
  type: str
  returned: success
id:
  description: Its id, which outlasts a change of address.
  type: str
  returned: success
server:
  description: Its settings, with the fingerprints of its host keys.
  type: dict
  returned: success
remaining:
  description: A sentence for each claim and job that the memory still has on a draining server.
  type: list
  elements: str
  returned: success
purged_backups:
  description: The ids that a removal took out of the backup index.
  type: list
  elements: str
  returned: success
kept_backups:
  description: The ids of its backups that a removal left in the index.
  type: list
  elements: str
  returned: success
"""
