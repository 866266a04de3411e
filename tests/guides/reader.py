"""Someone who follows a guide: an ordinary account on a machine of its own, with one terminal that stays open.

The machine is a lab host with its own system folders, so no default path leads to the real machine's.
"""

import json
import re
import shutil
from pathlib import Path

import pexpect

from tests.lab.accounts import uid_of
from tests.timers.test_schedule import CRONTAB, provide

GUIDES = Path(__file__).parents[2] / "docs" / "guides"
_DOCUMENTATION_ADDRESS = re.compile(r"203\.0\.113\.|\bexample\.(com|edu|org)")
_HEADING_OR_FENCE = re.compile(r"^## ([^\n]+)$|^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_PROMPT = "ready for the next block> "


class Guide:
    """`addresses` maps the guide's addresses to the lab's. Nothing else in a block is changed."""

    def __init__(self, name, addresses):
        self.addresses = addresses
        self.sections = {}
        self._followed = set()
        heading = None
        for title, language, block in _HEADING_OR_FENCE.findall((GUIDES / name).read_text()):
            heading = title or heading
            if language == "sh":
                self.sections.setdefault(heading, []).append(block)
        self.install = next(iter(self.sections.values())).pop(0)
        self.sections = {heading: blocks for heading, blocks in self.sections.items() if blocks}

    def blocks(self, heading):
        assert heading in self._followed or heading == self.left[0], f"{self.left[0]!r} comes first"
        self._followed.add(heading)
        for block in self.sections[heading]:
            for written, real in self.addresses.items():
                block = block.replace(written, real)
            assert not _DOCUMENTATION_ADDRESS.search(block), f"an address is not in the table:\n{block}"
            yield block

    @property
    def left(self):
        return [heading for heading in self.sections if heading not in self._followed]


class Reader:
    def __init__(self, lab, account, source):
        self.machine = lab.host(f"laptop-of-{account}", 0, own_system=True, accounts={account: None})
        self.home = self.machine.home_of(account)
        self.clone = self.home / "gpupool"
        # What ssh asks on the terminal, and what is typed.
        self.answers = {r"continue connecting \(yes/no": "yes"}
        self.asked = []
        shutil.copytree(source, self.clone)
        shutil.copy(lab.key, self.home / ".ssh" / "id_ed25519")
        for path in self.home.rglob("*"):
            shutil.chown(path, uid_of(account))
        provide(self.machine.bin, crontab=CRONTAB)

        ssh, *arguments = self.machine.ssh_command(account)
        bash = f"cd gpupool && stty -echo && PS1='{_PROMPT}' PS2= LC_ALL=C.UTF-8 exec bash --norc --noediting -e"
        self._terminal = pexpect.spawn(ssh, ["-tt", *arguments, bash], encoding="utf-8", dimensions=(50, 200))
        self._until_the_prompt("")

    def follow(self, guide, *headings):
        """Returns what the terminal showed."""
        return "".join(self.type(block) for heading in headings for block in guide.blocks(heading))

    def type(self, block):
        """In braces, so that the shell has read all of it before a command can take a line for its own input."""
        self._terminal.send(f"{{\n{block}\n}}\n")
        return self._until_the_prompt(block)

    def json(self, words):
        self.type(f"gpupool {words} --json > ~/answer.json")
        return json.loads((self.home / "answer.json").read_text())

    def let_the_timer_fire(self):
        """As cron would: the crontab's one command, with no environment."""
        self.type("crontab -l | cut -d ' ' -f 6- | env -i /bin/sh")

    def _until_the_prompt(self, block):
        shown, questions = "", list(self.answers)
        while True:
            found = self._terminal.expect([*questions, _PROMPT, pexpect.EOF, pexpect.TIMEOUT], timeout=900)
            shown += self._terminal.before.replace("\r\n", "\n")
            if found >= len(questions):
                print(block, shown, sep="\n")
                assert found == len(questions), f"this failed:\n{block}\n{shown}"
                return shown
            self.asked.append(questions[found])
            self._terminal.sendline(self.answers[questions[found]])
