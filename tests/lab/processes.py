"""Child processes that cannot outlive the test run, and ports for them."""

import atexit
import random
import socket
import subprocess

from .waiting import wait_for

_handed_out = set()


def free_port():
    """Pick below the ephemeral range, so that no client takes the port of a stopped server."""
    while True:
        port = random.SystemRandom().randrange(20000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _handed_out:
            _handed_out.add(port)
            return port


class Process:
    def __init__(self, argv, log, env=None):
        self.name = argv[0]
        self.log = log
        with open(log, "wb") as output:
            # An empty environment keeps the developer's proxies and kubeconfig away from it.
            self._child = subprocess.Popen(
                argv, env=env or {}, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        atexit.register(self.kill)

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_until(self, ready, timeout=90):
        """Wait for `ready()`, but fail at once, with the log, if the process ends."""

        def check():
            assert self._child.poll() is None, f"{self.name} ended:\n{self.output()[-3000:]}"
            return ready()

        wait_for(check, lambda: f"{self.name}:\n{self.output()[-3000:]}", timeout)

    @property
    def running(self):
        return self._child.poll() is None

    def signal(self, number):
        self._child.send_signal(number)

    def kill(self):
        self._child.kill()
        self._child.wait()
        atexit.unregister(self.kill)
