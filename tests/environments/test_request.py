import codecs

import pytest

from ansible_collections.gpupool.core.plugins.module_utils.errors import BadInput
from ansible_collections.gpupool.core.plugins.plugin_utils.environments import request as limits
from ansible_collections.gpupool.core.plugins.plugin_utils.environments.ensure import EnvironmentRequest, read_request
from tests.environments.wheels import build_project, build_wheel

REQUIREMENTS = """\
# training
--extra-index-url https://wheels.example.org/${FLAVOUR}  # the GPU builds
--pre --no-binary=lxml
Torch == 2.3.1 ; sys_platform == "linux"
scikit_learn[Docs]>=1.4,\\
    <2
six==1.16.0 \\
    --hash=sha256:ab \\
    --hash sha256:cd
    # via something
-r more/base.txt
-e git+https://code.example.org/lab/tool.git@v1#egg=tool[cli]
net @ https://code.example.org/net.zip#subdirectory=py ; python_version >= "3.9"
"""
PYPROJECT = """\
[project]
name = "My_Project"
requires-python = ">=3.10"
dependencies = ["numpy>=1.26"]

[project.optional-dependencies]
train = ["torch"]
plot = ["matplotlib; python_version >= '3.9'", "my-project[all]"]
all = ["my-project[train]", "my.project[plot]; os_name == 'posix'"]
"""


def read(folder, name, content, **request):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_request(EnvironmentRequest(requirements=[folder / name], **request))


@pytest.mark.parametrize("saved", [str.encode, lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode()])
def test_a_requirements_file(tmp_path, monkeypatch, saved):
    monkeypatch.setenv("FLAVOUR", "cu121")
    (tmp_path / "more").mkdir()
    (tmp_path / "more/base.txt").write_bytes(saved("tqdm\n-c limits.txt\n"))
    (tmp_path / "more/limits.txt").write_bytes(saved("numpy<2"))
    wanted = read(tmp_path, "requirements.txt", saved(REQUIREMENTS))
    assert [entry.line() for entry in wanted.entries] == [
        "torch==2.3.1",
        "scikit-learn[docs]<2,>=1.4",
        "six==1.16.0 --hash=sha256:ab --hash=sha256:cd",
        "tqdm",
        "-e git+https://code.example.org/lab/tool.git@v1#egg=tool[cli]",
        "net @ https://code.example.org/net.zip#subdirectory=py",
    ]
    assert [entry.origin.rpartition(":")[2] for entry in wanted.entries] == ["4", "5", "7", "1", "12", "13"]
    assert [str(entry.marker) for entry in wanted.entries if entry.marker] == [
        'sys_platform == "linux"',
        'python_version >= "3.9"',
    ]
    assert [entry.line() for entry in wanted.constraints] == ["numpy<2"]
    assert [option.line("/src") for option in wanted.options] == [
        "--extra-index-url https://wheels.example.org/cu121",
        "--pre",
        "--no-binary lxml",
    ]


def test_a_full_path_into_the_source_also_means_its_copy(tmp_path):
    build_project(tmp_path / "copy", "mine", "1.0")
    places = {"source_root": tmp_path / "copy", "copied_from": tmp_path / "project"}
    wanted = read_request(EnvironmentRequest(packages=[f"-e {tmp_path}/project"], **places))
    assert [entry.within("/ws").line() for entry in wanted.entries] == ["-e file:///ws"]


def test_paths_resolve_against_the_source_on_the_host(tmp_path):
    build_project(tmp_path, "mine", "1.0")
    build_wheel(tmp_path / "deps/my wheels", "x", "1.0")
    lines = "-f 'my wheels'\n-e .[dev]\ndeps/my wheels/x-1.0-py3-none-any.whl\n/opt/lib\n"
    wanted = read(tmp_path / "deps", "requirements.txt", lines, source_root=tmp_path)
    assert wanted.options[0].line("/w s") == "--find-links file:///w%20s/deps/my%20wheels"
    assert [entry.within("/w s").line() for entry in wanted.entries] == [
        "-e file:///w%20s[dev]",
        "x @ file:///w%20s/deps/my%20wheels/x-1.0-py3-none-any.whl",
        "file:///opt/lib",
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("numpy=1.26", "written with =="),
        ("numpy 1.26", "not a requirement"),
        ("numpy; python_version <", "Expected a marker"),
        ("--upgrade", "not an option"),
        ("--index-url", "needs a value"),
        ("--hash=sha256:ab", "after a requirement"),
        ("torch --index-url https://wheels.example.org", "on a line of its own"),
        ("six --hash=md5:ab", "sha256"),
        ("-r absent.txt", "cannot read"),
        ("-r requirements.txt", "cycle"),
        ("-r https://code.example.org/r.txt", "not included from a URL"),
        ("-i https://${UNSET_TOKEN}@wheels.example.org", "UNSET_TOKEN is not set"),
        ("-e ../sibling", "out of the source folder"),
        ("./absent", "does not exist"),
        ("-e .", "neither pyproject.toml nor setup.py"),
        ("-e numpy", "takes a folder"),
    ],
)
def test_errors_name_file_line_and_cause(tmp_path, line, cause):
    with pytest.raises(BadInput, match=rf"requirements\.txt:3: .*{cause}"):
        read(tmp_path, "requirements.txt", f"tqdm\n\n{line}\n", source_root=tmp_path)


