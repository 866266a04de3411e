# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""Search as a lookup."""

from __future__ import annotations

DOCUMENTATION = """
name: search
short_description: Ask the memory about an error, a log or a question
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - Searches pitfalls, notes, datasets and backups, once for each term.
  - On a server of the pool, what is known about that server is preferred.
  - A workaround is returned as text. It is neither templated nor run.
extends_documentation_fragment:
  - gpupool.core.search
  - gpupool.core.search.memory
options:
  _terms:
    description: Errors, logs or questions. Each is text, a list of lines or a registered task result.
    type: list
    elements: raw
    required: true
"""

EXAMPLES = """
- name: Find a dataset
  ansible.builtin.debug:
    msg: "{{ lookup('gpupool.core.search', 'imagenet', kinds=['dataset']).hits }}"
"""

RETURN = """
_raw:
  description: For each term its C(verdict), C(hits) and the rest, as M(gpupool.core.search_info) returns them.
  type: list
  elements: dict
"""

from typing import Any

from ansible.plugins.lookup import LookupBase

from ..plugin_utils.ansible_face.asking import ask_from_template


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[Any], variables: dict[str, Any] | None = None, **options: Any) -> list[dict[str, Any]]:
        def variable(name: str) -> object:
            return self._templar.template((variables or {}).get(name))

        return [ask_from_template(term, options, variable) for term in terms]
