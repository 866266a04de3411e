"""A short command spends most of its time on loading, so it must not load what it does not use."""

import re
import sys

NEVER = (
    r"ansible|ansible_runner|apprise|yaml|ruamel|jinja2|jmespath|asyncio|ssl|xml|rich\.console"
    r"|logging|socket|gpupool\.api|.*\.plugin_utils\.(jobs|backups|environments|alerts|history)"
)
COMMANDS = [
    (["claim", "one", "--task", "trial"], r"claims\.take", r".*\.search"),
    (["status", "--cached"], r"status\.report", r"pytimeparse2|.*\.(search|planning|probe\.parse)"),
    (["release", "trial"], r"claims\.holding", r"pytimeparse2|.*\.(search|planning|quotas|probe\.parse)"),
    (["search", "CUDA out of memory"], r"search\.index", r"pytimeparse2|.*\.(status|claims|hosts\.openssh)"),
]


def test_short_commands_import_only_what_they_use(user, host):
    for words, used, unused in COMMANDS:
        listing = user.gpupool(*words, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
        imported = re.findall(r"(?m)^import time:.*\| +([\w.]+)$", listing)
        assert any(re.search(used, name) for name in imported), words
        assert [name for name in imported if re.fullmatch(f"{NEVER}|{unused}", name)] == [], words


def test_a_second_search_takes_the_glossary_from_the_index(user):
    user.gpupool("pitfall", "import", "--starter")
    words = "search", "显存不够", "--json"
    first = user.gpupool(*words).stdout
    unable_to_parse = (
        "from ansible_collections.gpupool.core.plugins.plugin_utils.search.glossary import Glossary;"
        "Glossary.__init__ = None; import gpupool.__main__"
    )
    assert user.execute(sys.executable, "-c", unable_to_parse, *words).stdout == first
    assert "starter-cuda-out-of-memory" in first


def test_the_quick_exit_waits_for_threads_and_exit_handlers(user):
    program = """
import atexit, sys, threading
from gpupool.cli.startup import tuned_process
with tuned_process():
    atexit.register(print, "handler")
    threading.Timer(0.1, print, ["thread"]).start()
    sys.exit(3)
"""
    assert user.execute(sys.executable, "-c", program, code=3).stdout == "thread\nhandler\n"


def test_output_that_cannot_be_written_fails_the_command(user):
    with open("/dev/full", "w") as full:
        process = user.start("gpupool", "status", "--json", stdout=full)
    assert "No space left" in process.communicate()[1] and process.returncode
