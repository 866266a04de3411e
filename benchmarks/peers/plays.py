"""The yardstick for a whole command: what Ansible takes to start and end."""

from .rows import Contender

EMPTY_PLAY = "A play that does nothing"


def empty_play(user):
    playbook = user.home / "nothing.yml"
    playbook.write_text("- hosts: localhost\n  gather_facts: false\n  tasks: []\n")

    def check(ended):
        assert "PLAY RECAP" in ended.stdout, ended.stderr

    return Contender(lambda: user.execute("ansible-playbook", "-i", "localhost,", playbook), check)
