"""Sharing by sshfs, through a key that is made for the one mount."""

from __future__ import annotations

import re
import shlex

from ...module_utils import disk_sshfs, peer_keys
from ...module_utils.errors import PoolError
from ..context import Context
from ..memory.records import Server
from .records import DiskMount
from .sharing import Sharing

# What a server without a working SFTP does to a session that it has let in.
_NO_SFTP = re.compile(r"subsystem request failed|(internal-sftp|sftp-server).*not found")


class Sshfs(Sharing):
    def check_programs(self) -> None:
        self.borrower.call(disk_sshfs.check_borrower)

    def check_route(self, mount: DiskMount) -> str:
        self._address, __ = self._dial(mount.address, 22, port_is_fixed=False, remedy="Open that port to it")
        if not self.peer.host_keys:
            raise PoolError(f"{self.peer.name} has no pinned host key; enrol it with --ssh to lend its disk")
        return f"gpupool:{mount.id}"

    def attach(self, mount: DiskMount) -> None:
        keys = _key_folder(self.context, self.server, mount)
        public_key = self.borrower.call(peer_keys.new_key, keys)

        def through(program: str, subsystem: bool) -> str | None:
            command = shlex.join([program, *(["-R"] if mount.read_only else [])])
            self.lender.call(peer_keys.authorize, mount.id, public_key, command)
            what = mount.mount_point, mount.source, mount.folder, mount.read_only
            return self.borrower.call(disk_sshfs.attach, *what, keys, self._address, subsystem)

        # sshd's own SFTP starts no shell, so no login script can print into it.
        refusal = through("internal-sftp", subsystem=True)
        if refusal and _NO_SFTP.search(refusal):
            program = self.lender.call(disk_sshfs.find_sftp_server)
            if program is None:
                raise PoolError(
                    f"{self.peer.name} has no sftp-server; install it (apt-get install openssh-sftp-server), "
                    "or add `Subsystem sftp internal-sftp` to its sshd_config"
                )
            refusal = through(program, subsystem=False)
        if refusal:
            said = " ".join(refusal.splitlines()[-3:])
            raise PoolError(f"{self.server.name} could not mount {self.peer.name}: {said}{self._remedy(refusal)}")

    def _remedy(self, refusal: str) -> str:
        remedies = {
            "Host key verification failed": f"The machine at that address is not the {self.peer.name} that was pinned",
            "Permission denied (": f"The sshd of {self.peer.name} must accept keys from ~/.ssh/authorized_keys",
            "reply len too large": f"A login script of {self.peer.name} prints text; silence it where there is no tty",
            "Operation not permitted": "A container must be started with --cap-add SYS_ADMIN to mount",
        }
        return next((f". {remedy}" for sign, remedy in remedies.items() if sign in refusal), "")


def drop_key(context: Context, server: Server, mount: DiskMount) -> None:
    context.host(server).call(peer_keys.drop_key, _key_folder(context, server, mount))


def _key_folder(context: Context, server: Server, mount: DiskMount) -> str:
    return context.login(server).resolve(f"~/.ssh/gpupool-{mount.id}")
