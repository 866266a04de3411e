import json

from rich.cells import cell_len

from ansible_collections.gpupool.core.plugins.plugin_utils.memory.records import Hit
from ansible_collections.gpupool.core.plugins.plugin_utils.runs.registry import RunResult


def test_a_list_keeps_its_columns_and_never_wraps(ada, pool):
    pool.record_pitfall("long " * 90, "d", "first\nsecond", server="lab1")
    pool.record_pitfall("显存不足", "d", "w", provider="智星云")
    heading, long, first, second, chinese, _ = ada.gpupool("pitfall", "list").stdout.splitlines()
    assert long.endswith(("long " * 90).strip())
    assert (first, second) == ("    first", "    second")
    assert heading.index("TITLE") == long.index("long") == cell_len(chinese.removesuffix("显存不足"))


def test_text_that_the_terminal_cannot_show_is_escaped(ada, pool):
    key = pool.record_pitfall("显存不足", "d", "w").key
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for words in (["pitfall", "show", key], ["pitfall", "list"], ["status", "--cached"]):
        assert r"\u663e\u5b58" in ada.gpupool(*words, env=ascii_only).stdout
    assert json.loads(ada.gpupool("pitfall", "export", env=ascii_only).stdout)["title"] == "显存不足"


def test_a_claim_says_which_workarounds_are_unverified(user, host):
    rows = [
        {"title": title, "description": "d", "workaround": "w", "server": "one", "verified": verified}
        for title, verified in (("tried", True), ("hearsay", False))
    ]
    user.gpupool("pitfall", "import", "-", stdin="\n".join(map(json.dumps, rows)))
    by_command = user.gpupool("claim", "--task", "a").stdout
    _, by_module = user.play([{"gpupool.core.claim": {"task": "b"}}])
    for output in (by_command, by_module):
        assert "Known pitfall (warning): tried" in output
        assert "Known pitfall (warning, not verified on this pool): hearsay" in output


def test_a_runs_summary_says_which_suggestions_are_unverified():
    hits = [
        Hit(kind="pitfall", key=title, title=title, workaround="w", server=None, score=1, verified=verified)
        for title, verified in (("tried", True), ("hearsay", False))
    ]
    run = RunResult.model_construct(
        id="r", server=None, state="failed", exit_code=1, reason=None, backup=None, suggestions=hits
    )
    assert "known pitfall: tried" in run.summary()
    assert "known pitfall (not verified on this pool): hearsay" in run.summary()
