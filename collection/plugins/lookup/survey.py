# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The answers to a survey, as a role's options."""

from __future__ import annotations

DOCUMENTATION = """
name: survey
short_description: Read an answer from an AWX or Semaphore survey as text, and give it a role option's type
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - The answer for the option C(NAME) is the variable C(survey_NAME). It is never templated, although Semaphore passes
    it as a plain extra variable.
  - A blank or missing answer gives the role's default. Lists are separated by commas, and requirements by spaces.
  - The playbooks that C(gpupool awx export) and C(gpupool semaphore export) write use it for every question.
options:
  _terms:
    description: Options of the role.
    type: list
    elements: str
    required: true
  role:
    description: The role of this collection whose argument spec has the options.
    type: str
    required: true
  required:
    description: Refuse a blank, even if the role has a default.
    type: bool
    default: false
  confine:
    description:
      - With V(path), the answer must be a path inside the playbook's folder, and its full path is returned.
      - V(source) also allows an address, or the name of a dataset.
    type: str
    choices: [path, source]
"""

EXAMPLES = """
- name: Read a list that was typed as text
  ansible.builtin.assert:
    that: lookup('gpupool.core.survey', 'claim_tags', role='claim') == ['fast', 'rented']
  vars:
    survey_claim_tags: fast, rented
"""

RETURN = """
_raw:
  description: The value of each option.
  type: list
  elements: raw
"""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.lookup import LookupBase

from ..module_utils.errors import PoolError
from ..plugin_utils.ansible_face.consoles import untemplated
from ..plugin_utils.surveys import in_project, question, source_in_project


class LookupModule(LookupBase):  # type: ignore[misc]
    def run(self, terms: list[str], variables: dict[str, Any] | None = None, **options: Any) -> list[Any]:
        self.set_options(direct=options)
        try:
            return [self._answer(option, variables or {}) for option in terms]
        except PoolError as error:
            raise AnsibleError(str(error)) from None

    def _answer(self, option: str, variables: Mapping[str, Any]) -> Any:
        asked = question(self.get_option("role"), option, self.get_option("required"))
        given = variables.get(asked.variable)
        # A launch through a server's API may give a real list.
        if isinstance(given, list):
            given = "\n".join(map(str, given)) if asked.type == "list" else shlex.join(map(str, given))
        value = asked.read(untemplated(given))
        if not (value and self.get_option("confine")):
            return value
        confine = in_project if self.get_option("confine") == "path" else source_in_project
        project = Path(variables["playbook_dir"])
        return (
            [confine(option, each, project) for each in value]
            if asked.type == "list"
            else confine(option, value, project)
        )
