"""One host of the lab: an sshd with its own home folder, PATH, host key and simulated GPUs."""

import os
import pwd
import shlex
import shutil
import subprocess
from pathlib import Path
from urllib.parse import quote

from gpupool.demo.simulated_gpus import SimulatedGpus

from .accounts import OWN_MOUNTS, create_accounts
from .logins import key_settings, write_key_filter
from .processes import HOST_MARKER, MARKER, end_lab_processes
from .sshd import Sshd, generate_key, quoted, sftp_subsystem
from .system import OwnSystem

_SYSTEM_PATH = "/usr/bin:/bin"
_INDEX_SETTINGS = ("PIP_", "UV_", "SSL_CERT_", "REQUESTS_CA_BUNDLE")


class LabHost:
    """Options:

    gpus          a count, or a list of names or `SimulatedCard`s; with none, the host has no nvidia-smi
    python        the interpreter that `python3` starts
    env           more variables for every login
    banner        a login by key prints `BANNER` on stdout, which, as on real hosts, also upsets sftp and rsync
    hide          programs to leave off the PATH, such as ["rsync"]
    sftp          False leaves sshd without its sftp subsystem
    own_mounts    (root) what the host mounts is seen only through `run`, and is gone after a restart
    own_system    (root) for privileged actions: see `OwnSystem`, which is its `system`. `stop` is a power cut
    accounts      (root) name -> password; an account with None takes the lab's key, the others start without one
    keys_allowed  (root) False refuses keys for those accounts; the host's own `user` keeps its key
    """

    def __init__(
        self,
        lab_folder,
        name,
        key,
        gpus,
        *,
        python=None,
        env=None,
        banner=False,
        hide=(),
        sftp=True,
        own_mounts=False,
        own_system=False,
        accounts=None,
        keys_allowed=True,
    ):
        if not keys_allowed and not accounts:
            raise ValueError("keys_allowed=False needs accounts with passwords")
        self.name = name
        self.key = key
        self.port = None
        self.user = pwd.getpwuid(os.geteuid()).pw_name
        self.accounts = dict(accounts or {})
        self.folder = lab_folder / "hosts" / name
        self.home = self.folder / "home"
        self.bin = self.folder / "bin"
        self.lease_dir = self.folder / "tmp" / "leases"
        for folder in (self.bin, self.lease_dir.parent):
            folder.mkdir(parents=True, exist_ok=True)
        self.lease_dir.parent.chmod(0o1777)

        self.gpus = None
        if gpus:
            self.gpus = SimulatedGpus(self.bin, count=gpus) if isinstance(gpus, int) else SimulatedGpus(self.bin, gpus)
        elif shutil.which("nvidia-smi", path=_SYSTEM_PATH):
            hide = [*hide, "nvidia-smi"]
            if not own_system:  # It would find this machine's own cards in /dev.
                env = {"GPUPOOL_CPU_ONLY": "1", **(env or {})}
        if python:
            # A link would lose a virtual environment, which Python finds beside the path it was started by.
            (self.bin / "python3").write_text(f'#!/bin/sh\nexec {shlex.quote(str(python))} "$@"\n')
            (self.bin / "python3").chmod(0o755)

        self._variables = {
            **{key: value for key, value in os.environ.items() if _is_index_setting(key)},
            "PATH": f"{self.bin}:{self._system_path_without(hide) if hide else _SYSTEM_PATH}",
            **(env or {}),
            MARKER: lab_folder,
            HOST_MARKER: self.folder,
        }
        self._key_filter = self.folder / "keys.sed"
        write_key_filter(self._key_filter, banner)
        self._sftp = sftp
        self._keys_allowed = keys_allowed
        for account in [self.user, *self.accounts]:
            self._create_home(account)
        homes = {account: self.home_of(account) for account in self.accounts}
        self._wrapper = OWN_MOUNTS if own_mounts else ()
        self.system = OwnSystem(self.folder / "system") if own_system else None
        if accounts:
            self._wrapper = create_accounts((self.system or self).folder / "etc", self.accounts, homes)
        self._sshd = Sshd(self.folder)
        generate_key(self._sshd.host_key)

    @property
    def connect_string(self):
        return self.connect_string_for(self.user)

    def connect_string_for(self, account):
        key = [] if self.accounts.get(account) else ["-i", str(self.key)]
        return shlex.join(["ssh", "-p", str(self.port), *key, f"{account}@127.0.0.1"])

    def url(self, folder):
        """`folder` as an ssh:// memory on this host."""
        return f"ssh://{self.user}@127.0.0.1:{self.port}/{quote(str(folder).lstrip('/'))}"

    def home_of(self, account):
        return self.home if account == self.user else self.folder / "homes" / account

    def ssh_command(self, account=None):
        """Plain ssh that neither reads nor writes the real user's settings."""
        options = [
            "BatchMode=yes", "IdentitiesOnly=yes", "IdentityAgent=none", "LogLevel=ERROR",
            "StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null",
        ]  # fmt: skip
        login = ["-p", str(self.port), "-i", str(self.key), f"{account or self.user}@127.0.0.1"]
        return ["ssh", "-F", "/dev/null", *(f"-o{option}" for option in options), *login]

    def run(self, shell_line, *, account=None, check=True, timeout=60):
        """Returns the `CompletedProcess`, with text output."""
        command = [*self.ssh_command(account), shell_line]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=timeout)
        if check and done.returncode:
            raise AssertionError(f"{self.name}: `{shell_line}` ended with {done.returncode}: {done.stderr}")
        return done

    def start(self, port=None, new_host_key=False):
        """Listen on the same port as before, on `port`, or with 0 on a new one."""
        if new_host_key:
            generate_key(self._sshd.host_key)
        wrapper = self.system.wrapper() if self.system else self._wrapper
        self.port = self._sshd.start(self._settings(), self.port if port is None else port, wrapper)

    def stop(self):
        """End the listener and its connections. Jobs keep running."""
        self._sshd.stop()
        if self.system:
            self.system.remove_cgroups()

    def is_running(self):
        return self._sshd.is_running()

    def destroy(self):
        """As when a provider reclaims the machine: its processes and files are gone."""
        self.stop()
        end_lab_processes(self.folder, HOST_MARKER)
        shutil.rmtree(self.folder)

    def drop_connections(self):
        self._sshd.drop_connections()

    def kill_commands(self):
        """SIGKILL what its connections are running."""
        self._sshd.kill_commands()

    def freeze(self):
        """Accept TCP connections but answer nothing, on open connections too."""
        self._sshd.freeze()

    def thaw(self):
        self._sshd.thaw()

    def _settings(self):
        settings = [f"AllowUsers {' '.join([self.user, *self.accounts])}", *([sftp_subsystem()] if self._sftp else [])]
        for account in [self.user, *self.accounts]:
            home = self.home_of(account)
            variables = {"HOME": home, **self._variables}
            settings += [
                f"Match User {account}",
                *key_settings(self._key_filter, account, home),
                "SetEnv " + " ".join(quoted(f"{key}={value}") for key, value in variables.items()),
            ]
            if account in self.accounts:
                settings += [
                    "PasswordAuthentication yes",
                    f"PubkeyAuthentication {'yes' if self._keys_allowed else 'no'}",
                ]
        return settings

    def _create_home(self, account):
        home = self.home_of(account)
        home.mkdir(parents=True, exist_ok=True)
        if not self.accounts.get(account):
            (home / ".ssh").mkdir(mode=0o700, exist_ok=True)
            shutil.copyfile(f"{self.key}.pub", home / ".ssh" / "authorized_keys")

    def _system_path_without(self, hidden):
        folder = self.folder / "system-bin"
        folder.mkdir()
        programs = {path.name: path for part in reversed(_SYSTEM_PATH.split(":")) for path in Path(part).iterdir()}
        for name in programs.keys() - set(hidden):
            (folder / name).symlink_to(programs[name])
        return folder


def _is_index_setting(variable):
    """What pip and uv need to reach the index; their folders would lead out of the host's home."""
    return variable.startswith(_INDEX_SETTINGS) and (variable == "SSL_CERT_DIR" or not variable.endswith("_DIR"))
