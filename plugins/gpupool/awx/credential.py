"""The credential type that tells jobs and inventory updates where the memory is."""

from __future__ import annotations

from typing import Any

from ansible_collections.gpupool.core.plugins.plugin_utils import service

# Environment variable -> the field's label and help.
_FIELDS = {
    "GPUPOOL_MEMORY": ("Memory", "ssh://user@host:port/path, or a folder that is mounted into every job."),
    service.LOGIN: ("Logins", "The agent whose logins to the servers are used, with the machine credential's key."),
    service.VOLUME: ("Volume", "A folder that is mounted into every job, for backups and for jobs that wait."),
    service.MEMORY_HOST_KEYS: ("Host keys of the memory", "For an ssh:// memory, as ssh-keyscan prints them."),
}


def field_of(variable: str) -> str:
    return variable.removeprefix("GPUPOOL_").lower()


def inputs() -> dict[str, Any]:
    fields: list[dict[str, Any]] = [
        {"id": field_of(variable), "type": "string", "label": label, "help_text": text}
        for variable, (label, text) in _FIELDS.items()
    ]
    key = {
        "id": "memory_key",
        "type": "string",
        "label": "Private key for the memory",
        "help_text": "For an ssh:// memory, since an inventory update gets no machine credential. No passphrase.",
        "format": "ssh_private_key",
        "secret": True,
        "multiline": True,
    }
    return {"fields": [*fields, key], "required": ["memory", "login"]}


def injectors() -> dict[str, Any]:
    """AWX renders these, and leaves a blank field undefined."""
    environment = {variable: f"{{{{ {field_of(variable)} }}}}" for variable in _FIELDS}
    key_file = "{% if memory_key is defined %}{{ tower.filename }}{% endif %}"
    return {
        "env": {service.NAME: "awx", **environment, service.MEMORY_KEY: key_file},
        "file": {"template": "{{ memory_key }}"},
    }
