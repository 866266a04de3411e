"""Writes what each task returned, one JSON line each, to the file that EXAMPLE_RESULTS names."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "results"

    def v2_playbook_on_play_start(self, play):
        self._play = play.get_name()

    def v2_runner_on_ok(self, result):
        self._write(result, result.result.get("results", []) if result.task.loop else [result.result])

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self._write(result, [])

    def _write(self, result, returned):
        line = {"play": self._play, "task": result.task.name, "action": result.task.resolved_action}
        with open(os.environ["EXAMPLE_RESULTS"], "a") as file:
            print(json.dumps(line | {"returned": returned}, default=str), file=file)
