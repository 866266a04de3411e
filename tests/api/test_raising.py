"""Methods raise what their docstrings say. Those that need root are tested with their subjects."""

import socket
from pathlib import Path

from gpupool import PoolError
from tests.api.surface import METHODS

NOTHING = "raises nothing"


def test_refusals_are_as_documented(pool, add):
    host = add("one")
    Path("junk.csv").write_text("{[not: anything")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        calls = [
            *((name, "BadInput", ["nope"], {}) for name in ("job", "logs", "diagnose", "metrics", "cluster")),
            *((name, "BadInput", ["nope"], {}) for name in ("pitfall", "pitfall_worked", "pitfall_failed")),
            *((name, "BadInput", ["nope"], {}) for name in ("test_alert", "add_mirror", "reindex_backups")),
            *((name, "BadInput", ["nope"], {}) for name in ("import_proxies", "report", "history")),
            *((name, "BadInput", ["junk.csv"], {}) for name in ("apply", "export", "merge_memory")),
            *((name, NOTHING, ["nope"], {}) for name in ("remove_pitfall", "remove_target", "remove_proxy")),
            *((name, NOTHING, ["nope"], {}) for name in ("remove_mirror", "remove_alert", "search")),
            *((name, NOTHING, ["one", "/nope"], {}) for name in ("remove_note", "remove_path", "remove_dataset")),
            *((name, NOTHING, ["one"], {}) for name in ("unprotect", "find_disks")),
            ("remove_quota", NOTHING, [], {"for_agent": "nope"}),
            ("plan", NOTHING, [[{"gpus": 9}]], {}),
            ("claim", "Held", [], {"task": "t", "gpus": 3}),
            ("mount_disk", "Held", ["one", "scratch"], {}),
            ("jobs", "BadInput", [], {"states": ["nope"]}),
            ("set_queue", "BadInput", ["q"], {"priority": 1001}),
            ("set_quota", "BadInput", [], {"max_gpus": "nope"}),
            ("add_path", "BadInput", ["one", ".", "/nope"], {}),
            ("add_path", "BadInput", ["one", "nope", str(host.home)], {}),
            ("add_dataset", "BadInput", ["one", "d", "nope"], {}),
            ("add_target", "BadInput", ["t"], {"mount": "/a", "peer": "one"}),
            ("add_proxy", "BadInput", ["p", "nope"], {}),
            ("add_alert", "BadInput", ["a"], {"when": "nope", "notify": "json://127.0.0.1"}),
            ("ensure_environment", "BadInput", ["one"], {"packages": ["=="]}),
            ("record_pitfall", "BadInput", ["", "d", "w"], {}),
            ("edit_pitfall", "BadInput", ["nope"], {"title": "t"}),
            ("import_pitfalls", "BadInput", ["junk.csv"], {"format": "json"}),
            ("export_pitfalls", "BadInput", ["out"], {"format": "nope"}),
            ("set_note", "BadInput", ["one", "topic", ""], {}),
            ("audit", "BadInput", [], {"since": "nope"}),
            ("grant_access", "BadInput", ["one"], {"key": "nope", "until": "1h"}),
            ("remove_limit", "BadInput", ["one"], {}),
            ("export_audit", "BadInput", ["junk.csv"], {}),
            ("snapshot_memory", "BadInput", ["junk.csv"], {}),
            ("start_dashboard", "PoolError", [], {"port": taken.getsockname()[1]}),
        ]
        wrong = []
        for name, expected, arguments, options in calls:
            try:
                getattr(pool, name)(*arguments, **options)
                outcome = NOTHING
            except PoolError as error:
                outcome = type(error).__name__
            if outcome != expected or expected not in " ".join(METHODS[name].__doc__.split()):
                wrong.append(f"{name}: {outcome}")
    assert not wrong, wrong
