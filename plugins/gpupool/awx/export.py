"""The files of an AWX project."""

from __future__ import annotations

from typing import Any

from ..consoles.playbooks import playbook_of
from ..consoles.project import TARBALL, Files, as_yaml, requirement_of_ansible, shared_files
from ..consoles.settings import Settings
from .configuration import configuration
from .workflow import NODES

CONFIGURATION = "configure_awx.yml"


def awx_files(settings: Settings, organization: str, image: str) -> Files:
    usage = f"ansible-playbook {CONFIGURATION} -e key_file=KEY, with CONTROLLER_HOST and CONTROLLER_OAUTH_TOKEN set"
    return {
        **shared_files(),
        **{node.template.playbook: as_yaml(playbook_of(node.template, node.first)) for node in NODES},
        CONFIGURATION: as_yaml(configuration(settings, organization, image), usage),
        "execution-environment.yml": as_yaml(execution_environment(), "ansible-builder build --tag IMAGE"),
    }


def execution_environment() -> dict[str, Any]:
    """ansible-builder takes the Python requirements, ssh and rsync from the collection's own lists."""
    return {
        "version": 3,
        "images": {"base_image": {"name": "quay.io/centos/centos:stream9"}},
        "dependencies": {
            # The image's own Python is 3.9.
            "python_interpreter": {"package_system": "python3.12", "python_path": "/usr/bin/python3.12"},
            "ansible_core": {"package_pip": requirement_of_ansible()},
            "ansible_runner": {"package_pip": "ansible-runner>=2.4"},
            "galaxy": {"collections": [{"name": TARBALL, "type": "file"}]},
            # AWX loads the machine credential into ssh-agent.
            "system": ["openssh-clients [platform:rpm]", "rsync [platform:rpm]", "git-core [platform:rpm]"],
        },
        "additional_build_files": [{"src": TARBALL, "dest": "collections"}],
        # The entry point then gives a random uid the passwd entry without which ssh does not start.
        "options": {"relax_passwd_permissions": True},
    }