@pytest.mark.parametrize(
    "line",
    [
        "bad name @ https://ada:hunter2@code.example.org/x.zip",
        "-i https://ada:hunter2/more@wheels.example.org/simple",
        "-i https://hunter2@wheels.example.org/simple --nonsense",
        "https://code.example.org/not-a-wheel.whl?token=hunter2",
        "-i https://ada:hunter2@wheels.example.org/a -f https://bob:other@wheels.example.org/b",
    ],
)
def test_errors_hide_credentials(line):
    with pytest.raises(BadInput) as error:
        read_request(EnvironmentRequest(packages=[line]))
    assert "hunter2" not in str(error.value)


def test_utf_16_is_named(tmp_path):
    with pytest.raises(BadInput, match=r"requirements\.txt, line 1: this is not UTF-8.*PowerShell"):
        read(tmp_path, "requirements.txt", "tqdm\n".encode("utf-16"))


def test_an_empty_file_is_pointed_out(tmp_path):
    assert read(tmp_path, "requirements.txt", "# todo\n").warnings == [
        f"{tmp_path}/requirements.txt lists no requirements"
    ]


def test_limits(tmp_path):
    with pytest.raises(BadInput, match="over the limit of 4 MiB"):
        read(tmp_path, "large.txt", "#" * (limits.MAX_FILE_BYTES + 1))
    with pytest.raises(BadInput, match="at most 5000"):
        read(tmp_path, "many.txt", "x\n" * (limits.MAX_REQUIREMENTS + 1))
    for depth in range(1, limits.MAX_DEPTH + 2):
        (tmp_path / f"{depth}.txt").write_text(f"-r {depth + 1}.txt")
    with pytest.raises(BadInput, match="10 deep"):
        read(tmp_path, "0.txt", "-r 1.txt")


def test_a_file_included_twice_is_no_cycle(tmp_path):
    (tmp_path / "base.txt").write_text("tqdm")
    (tmp_path / "dev.txt").write_text("-r base.txt")
    assert len(read(tmp_path, "all.txt", "-r base.txt\n-r dev.txt").entries) == 1


def test_a_pyproject_with_extras_that_name_each_other(tmp_path):
    assert [entry.name for entry in read(tmp_path, "pyproject.toml", PYPROJECT).entries] == ["numpy"]
    wanted = read(tmp_path, "pyproject.toml", "\ufeff" + PYPROJECT.replace("\n", "\r\n"), extras=["ALL"])
    assert [(entry.name, entry.origin[-1]) for entry in wanted.entries] == [
        ("numpy", "4"),
        ("torch", "7"),
        ("matplotlib", "8"),
    ]
    assert str(wanted.entries[2].marker) == 'os_name == "posix" and python_version >= "3.9"'
    assert str(wanted.requires_python) == ">=3.10"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("[project", "not valid TOML"),
        ("[tool.poetry]", r"no \[project\] table"),
        ('[project]\ndynamic = ["dependencies"]', ":2: the dependencies are dynamic"),
        ('[project]\ndependencies = "numpy"', ":2: dependencies must be a list"),
        ('[project]\ndependencies = [\n"ok",\n"numpy=1",\n]', ":4: numpy=1: not a requirement"),
    ],
)
def test_a_bad_pyproject(tmp_path, content, cause):
    with pytest.raises(BadInput, match=f"pyproject.toml.*{cause}"):
        read(tmp_path, "pyproject.toml", content)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"extras": ["gpu"]}, "has the extra gpu"),
        ({"name": "../up"}, "cannot name an environment"),
        ({"installer": "poetry"}, "auto, pip or uv"),
        ({"on_conflict": "skip"}, "fail, replace or isolate"),
        ({"packages": ["a\nb"]}, "on one line"),
        ({"packages": ["-e ."]}, "needs a source folder"),
        ({"conda_packages": ["--force"]}, "not a conda package"),
        ({"requirements": ["environment.yml"]}, "--conda"),
    ],
)
def test_a_bad_request(fields, cause):
    with pytest.raises(BadInput, match=cause):
        read_request(EnvironmentRequest(**fields))
