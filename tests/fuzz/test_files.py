"""A damaged file gives valid records or BadInput, and what gpupool writes is read back the same."""

import io
import json
from contextlib import suppress

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import EnvironmentRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.request import read_request
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.files import render
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.importing import import_pitfalls
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_file import read_tasks
from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.lists import read_list
from ansible_collections.gpupool.core.plugins.plugin_utils.reading.yaml_values import read_documents
from ansible_collections.gpupool.core.plugins.plugin_utils.servers import declaration
from ansible_collections.gpupool.core.plugins.plugin_utils.workspaces.source import source_files
from gpupool import BadInput
from tests.fuzz.damage import PIECES, damaged, damaged_document, fuzzed
from tests.proxies.test_lists import CLASH, URIS

PITFALL = {
    "key": "nccl-hang",
    "title": "NCCL hangs",
    "description": "显存不足\nat step 3",
    "workaround": "Set `NCCL_P2P_DISABLE=1`",
    "severity": "critical",
    "tags": ["nccl", "net"],
    "seen_on": {"driver": "550.1"},
    "verified": True,
    "votes": {"ada": True},
    "created_at": "2024-03-14T10:00:00Z",
}
TASKS = """\
defaults: &usual {duration: 2h, tags: [a, b]}
tasks:
  - {name: train, gpus: 4, gpu_memory: 80GB, cores: 0.5, datasets: [imagenet], stop_when_overdue: yes}
  - <<: {ram: 200}
    name: eval
    count: 3
"""
POOL = """\
x-usual: &usual {profile: rented, tags: [a, 机房]}
servers:
  rental:  # Ours.
    <<: *usual
    ssh: ssh -p 2222 root@a.invalid
    expires: 2030-01-31 18:00
    hourly_price: 1.5
    exclude_gpus: [0, 1.2]
  old:
    state: absent
"""
REQUIREMENTS = """\
--extra-index-url https://ada:pw@a.invalid/simple  # Ours.
tqdm[all]>=4.0,<5 ; python_version < "3.13" \\
    --hash=sha256:ab12
-e git+https://a.invalid/x.git@v1#egg=x&subdirectory=y
y @ https://a.invalid/y-1.0-py3-none-any.whl
-f /wheels
"""
PYPROJECT = """\
[project]
name = "p"
requires-python = ">=3.9"
dependencies = ["tqdm>=4", "x @ https://a.invalid/x.zip"]
[project.optional-dependencies]
all = ["p[plot]; os_name == 'posix'"]
plot = ["matplotlib"]
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("my 文件")


def saved(path, text):
    path.write_bytes(text.encode())
    return path


def check_import(folder, text, file_format):
    with suppress(BadInput):
        result = import_pitfalls(Context(folder / "none", "ada", dry_run=True), io.BytesIO(text.encode()), file_format)
        for _, pitfall in result.changes:
            assert pitfall.title and pitfall.workaround
            assert type(pitfall).model_validate_json(pitfall.model_dump_json()) == pitfall


@pytest.mark.parametrize("file_format", ["jsonl", "json", "yaml", "markdown"])
@fuzzed
@given(st.data())
def test_a_damaged_file_of_pitfalls(folder, file_format, data):
    text = render([PITFALL, PITFALL | {"key": "other"}], file_format)
    check_import(folder, data.draw(damaged(text)), file_format)


@fuzzed
@given(damaged_document(PITFALL))
def test_a_pitfall_with_junk_in_its_fields(folder, row):
    check_import(folder, json.dumps(row), "jsonl")


TEXTS = st.lists(st.sampled_from([each for each in PIECES if len(each) < 50]), max_size=4).map("".join)
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=8)


@fuzzed
@given(VALUES, st.booleans())
def test_yaml_is_read_as_pyyaml_wrote_it(value, flow):
    document = {"first": value, "an alias of it": value}
    assert read_documents(yaml.dump(document, Dumper=yaml.CSafeDumper, default_flow_style=flow)) == [document]


@fuzzed
@given(damaged(TASKS) | damaged_document(yaml.safe_load(TASKS)).map(json.dumps))
def test_a_damaged_file_of_tasks(text):
    with suppress(BadInput):
        tasks = read_tasks(io.BytesIO(text.encode()))
        assert len({task.name for task in tasks}) == len(tasks) > 0
        assert all(task.gpus >= 0 and 0 <= task.ram_mib <= 2**40 for task in tasks)


@fuzzed
@given(damaged(CLASH, URIS))
def test_a_damaged_list_of_proxies(text):
    with suppress(BadInput):
        for entry in read_list(text.encode(), "the list")[0]:
            assert entry.line > 0 and (isinstance(entry.address, str) or 0 < entry.address.port < 65536)


@pytest.fixture(scope="module")
def empty_pool(folder):
    context = Context(folder / "memory", "ada")
    import_pitfalls(context, io.BytesIO(json.dumps(PITFALL).encode()))
    return context


@fuzzed
@given(text=damaged(POOL))
@example(text="servers: {a: {state: !!int , local: true}}")
def test_a_damaged_declaration(folder, empty_pool, text):
    """A dry run contacts no host. After an export of an empty pool, the file declares none."""
    path, planning = saved(folder / "pool.yml", text), Context(folder / "memory", "ada", dry_run=True)
    with suppress(BadInput):
        declaration.apply_declaration(planning, path)
    try:
        declaration.export_declaration(empty_pool, path)
    except BadInput:
        assert path.read_bytes() == text.encode()
    else:
        servers = read_documents(path.read_text())[0].get("servers")
        assert all(entry["state"] == "absent" for entry in (servers or {}).values())


@pytest.mark.parametrize(
    ("name", "sample"), [("requirements.txt", REQUIREMENTS), ("pyproject.toml", PYPROJECT)], ids=["txt", "toml"]
)
@fuzzed
@given(st.data())
def test_damaged_requirements(folder, name, sample, data):
    path, extras = saved(folder / name, data.draw(damaged(sample))), ["all"] * name.endswith(".toml")
    with suppress(BadInput):
        wanted = read_request(EnvironmentRequest(requirements=[str(path)], extras=extras, source_root=folder))
        assert all("\n" not in entry.within("/src").line() for entry in wanted.entries)


@pytest.mark.filterwarnings("ignore:Possible nested set")
@fuzzed
@given(text=damaged("# Outputs\n*.log\n!keep[0-9].log\n/data/**/raw/\n\\#x\\ \n"))
@example(text="[a-Z]*.log")
def test_a_damaged_ignore_file(folder, text):
    (source := folder / "src").mkdir(exist_ok=True)
    saved(source / ".gitignore", text)
    saved(source / "a.log", "")
    with suppress(BadInput):
        assert set(source_files(source)) <= {".gitignore", "a.log"}
