"""Every file that users give goes through one reader, so each takes the same forms and has its limits."""

import gzip
import io
import os
import threading

import pytest

from ansible_collections.gpupool.core.plugins.plugin_utils.context import Context
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.models import EnvironmentRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.request import read_request
from ansible_collections.gpupool.core.plugins.plugin_utils.jobs.request import JobRequest
from ansible_collections.gpupool.core.plugins.plugin_utils.knowledge.importing import import_pitfalls
from ansible_collections.gpupool.core.plugins.plugin_utils.memory import contents
from ansible_collections.gpupool.core.plugins.plugin_utils.planning.task_file import read_tasks
from ansible_collections.gpupool.core.plugins.plugin_utils.proxies.importing import import_proxies
from ansible_collections.gpupool.core.plugins.plugin_utils.reading.text import read_text
from ansible_collections.gpupool.core.plugins.plugin_utils.reading.yaml_values import read_documents
from ansible_collections.gpupool.core.plugins.plugin_utils.search.ask import read_query
from ansible_collections.gpupool.core.plugins.plugin_utils.servers import declaration
from ansible_collections.gpupool.core.plugins.plugin_utils.status.filters import Filter
from gpupool import BadInput


def planning(path):
    return Context(path.parent / "memory", "ada", dry_run=True)


def requirements(path, extras=()):
    return read_request(EnvironmentRequest(requirements=[str(path)], extras=list(extras))).entries


# A reader that gives the names in a file, and a file with the name 010.
FILES = {
    "pitfalls.yml": (
        lambda path: [new.title for _, new in import_pitfalls(planning(path), path).changes],
        "- title: 010\n  description: 显存不足\n  workaround: w\n",
    ),
    "tasks.yml": (lambda path: [task.name for task in read_tasks(path)], "# 训练\n- name: 010\n  gpus: 2\n"),
    "pool.yml": (
        lambda path: [change.name for change in declaration.apply_declaration(planning(path), path)[0]],
        "servers:\n  010:\n    ssh: box.invalid\n    tags: [机房]\n",
    ),
    "clash.yml": (
        lambda path: import_proxies(planning(path), path).added,
        "proxies:  # 香港\n- name: 010\n  type: http\n  server: a.invalid\n  port: 80\n",
    ),
    "requirements.txt": (lambda path: [entry.name for entry in requirements(path)], "# 依赖\n010>=1\n"),
    "pyproject.toml": (
        lambda path: [entry.name for entry in requirements(path)],
        '[project]  # 依赖\ndependencies = ["010"]\n',
    ),
}
READERS = {name: read for name, (read, _) in FILES.items()} | {"log": read_query, "snapshot": contents.of_snapshot}
BOMB = "x-0: &0 [x]\n" + "".join(f"x-{n + 1}: &{n + 1} [{f'*{n}, ' * 9}]\n" for n in range(12))


@pytest.fixture
def folder(tmp_path):
    (made := tmp_path / "my 文件").mkdir()
    return made


@pytest.mark.parametrize("name", FILES)
def test_the_forms_in_which_a_file_is_saved(folder, name):
    (read, text), path = FILES[name], folder / name
    for saved in (text, "\ufeff" + text.replace("\n", "\r\n"), text.replace("\n", "\r"), text.replace("\n", " \n\n")):
        path.write_bytes(saved.encode())
        assert read(path) == ["010"]
    for encoding in ("utf-16", "gbk"):
        path.write_bytes(text.encode(encoding))
        with pytest.raises(BadInput, match=rf"{name}, line \d: this is not UTF-8"):
            read(path)


@pytest.mark.parametrize("name", ["pitfalls.yml", "tasks.yml", "clash.yml"])
def test_a_file_in_the_fence_of_a_chat(folder, name):
    read, text = FILES[name]
    (folder / name).write_text(f"```yaml\n{text}```\n")
    assert read(folder / name) == ["010"]


def huge(path):
    with path.open("wb") as file:
        file.truncate(3 << 30)  # Sparse.


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "it is a pipe"),
        (lambda path: path.symlink_to("/dev/zero"), "it is a device"),
        (os.mkdir, "Is a directory"),
        (huge, "over the limit"),
    ],
    ids=["pipe", "device", "folder", "huge"],
)
def test_what_is_no_file_of_its_kind(folder, name, make, cause):
    make(folder / name)
    with pytest.raises(BadInput, match=cause):
        READERS[name](folder / name)


