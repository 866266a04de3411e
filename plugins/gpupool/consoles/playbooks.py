"""A template's playbook: the survey's answers, read as text, go to its role."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import Question

from .templates import CONFINED, Template

Task = dict[str, Any]

# Ansible would pass over a play without hosts and report success.
_POOL = (
    "{{ 'all' if groups['all'] else undef(hint='The inventory has no servers. "
    "Add some, and check that GPUPOOL_LOGIN names the agent who added them') }}"
)


def playbook_of(template: Template, first: Sequence[Task] = ()) -> list[dict[str, Any]]:
    answers = {asked.option: _answer(template, asked) for asked in template.questions()}
    role = {"name": f"gpupool.core.{template.role}", "tasks_from": template.entry_point}
    tasks = [*first, {"name": template.description, "ansible.builtin.import_role": role}]
    if template.shows:
        tasks.append({"name": "Show the result", "ansible.builtin.debug": {"msg": template.shows}, "run_once": True})
    play = {
        "name": template.title,
        "hosts": _POOL if template.on_pool else "localhost",
        "gather_facts": False,
        "strategy": "linear",
        # Said here too, so that the memory is never a default one even where the server's settings are missing.
        "vars": {"gpupool_service": True, **answers, **template.fixed},
        "tasks": tasks,
    }
    return [play]


def _answer(template: Template, asked: Question) -> str:
    options = f", confine='{CONFINED[asked.option]}'" if asked.option in CONFINED else ""
    options += ", required=true" if asked.spec.get("required") else ""
    otherwise = f" or {template.if_blank[asked.option]}" if asked.option in template.if_blank else ""
    return f"{{{{ lookup('gpupool.core.survey', '{asked.option}', role='{template.role}'{options}){otherwise} }}}}"
