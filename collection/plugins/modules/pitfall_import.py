# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.pitfall_import; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: pitfall_import
short_description: Import pitfalls from a file, or the starter set
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Adds and updates all rows in one commit. If a row is bad, it is named and nothing is imported.
  - A row means the pitfall with its C(key), or without one the pitfall with its title and scope.
  - The diff shows the first 100 pitfalls that change.
extends_documentation_fragment:
  - gpupool.core.pool
options:
  src:
    description: The file, on the controller. A relative path is looked for as M(ansible.builtin.copy) does.
    type: str
  format:
    description: The default goes by the file's suffix.
    type: str
    choices: [jsonl, json, yaml, markdown]
  unverified:
    description: Mark new pitfalls as not verified on this pool, and leave out the file's votes.
    type: bool
    default: false
  starter:
    description: Import the starter set in place of O(src). Those that were edited or removed are left so.
    type: bool
    default: false
  restore:
    description: With O(starter), bring back those that were removed.
    type: bool
    default: false
"""

EXAMPLES = """
- name: Load the team's pitfalls
  gpupool.core.pitfall_import:
    src: pitfalls.yml
  run_once: true

- name: Add the starter set
  gpupool.core.pitfall_import:
    starter: true
  run_once: true
"""

RETURN = """
added:
  description: How many are new.
  type: int
  returned: success
updated:
  description: How many changed.
  type: int
  returned: success
unchanged:
  description: How many were already on record as they are.
  type: int
  returned: success
masked:
  description: The rows in which a secret was masked.
  type: list
  elements: str
  returned: success
ignored_fields:
  description: The file's fields that pitfalls do not have.
  type: list
  elements: str
  returned: success
left_alone:
  description: How many of the starter set were edited or removed on this pool.
  type: int
  returned: success
"""
