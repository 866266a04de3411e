# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Search as a filter."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from jinja2 import pass_context

DOCUMENTATION = """
name: search
short_description: Ask the memory about text or a task's result
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Searches pitfalls, notes, datasets and backups. Options are given by name.
  - On a server of the pool, what is known about that server is preferred.
  - A workaround is returned as text. It is neither templated nor run.
extends_documentation_fragment:
  - gpupool.core.search
  - gpupool.core.search.memory
options:
  _input:
    description:
      - Text, a list of lines, or a registered task result, of which the output and message are searched. Of a loop
        with failed items, only those are.
      - Where there is no text, the verdict is V(none).
    type: raw
    required: true
"""

EXAMPLES = """
- name: Train, and explain a failure
  block:
    - name: Train
      ansible.builtin.command: python3 bert/train.py
  rescue:
    - name: Show the fix
      ansible.builtin.debug:
        msg: "{{ known.hits[0].workaround }}"
      when: known.verdict == 'match'
      vars:
        known: "{{ ansible_failed_result | gpupool.core.search(kinds=['pitfall']) }}"
"""

RETURN = """
_value:
  description: The C(verdict), C(hits), C(doubt) and C(warnings), as M(gpupool.core.search_info) returns them.
  type: dict
"""


@pass_context
def search(variables: Any, query: object, /, **options: object) -> dict[str, Any]:
    # Late, so that ansible-doc can list the filter without the Python requirements.
    from ..plugin_utils.ansible_face.asking import ask_from_template

    return ask_from_template(query, options, variables.get)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {"search": search}
