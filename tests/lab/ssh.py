"""A real sshd on loopback, with keys that last for one test."""

import os
import shlex
import subprocess

from . import programs
from .processes import Process, free_port


class Sshd:
    def __init__(self, folder):
        self._folder = folder
        self._port = free_port()

    def __enter__(self):
        self._folder.mkdir()
        for name in ("host", "user"):
            keygen = [programs.find("ssh-keygen"), "-q", "-t", "ed25519", "-N", ""]
            subprocess.run([*keygen, "-f", self._folder / name], check=True)
        if os.geteuid() == 0:
            # As root it refuses to start without this, which its service would have made.
            os.makedirs("/run/sshd", exist_ok=True)
        settings = {
            "ListenAddress": f"127.0.0.1:{self._port}",
            "HostKey": self._folder / "host",
            "AuthorizedKeysFile": self._folder / "user.pub",
            "AuthenticationMethods": "publickey",
            "PidFile": "none",
            "StrictModes": "no",
            "UsePAM": "yes" if os.geteuid() == 0 else "no",
        }
        argv = [programs.find("sshd"), "-D", "-e", "-f", "/dev/null", *_options(settings)]
        self._process = Process(argv, self._folder / "log")
        self._process.wait_until(lambda: "Server listening" in self._process.output())
        return self

    def __exit__(self, *_):
        self._process.kill()

    def client(self, command):
        """The ssh command line that runs `command` there, on a terminal."""
        settings = {
            "Port": self._port,
            "IdentityFile": self._folder / "user",
            "IdentitiesOnly": "yes",
            "UserKnownHostsFile": self._folder / "known",
            "StrictHostKeyChecking": "accept-new",
        }
        ssh = [programs.find("ssh"), "-t", "-F", "/dev/null", *_options(settings)]
        return [*ssh, "127.0.0.1", shlex.join(map(str, command))]


def _options(settings):
    return [f"-o{name}={value}" for name, value in settings.items()]
