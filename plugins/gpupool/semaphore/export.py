"""The files of a Semaphore project, around a backup that `POST /api/projects/restore` takes."""

from __future__ import annotations

import json
from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils import service
from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import COLLECTION, Question

from ..consoles.project import INVENTORY, MARK, Files, requirement_of_ansible, shared_files
from ..consoles.settings import Settings
from ..consoles.templates import TEMPLATES, TICK, Template

NAME = "gpupool"
BACKUP = "semaphore-project.json"
_SSH_KEY = "gpupool ssh"
_REPOSITORY_KEY = "gpupool repository"


def semaphore_files(settings: Settings) -> Files:
    libraries = (COLLECTION / "requirements.txt").read_text(encoding="utf-8")
    return {
        **shared_files(),
        BACKUP: (json.dumps(project(settings), indent=2) + "\n").encode(),
        "semaphore-requirements.txt": f"# {MARK}\n{requirement_of_ansible()}\n{libraries}".encode(),
    }


def project(settings: Settings) -> dict[str, Any]:
    """Semaphore passes over the keys that it does not know, so this has those of 2.10 and of later versions."""
    # The official image's ansible.cfg names a `yaml` callback that crashes under ansible-core 2.19.
    variables = {service.NAME: "semaphore", **settings.environment(), "ANSIBLE_STDOUT_CALLBACK": "default"}
    repository = {"git_url": settings.repository, "git_branch": settings.branch, "ssh_key": _REPOSITORY_KEY}
    # Not a template's `cron`, which 2.10 restores as a check for new commits.
    schedule = {"cron_format": f"*/{settings.tick_minutes} * * * *", "active": True}
    return {
        "comment": MARK,
        "meta": {"name": NAME, "alert": False, "max_parallel_tasks": 0, "type": ""},
        # A backup carries no secrets; they are filled in after the import.
        "keys": [{"name": _SSH_KEY, "type": "ssh"}, {"name": _REPOSITORY_KEY, "type": "none"}],
        "repositories": [{"name": NAME, **repository}],
        "inventories": [{"name": NAME, "type": "file", "inventory": INVENTORY, "ssh_key": _SSH_KEY}],
        # With an empty `json`, Semaphore would drop a survey's answers.
        "environments": [{"name": NAME, "json": "{}", "env": json.dumps(variables)}],
        "views": [],
        "templates": [_template(template) for template in TEMPLATES],
        "schedules": [{"name": TICK.title, "template": TICK.title, **schedule}],
        "integrations": [],
        "integration_aliases": [],
    }


def _template(template: Template) -> dict[str, Any]:
    return {
        "name": template.title,
        "description": template.description,
        "app": "ansible",
        "type": "",
        "playbook": template.playbook,
        "repository": NAME,
        "inventory": NAME,
        # Later versions take a list.
        "environment": NAME,
        "environments": [NAME],
        "arguments": "[]",
        "allow_override_args_in_task": False,
        # Otherwise a second experiment waits for the first.
        "allow_parallel_tasks": True,
        "suppress_success_alerts": template is TICK,
        "survey_vars": [_survey_variable(template, asked) for asked in template.questions()],
    }


def _survey_variable(template: Template, asked: Question) -> dict[str, Any]:
    return {
        "name": asked.variable,
        "title": template.label(asked),
        "description": asked.help + (f" Blank means {asked.default}." if asked.default else ""),
        "required": bool(asked.spec.get("required")),
        "type": "enum" if asked.choices else "int" if asked.type == "int" else "",
        "values": [{"name": choice, "value": choice} for choice in asked.choices],
    }
