# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.search_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: search_info
short_description: Ask the memory about an error, a log or a question
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Searches pitfalls, notes, datasets and backups. A workaround is returned as text, and never run.
  - On a server of the pool, what is known about that server is preferred.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.search
options:
  query:
    description: An error line, a log or plain words. Give either this or O(path).
    type: str
  path:
    description:
      - A log file on the controller. A relative path is looked for beside the playbook, then where Ansible was started.
    type: str
seealso:
  - plugin: gpupool.core.search
    plugin_type: filter
  - plugin: gpupool.core.pitfalls
    plugin_type: callback
"""

EXAMPLES = """
- name: Look for a known cause in a log
  gpupool.core.search_info:
    path: logs/train.log
    kinds: [pitfall]
  register: known

- name: Show the fix
  ansible.builtin.debug:
    msg: "{{ known.hits[0].workaround }}"
  when: known.verdict == 'match'
"""

RETURN = """
verdict:
  description: V(match) if the first hit is the answer, V(unsure) if the hits only come close, else V(none).
  type: str
  returned: success
doubt:
  description: Why the verdict is only V(unsure); otherwise null.
  type: str
  returned: success
hits:
  description: The best fits first.
  type: list
  elements: dict
  returned: success
  contains:
    kind:
      description: V(pitfall), V(note), V(dataset) or V(backup).
      type: str
    key:
      description: The entry's key or id.
      type: str
    title:
      description: The entry in a line.
      type: str
    workaround:
      description: The fix; for a note its text, and for a dataset or backup where it is.
      type: str
    score:
      description: Higher is better.
      type: float
    line:
      description: The line of the query that matched, with secrets masked.
      type: str
    server:
      description: The server that it concerns, or null.
      type: str
    provider:
      description: The provider that it concerns, or null.
      type: str
    verified:
      description: False until an imported workaround has worked on this pool.
      type: bool
"""
