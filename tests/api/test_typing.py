"""A user's programs, checked by mypy against the wheel alone."""

import os
import re
import subprocess
import sys
import zipfile

import gpupool
from tests.api.manual import EXAMPLES, ROOT
from tests.api.surface import METHODS

MISTAKES = {
    'pool.claim(task="t", gpus="two")': "call-overload",
    'pool.claim(task="t", start="3h").variables': "union-attr",
    'pool.run(["true"], nmae="x")': "call-arg",
    'pool.add_server("a", profile="mine")': "arg-type",
    "pool.status().servers[0].gpus[0].colour": "attr-defined",
    'pool.release(pool.job("j"))': "arg-type",
    "gpupool.Poool": "attr-defined",
    "gpupool.types.Nothing": "attr-defined",
}


def test_programs_are_checked_strictly_with_no_any_and_mistakes_are_caught(tmp_path):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    opening = ["import gpupool", "pool = gpupool.Pool()"]
    revealed = [f"pool.{name}" for name in METHODS] + [f"gpupool.types.{name}" for name in gpupool.types.__all__]
    (programs := tmp_path / "programs").mkdir()
    (programs / "manual.py").write_text(EXAMPLES)
    (programs / "wrong.py").write_text("\n".join([*opening, *MISTAKES]))
    (programs / "names.py").write_text("\n".join([*opening, *(f"reveal_type({each})" for each in revealed)]))
    (programs / "mypy.ini").write_text(
        "[mypy]\nstrict = true\ndisallow_any_unimported = true\n[mypy-manual]\ndisallow_any_expr = true\n"
    )

    # What is on PYTHONPATH counts as installed, so it needs its py.typed. An editable install would be a second copy.
    libraries = next(each for each in sys.path if each.endswith("site-packages"))
    env = os.environ | {"PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{libraries}"}
    mypy = [sys.executable, "-S", "-m", "mypy", "."]
    said = subprocess.run(mypy, cwd=programs, env=env, stdout=subprocess.PIPE, text=True).stdout

    complaints = re.sub(r".*Revealed type.*\n", "", said)
    errors = re.findall(r"^(.*):(\d+): error: .*\[([\w-]+)\]$", said, re.MULTILINE)
    assert errors == [("wrong.py", str(line), code) for line, code in enumerate(MISTAKES.values(), 3)], complaints
    found = dict(zip(revealed, re.findall(r'Revealed type is "(.*)"', said), strict=True))
    loose = {name for name in METHODS if re.search(r"\bAny\b", found[f"pool.{name}"])}
    assert loose == {"audit"}
    assert "Any" not in found.values()
