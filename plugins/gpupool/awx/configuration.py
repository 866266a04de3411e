"""The playbook that sets the pool up in AWX 24.6, with the modules of awx.awx."""

from __future__ import annotations

from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils.surveys import LONGEST_ANSWER, Question

from ..consoles.playbooks import Task
from ..consoles.project import INVENTORY, Text
from ..consoles.settings import Settings
from ..consoles.templates import MULTILINE, TEMPLATES, TICK, Template
from . import credential, workflow

NAME = "gpupool"
MACHINE_CREDENTIAL = "gpupool ssh"


def configuration(settings: Settings, organization: str, image: str) -> list[dict[str, Any]]:
    own = {"organization": Text(organization)}
    tasks = [
        *_credentials(settings, own),
        *_sources(settings, own, image),
        *(_job_template(template, own, survey(template)) for template in TEMPLATES),
        *(_job_template(node.template, own, None) for node in workflow.NODES),
        *_workflow(own),
        _task(
            "schedule",
            name=TICK.title,
            unified_job_template=TICK.title,
            rrule=f"DTSTART:20250101T000000Z RRULE:FREQ=MINUTELY;INTERVAL={settings.tick_minutes}",
            **own,
        ),
    ]
    return [{"name": "Set gpupool up in AWX", "hosts": "localhost", "gather_facts": False, "tasks": tasks}]


def survey(template: Template) -> dict[str, Any] | None:
    items = [_item(template, asked) for asked in template.questions()]
    return {"name": template.title, "description": template.description, "spec": items} if items else None


def _item(template: Template, asked: Question) -> dict[str, Any]:
    required = bool(asked.spec.get("required"))
    item = {
        "variable": asked.variable,
        "question_name": template.label(asked),
        "question_description": asked.help,
        "required": required,
        "default": asked.default,
    }
    # AWX refuses a blank for a number or a choice, so only a choice with a default is not asked as text.
    if asked.choices and asked.default:
        return item | {"type": "multiplechoice", "choices": asked.choices}
    kind = "textarea" if asked.option in MULTILINE else "text"
    return item | {"type": kind, "min": int(required), "max": LONGEST_ANSWER}


def _credentials(settings: Settings, own: dict[str, Any]) -> list[Task]:
    given = {credential.field_of(variable): Text(value) for variable, value in settings.environment().items()}
    injectors = {
        kind: {name: Text(template) for name, template in templates.items()}
        for kind, templates in credential.injectors().items()
    }
    key = "{{ lookup('ansible.builtin.file', %s, rstrip=false) }}"
    # An update replaces all of a credential's inputs, so a key is given every time.
    memory_key = (
        {"memory_key": key % "memory_key_file | default(key_file)"} if settings.memory.startswith("ssh:") else {}
    )
    need_key = {
        "that": "key_file is defined",
        "fail_msg": "Name the private key that AWX is to log in with, as in -e key_file=/path/to/key",
        "quiet": True,
    }
    return [
        {"name": "Check that there is a key", "ansible.builtin.assert": need_key},
        _task("credential_type", name=NAME, kind="cloud", inputs=credential.inputs(), injectors=injectors),
        _task("credential", name=NAME, credential_type=NAME, inputs=given | memory_key, **own),
        _task(
            "credential",
            name=MACHINE_CREDENTIAL,
            credential_type="Machine",
            inputs={"ssh_key_data": key % "key_file"},
            **own,
        ),
    ]


def _sources(settings: Settings, own: dict[str, Any], image: str) -> list[Task]:
    return [
        _task(
            "execution_environment",
            name=NAME,
            image=Text(image),
            # Or the image of an upgrade, under the same tag, would never arrive. `localhost/` is in no registry.
            pull="missing" if image.startswith("localhost/") else "always",
            credential="{{ registry_credential | default(omit) }}",
            **own,
        ),
        _task(
            "project",
            name=NAME,
            scm_type="git",
            scm_url=Text(settings.repository),
            scm_branch=Text(settings.branch),
            credential="{{ scm_credential | default(omit) }}",
            default_environment=NAME,
            # A job template is refused unless AWX has seen its playbook.
            update_project=True,
            wait=True,
            **own,
        ),
        _task("inventory", name=NAME, **own),
        _task(
            "inventory_source",
            name=NAME,
            inventory=NAME,
            source="scm",
            source_project=NAME,
            source_path=INVENTORY,
            credential=NAME,
            execution_environment=NAME,
            overwrite=True,
            overwrite_vars=True,
            update_on_launch=True,
            update_cache_timeout=60,
            **own,
        ),
        # A job waits for the update of its inventory, which costs a container and may fail. A tick should not.
        _task("inventory", name=f"{NAME} controller", description="Empty, for templates that choose no host", **own),
    ]


def _job_template(template: Template, own: dict[str, Any], questions: dict[str, Any] | None) -> Task:
    return _task(
        "job_template",
        name=template.title,
        description=template.description,
        project=NAME,
        playbook=template.playbook,
        inventory=NAME if template.on_pool else f"{NAME} controller",
        credentials=[NAME, MACHINE_CREDENTIAL],
        execution_environment=NAME,
        allow_simultaneous=True,
        survey_enabled=bool(questions),
        **({"survey_spec": questions} if questions else {}),
        **own,
    )


def _workflow(own: dict[str, Any]) -> list[Task]:
    whole = _task(
        "workflow_job_template",
        name=workflow.NAME,
        description="Start, wait, back up and release, also when the job fails",
        allow_simultaneous=True,
        survey_enabled=True,
        survey_spec=survey(workflow.START),
        **own,
    )
    # The last one first, since a node can lead only to one that exists.
    nodes = [
        _task(
            "workflow_job_template_node",
            identifier=node.identifier,
            workflow_job_template=workflow.NAME,
            unified_job_template=node.template.title,
            lookup_organization=own["organization"],
            **{f"{outcome}_nodes": [following] for outcome, following in node.then.items()},
            **own,
        )
        for node in reversed(workflow.NODES)
    ]
    return [whole, *nodes]


def _task(module: str, **arguments: Any) -> Task:
    subject = arguments.get("name") or arguments["identifier"]
    return {"name": f"Set up the {module.replace('_', ' ')} {subject}", f"awx.awx.{module}": arguments}
