"""A real OpenSSH server on loopback with keys and settings of its own, and its client on a terminal."""

import grp
import os
import pty
import pwd
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from support.terminal import Terminal
from support.waiting import wait_until

SSHD = shutil.which("sshd", path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
SSH, KEYGEN, TMUX = map(shutil.which, ("ssh", "ssh-keygen", "tmux"))

_SERVER_CONFIG = """\
ListenAddress 127.0.0.1:{port}
HostKey "{folder}/host"
AuthorizedKeysFile "{folder}/user.pub"
PidFile none
StrictModes no
UsePAM no
AuthenticationMethods publickey
PermitUserRC no
DisableForwarding yes
SetEnv {variables}
"""
_CLIENT_CONFIG = """\
HostName 127.0.0.1
Port {port}
IdentityFile "{folder}/user"
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile "{folder}/known_hosts"
GlobalKnownHostsFile none
StrictHostKeyChecking yes
BatchMode yes
RequestTTY force
"""
# Root's sshd needs /run/sshd and records logins under /run and /var/log, so it gets empty ones of its own.
_WITH_PRIVATE_FOLDERS = [
    *("unshare", "--mount", "sh", "-c"),
    'mount -nt tmpfs tmpfs /run && mount -nt tmpfs tmpfs /var/log && mkdir -m 755 /run/sshd && exec "$@"',
    "sh",
]


class SshServer:
    """Lets the current user in, to the sandbox's environment. Use it in a `with`."""

    def __init__(self, sandbox):
        if not (SSHD and SSH and KEYGEN):
            pytest.skip("install OpenSSH's server and client to run this test")
        if Path(pwd.getpwuid(os.getuid()).pw_shell).name in ("nologin", "false"):
            pytest.skip("this user has no login shell")
        if not _may_own_a_terminal():
            pytest.skip("this system lets only root's sshd hand out a terminal")
        wrapper = _WITH_PRIVATE_FOLDERS if os.getuid() == 0 else []
        if subprocess.run(["sh", "-c", shlex.join([*wrapper, "true"])], capture_output=True).returncode:
            pytest.skip("this system lets root mount no private /run for sshd")
        self._sandbox = sandbox
        self._folder = sandbox.root / "ssh"
        self._log = self._folder / "log"
        self._write_settings()
        with self._log.open("w") as log:
            self._process = subprocess.Popen(
                [*wrapper, SSHD, "-D", "-e", "-f", self._folder / "sshd_config"],
                stdin=subprocess.DEVNULL,
                stderr=log,
            )

    def __enter__(self):
        wait_until(self._is_listening, "sshd to listen")
        return self

    def __exit__(self, *_):
        self._process.terminate()
        self._process.wait()

    def log_in(self, *command):
        """A terminal of 80x24 whose process is the client, running `command` at the far end."""
        remote = f"cd {shlex.quote(str(self._sandbox.cwd))} && exec {shlex.join(map(str, command))}"
        client = [SSH, "-F", str(self._folder / "ssh_config"), "sandbox", remote]
        return Terminal(client, self._sandbox.env, self._sandbox.cwd)

    def _is_listening(self):
        assert self._process.poll() is None, self._log.read_text()
        return "Server listening" in self._log.read_text()

    def _write_settings(self):
        folder, port = self._folder, _free_port()
        folder.mkdir()
        for key in ("host", "user"):
            subprocess.run([KEYGEN, "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        variables = " ".join(f'"{name}={value}"' for name, value in self._sandbox.env.items())
        (folder / "sshd_config").write_text(
            _SERVER_CONFIG.format(folder=folder, port=port, variables=variables)
        )
        (folder / "ssh_config").write_text(_CLIENT_CONFIG.format(folder=folder, port=port))
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")


def _may_own_a_terminal():
    """sshd gives a new terminal to the group tty, which some containers leave to root."""
    ends = pty.openpty()
    group = os.fstat(ends[1]).st_gid
    for end in ends:
        os.close(end)
    ttys = [entry.gr_gid for entry in grp.getgrall() if entry.gr_name == "tty"]
    return os.getuid() == 0 or all(tty in (group, *os.getgroups()) for tty in ttys)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]
