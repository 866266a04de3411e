"""What holds for every method: its docstring, its types and the check of its arguments."""

import dataclasses
import inspect
import re
import subprocess
import sys
import typing
from collections.abc import Sequence

import pytest
from pydantic import BaseModel

from ansible_collections.gpupool.core.plugins.plugin_utils.benchmark.running import DEFAULT_SECONDS
from ansible_collections.gpupool.core.plugins.plugin_utils.history.period import DEFAULT_SINCE
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs import cancel
from ansible_collections.gpupool.core.plugins.plugin_utils.live import service
from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import DEFAULT_QUEUE
from ansible_collections.gpupool.core.plugins.plugin_utils.timers import schedule, tick
from gpupool import BadInput, Pool, types
from gpupool.api.claims import _Terms
from tests.api.surface import METHODS, parameters

# They only read, or take no name, so they raise just what the class's docstring says of every method.
NOTHING_SPECIAL = {
    "backups", "benchmarks", "datasets", "disks", "grants", "import_starter", "limits", "lockdowns", "mirrors",
    "missing_datasets", "notes", "paths", "pitfalls", "power_status", "prometheus_metrics", "quotas", "reservations",
    "timer",
}  # fmt: skip


def quoted(text):
    return set(re.findall(r"`(\w+)", text))


def test_each_docstring_says_what_it_does_what_its_arguments_mean_and_what_it_raises():
    faults = []
    for name, method in {**METHODS, "__init__": Pool.__init__}.items():
        text = inspect.getdoc(method) or ""
        explained = quoted(text) | quoted(Pool.__doc__)
        for other in re.findall(r"arguments are those of `(\w+)`", text):
            explained |= quoted(METHODS[other].__doc__)
        if not re.fullmatch(r"[A-Z].+\.", text.partition("\n")[0]):
            faults.append(f"{name} does not open with a line of whole sentences")
        faults += [f"{name} does not explain {each.name}" for each in parameters(method) if each.name not in explained]
        if parameters(method) and name not in NOTHING_SPECIAL and "raises" not in text.lower():
            faults.append(f"{name} does not say what it raises")
    assert faults == []


def classes_in(annotation, found):
    if isinstance(annotation, type) and "gpupool" in annotation.__module__ and annotation not in found:
        found.add(annotation)
        is_model = issubclass(annotation, BaseModel)
        fields = annotation.model_fields if is_model else [each.name for each in dataclasses.fields(annotation)]
        for name in fields:
            classes_in(fields[name].annotation if is_model else typing.get_type_hints(annotation)[name], found)
    for part in typing.get_args(annotation):
        classes_in(part, found)


def test_each_class_in_a_result_is_in_gpupool_types():
    found = set()
    for method in METHODS.values():
        for annotation in typing.get_type_hints(method).values():
            classes_in(annotation, found)
    public = [getattr(types, name) for name in types.__all__]
    assert types.GpuView in found
    assert [each for each in found if each not in public] == []
    assert not hasattr(types, "Nothing")


def test_a_string_where_a_list_is_wanted_is_bad_input(tmp_path):
    pool, tried = Pool(tmp_path / "memory"), 0
    for name, method in METHODS.items():
        hints = typing.get_type_hints(method)
        required = {
            each.name: {"claims": ["x"], "tasks": []}.get(each.name, "x")
            for each in parameters(method)
            if each.default is each.empty and each.kind != each.VAR_POSITIONAL
        }
        for argument, hint in hints.items():
            if typing.get_origin(hint) is Sequence or hint in (Sequence[str] | None, Sequence[str | int] | None):
                with pytest.raises(BadInput, match=f"{name}, argument {argument}: give a list"):
                    getattr(pool, name)(**required | {argument: "ab"})
                tried += 1
    assert tried > 60
    assert not (tmp_path / "memory").exists()


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda pool: pool.run("python train.py", name="n"), "run, argument command: give a list"),
        (lambda pool: pool.run(name="n"), "a new run needs a command$"),
        (lambda pool: pool.status(["a", "b"]), "status, argument servers: .* valid string"),
        (lambda pool: pool.claim(), "argument task: Missing"),
        (lambda pool: pool.claim(task="t", gpu=2), "argument gpu: Unexpected"),
        (lambda pool: pool.wait(None), "argument job: .*JobView.*valid string"),
        (lambda pool: pool.add_server("a", local=True, profile="mine"), "'shared' or 'rented'"),
        (lambda pool: pool.add_server("a", local=True, password=["s3cret"]), "argument password: [^3]*$"),
        (lambda pool: pool.set_server("a", tags=[]), "no server named 'a'"),
        (lambda pool: Pool(pool.memory, timeout=-1), "Pool, argument timeout"),
    ],
)
def test_a_mistake_is_named(tmp_path, mistake, message):
    with pytest.raises(BadInput, match=message):
        mistake(Pool(tmp_path / "memory"))


def test_what_the_signatures_spell_out_is_in_step():
    of_the_core = {
        ("submit", "queue"): DEFAULT_QUEUE,
        ("cancel", "grace"): cancel.DEFAULT_GRACE_SECONDS,
        ("tick", "grace"): tick.DEFAULT_GRACE_SECONDS,
        ("install_timer", "every"): schedule.DEFAULT_EVERY,
        ("start_dashboard", "port"): service.DEFAULT_PORT,
        ("start_dashboard", "every"): service.DEFAULT_EVERY,
        ("report", "since"): DEFAULT_SINCE,
        ("benchmark", "seconds"): DEFAULT_SECONDS,
    }
    for (name, argument), default in of_the_core.items():
        assert inspect.signature(METHODS[name]).parameters[argument].default == default
    terms = typing.get_type_hints(Pool.claim)
    assert typing.get_type_hints(_Terms) == {
        name: terms[name] for name in terms.keys() - {"server", "task", "start", "return"}
    }


def test_only_what_is_used_is_imported(tmp_path):
    def loaded_by(program):
        script = f"import sys, gpupool; {program}; print(*sys.modules)"
        return subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True)

    assert not re.search("pydantic|plugin_utils", loaded_by("from gpupool.types import Duration"))
    assert "plugin_utils" not in loaded_by("gpupool.Pool")
    loaded = loaded_by("gpupool.Pool(sys.argv[1]).notes()")
    assert "knowledge.notes" in loaded
    assert not re.search(r"\b(ansible|ansible_runner|typer|rich|apprise)\b|plugin_utils\.(jobs|backups|search)", loaded)