def test_a_pipe_with_a_writer_is_waited_for(folder):
    os.mkfifo(pipe := folder / "pipe")
    with open(pipe, "r+b", buffering=0) as writer:
        late = threading.Timer(0.2, writer.write, [b"x" * 11])
        late.start()
        with pytest.raises(BadInput, match="over the limit of 10 bytes"):
            read_text(pipe, 10, "a test")
        late.join()


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".yml")])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (BOMB, "aliases written out"),
        (f"x-a: &a {'a' * 100_000}\nx-b: [{'*a, ' * 1000}]\n", "aliases written out"),
        ("x-0: &0 x\n" + "".join(f"x-{n + 1}: &{n + 1} [*{n}]\n" for n in range(30)), "nested too deeply"),
        ("x-a: " + "[" * 100_000, "nested too deeply"),
        ("x-a: &a [*a]\n", "has no anchor"),
    ],
    ids=["values", "characters", "deep aliases", "deep", "cycle"],
)
def test_yaml_that_says_more_than_its_size(folder, name, text, cause):
    (folder / name).write_text(f"proxies: []\n{text}")
    with pytest.raises(BadInput, match=cause):
        READERS[name](folder / name)


def test_a_merge_gives_way_and_keeps_its_lines():
    (document,) = read_documents("a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc:\n  <<: [*a, *b]\n  x: 3\n")
    assert (document["c"], document["c"].lines) == ({"x": "3", "y": "1", "z": "2"}, {"x": 5, "y": 1, "z": 2})


def test_an_export_knows_a_server_whose_name_looks_like_a_number(user):
    path = user.home / "pool.yml"
    path.write_text("servers:\n  010:\n    local: true\n    tags: [3.10]\n  1.10: {state: absent}\n")
    changes, errors = declaration.apply_declaration(user.context(), path)
    assert (changes[0].name, errors) == ("010", [])
    declaration.export_declaration(user.context(), path)
    servers = read_documents(path.read_text())[0]["servers"]
    assert list(servers) == ["010", "1.10"] and "state" not in servers["010"] and servers["010"]["tags"] == ["3.10"]


EXTRAS = "".join(f'e{n} = ["p[{",".join(f"e{other}" for other in range(14))}]"]\n' for n in range(14))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("r.txt", "a" + " " * 200_000 + "b", "r.txt:1: the line is over the limit"),
        ("r.txt", "a[" + "b," * 5000 + "]", "up to 8,192 characters"),
        ("r.txt", "--pre\n" * 5001, "at most 5000 options"),
        ("p.toml", "a" + ".a" * 10_000 + " = 1", "p.toml:1: the line is over the limit"),
        ("p.toml", "a = " + "[\n" * 5000, "nested too deeply|not valid TOML"),
        ("p.toml", "a = " + "1" * 5000, "not valid TOML"),
        ("p.toml", f'[project]\nname = "p"\n[project.optional-dependencies]\n{EXTRAS}', "refer to each other"),
    ],
    ids=range(7),
)
def test_requirements_that_would_take_minutes(folder, name, text, cause):
    (folder / name).write_text(text)
    with pytest.raises(BadInput, match=cause):
        requirements(folder / name, ["e0"])


def test_a_snapshot_that_unpacks_to_too_much(folder, monkeypatch):
    monkeypatch.setattr(contents, "_LARGEST_SNAPSHOT", 1 << 20)
    (folder / "snapshot").write_bytes(gzip.compress(b" " * (2 << 20)))
    with pytest.raises(BadInput, match="unpacks to over the limit"):
        contents.of_snapshot(folder / "snapshot")


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: Filter.of(min_cores=float("nan")),
        lambda: Filter.of(min_cores=-1),
        lambda: Filter.of(tags=["x" * 2000]),
        lambda: JobRequest(["true"], gpu_model="x" * 2000).spec(),
        lambda: JobRequest(["true"], cwd="x" * 5000).spec(),
        lambda: JobRequest(["true"], exclude=["x" * 5000]).spec(),
        lambda: read_tasks(io.BytesIO(b"- tags: " + b"a," * 3000)),
    ],
)
def test_a_value_past_its_limit(attempt):
    with pytest.raises(BadInput, match=r"characters|0 or more"):
        attempt()
