# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The memory speaks up when a task fails. It is imported only then, so a play that succeeds pays nothing."""

from __future__ import annotations

DOCUMENTATION = """
name: pitfalls
type: notification
short_description: Show the known fix when a task fails
version_added: 0.1.0
author: The gpupool maintainers (!UNKNOWN)
description:
  - When a task or a loop item fails or its host is unreachable, searches the memory's pitfalls and notes for its
    output, and prints the workaround with the line that matched. A workaround is never run.
  - Without a sure match, prints the C(gpupool pitfall add) command that records the fix, with secrets masked.
  - Each answer is printed once for a task, however many hosts fail. For an ignored error, only a sure match is.
  - Results under C(no_log) are neither searched nor printed.
  - The memory is the variable C(gpupool_memory), then E(GPUPOOL_MEMORY), then the one in the user's data folder. One
    that cannot be read gives one warning, and the play goes on.
  - Beside any stdout callback but the default one it writes to stderr, so that JSON output stays valid.
requirements:
  - Enable it with C(ANSIBLE_CALLBACKS_ENABLED=gpupool.core.pitfalls), or C(callbacks_enabled) in C(ansible.cfg).
  - Ad hoc commands also need C(ANSIBLE_LOAD_CALLBACK_PLUGINS=true), or C(bin_ansible_callbacks).
"""

EXAMPLES = """
# ANSIBLE_CALLBACKS_ENABLED=gpupool.core.pitfalls ansible-playbook -i pool.gpupool.yml train.yml
- name: Train; the fix is printed under a failure that the memory knows
  ansible.builtin.command: python3 bert/train.py
  ignore_errors: true
"""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

from ansible import constants, context
from ansible.plugins.callback import CallbackBase

from ..plugin_utils.names import printable

if TYPE_CHECKING:
    from ..plugin_utils.ansible_face.adviser import Adviser


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "notification"
    CALLBACK_NAME = "gpupool.core.pitfalls"
    CALLBACK_NEEDS_ENABLED = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._play: Any = None
        self._adviser: Adviser | None = None
        self._failed_items: dict[tuple[str, str], list[tuple[Any, bool]]] = defaultdict(list)
        self._has_warned = False

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._play = play

    def v2_runner_item_on_failed(self, result: Any) -> None:
        # Only here does an item have its own ignore_errors. It is searched later: this thread runs beside forks.
        is_ignored = result.task.ignore_unreachable if result.is_unreachable() else result.task.ignore_errors
        self._failed_items[result.host.name, result.task._uuid].append((result, bool(is_ignored)))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self._advise(result, ignore_errors)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self._advise(result, result.task.ignore_unreachable)

    def _advise(self, result: Any, is_ignored: bool) -> None:
        items = self._failed_items.pop((result.host.name, result.task._uuid), [])
        for expected in sorted({ignored for __, ignored in items}) or [bool(is_ignored)]:
            self._look_up(result, [item for item, ignored in items if ignored == expected], expected)

    def _look_up(self, result: Any, items: list[Any], is_expected: bool) -> None:
        try:
            from ..plugin_utils.ansible_face.adviser import Adviser
            from ..plugin_utils.ansible_face.failure import failure_of

            self._adviser = self._adviser or Adviser(self._warn)
            for advice in self._adviser.advise(failure_of(self._play, result, items), is_expected):
                self._display.display(advice, color=constants.COLOR_HIGHLIGHT, stderr=not _stdout_is_for_people())
        except Exception as error:  # Whatever is wrong here is no fault of the play.
            self._warn(f"cannot look up a failure: {type(error).__name__}: {error}")

    def _warn(self, text: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            self._display.warning(printable(f"gpupool: {text}"))


def _stdout_is_for_people() -> bool:
    is_default = constants.DEFAULT_STDOUT_CALLBACK in ("default", "ansible.builtin.default")
    return is_default and not context.CLIARGS.get("one_line")
