"""Holds what a module returned against its RETURN."""

# Ansible documents these once, for all modules.
_COMMON = {"changed", "failed", "msg", "warnings", "diff", "invocation", "attempts", "item", "ansible_loop_var"}
_COMMON |= {"failed_when_result", "stdout_lines", "stderr_lines"}
_TYPES = {"str": [str], "int": [int], "float": [int, float], "bool": [bool], "list": [list], "dict": [dict]}


def faults(documented, returned):
    own = returned.keys() - _COMMON - {returned.get("ansible_loop_var")}
    for key in sorted(own - documented.keys()):
        if not key.startswith("_ansible"):
            yield f"{key} is not documented"
    for key, entry in documented.items():
        if key in returned:
            yield from _faults_of(key, entry, returned[key])
        elif entry["returned"] == "success":
            yield f"{key} is missing after a success"


def _faults_of(path, entry, value):
    """Any value may be null. `contains` need not list every field, but what it lists must be there."""
    if value is None:
        return
    if type(value) not in _TYPES[entry["type"]]:
        yield f"{path} is a {type(value).__name__}, and documented as {entry['type']}"
    elif isinstance(value, list):
        for element in value:
            yield from _faults_of(f"{path}[]", entry | {"type": entry["elements"]}, element)
    elif isinstance(value, dict):
        for key, inner in entry.get("contains", {}).items():
            yield from _faults_of(f"{path}.{key}", inner, value[key]) if key in value else [f"{path}.{key} is missing"]
