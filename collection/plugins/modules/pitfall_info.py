# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The documentation of gpupool.core.pitfall_info; its action plugin does the work."""

from __future__ import annotations

DOCUMENTATION = """
module: pitfall_info
short_description: Search or list pitfalls
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Finds the pitfalls and notes that fit an error, a log or a question.
extends_documentation_fragment:
  - gpupool.core.pool
  - gpupool.core.pitfall_selection
options:
  query:
    description: The text to search for. Without it, pitfalls are listed. Of the filters, it takes O(server).
    type: str
  key:
    description: List only the pitfall with this key or title.
    type: str
"""

EXAMPLES = """
- name: Ask the memory
  gpupool.core.pitfall_info:
    query: DataLoader worker (pid 4711) is killed by signal Bus error
  register: known

- name: List the pitfalls with a tag
  gpupool.core.pitfall_info:
    tags: [dataloader]
  register: tagged
"""

RETURN = """
verdict:
  description: V(match), V(unsure) or V(none).
  type: str
  returned: with O(query)
hits:
  description: The best fits first, as M(gpupool.core.search_info) returns them.
  type: list
  elements: dict
  returned: with O(query)
pitfalls:
  description: The pitfalls, as M(gpupool.core.pitfall) returns one.
  type: list
  elements: dict
  returned: without O(query)
doubt:
  description: Why the verdict is only V(unsure); otherwise null.
  type: str
  returned: with O(query)
"""
