"""Each text goes into each text field of a call that is otherwise good. A face lists its calls and fields itself."""

import json
from dataclasses import dataclass

from .reasons import CANNOT_SUCCEED, PATHS, SHELL, may_change
from .samples import EVERY, RENDERED, obeyed

# For a required field, where the call's own entry has nothing.
USUAL = {
    **dict.fromkeys(("server", "server_id"), "one"),
    **dict.fromkeys(("job", "job_id", "request_id"), "done"),
    **dict.fromkeys(("claim", "claim_id"), "{claim}"),
    **dict.fromkeys(("backup", "backup_id"), "{backup}"),
    **dict.fromkeys(("name", "key", "topic", "query"), "thing"),
    **dict.fromkeys(("task", "text", "title", "description", "workaround"), "some words"),
    "workspace": "{workspace}",
    "duration": "1h",
}


@dataclass
class Call:
    name: str
    # Each text field, with `str`, `list` or `dict` for its shape.
    fields: dict
    required: list
    # By the name of a call, what makes it a good one; by CALL.FIELD, what that field needs changed, None to drop it.
    table: dict

    def good(self, world, field=None):
        given = self.table.get(self.name, {}) | self.table.get(f"{self.name}.{field}", {})
        if field == "tags" and "servers" in self.fields:  # One chooses by either.
            given |= {"servers": None}
        arguments = {name: USUAL.get(name) for name in self.required} | given
        return world.fill({name: value for name, value in arguments.items() if value is not None})

    def with_text(self, world, field, text):
        return self.good(world, field) | {field: {str: text, list: [text], dict: {"WORD": text}}[self.fields[field]]}


@dataclass
class Outcome:
    refused: bool
    said: str


def holds(said, text):
    return any(form in said for form in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1]))


def fault_of(field, outcome, remembered="", paths=(), exactly=None):
    """None where the text did nothing, and was refused, only looked for, or remembered `exactly`."""
    if found := [name for name in obeyed(paths) if not (name == "UP" and field in PATHS)]:
        return f"made {found}"
    if RENDERED in outcome.said + remembered:
        return "was rendered"
    if outcome.refused:
        return (
            None if outcome.said.strip() and "Traceback" not in outcome.said else f"got no clear error: {outcome.said}"
        )
    if exactly and remembered and not holds(remembered, exactly):
        return "was changed, with no reason in reasons.py"
    return None


def sweep(world, calls, perform, samples, fewer=()):
    """The calls in `fewer` get one sample. Without each good call, a face that refused everything would pass."""
    faults = []
    for call in calls:
        good = perform(call, call.good(world))
        world.reset()
        if good.refused and call.name not in CANNOT_SUCCEED:
            faults.append(f"{call.name} fails with no odd text: {good.said}")
        for field in call.fields:
            for sample in ["syntax"] if call.name in fewer else samples:
                if field in SHELL and sample != "option":
                    continue
                text = EVERY[sample]
                try:
                    outcome = perform(call, call.with_text(world, field, text))
                    exactly = None if may_change(field, sample) else text
                    fault = fault_of(field, outcome, world.remembered(), world.paths(), exactly)
                except Exception as error:
                    fault = f"raised {error!r}"
                world.reset()
                faults += [f"{call.name}.{field}: {sample} {fault}"] if fault else []
    assert not faults, "\n".join(faults)
