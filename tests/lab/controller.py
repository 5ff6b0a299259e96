"""The system-upgrade-controller: the real binary if $SUC_BIN names one, else the stand-in.

`legacy` means v0.14, which makes Jobs at every sync of a Plan. From v0.15 they are made once per
resourceVersion. $SUC_LEGACY=1 makes that the stand-in's default.
"""

import functools
import os
import subprocess
from dataclasses import dataclass, replace

import pytest

from .objects import NAMESPACE
from .plan_jobs import CONTROLLER, KUBECTL_IMAGE
from .processes import Process
from .stand_in import StandIn


@dataclass(frozen=True)
class Settings:
    legacy: bool
    namespace: str = NAMESPACE
    # Each further attempt would cost ten seconds or more of the Job controller's back-off.
    backoff_limit: int = 0
    deadline: int = 600
    ttl: int = 900


@functools.cache
def _is_legacy(binary):
    # A build from source reports no version, but v0.14.2 lacks this flag.
    usage = subprocess.run([binary, "--help"], capture_output=True, text=True).stdout
    return "--leader-elect" not in usage


class Controller:
    def __init__(self, cluster):
        self.binary = os.environ.get("SUC_BIN") or None
        legacy = _is_legacy(self.binary) if self.binary else os.environ.get("SUC_LEGACY") == "1"
        self.settings = Settings(legacy)
        self._cluster = cluster
        self._stop = None

    def start(self, **changes):
        """Start, or restart, with changed Settings. Skips if the binary is the other version."""
        self.stop()
        self.settings = replace(self.settings, **changes)
        if self.binary and self.settings.legacy != _is_legacy(self.binary):
            pytest.skip("$SUC_BIN is not the controller version that this test is about")
        self._cluster.add_namespace(self.settings.namespace)
        if self.binary:
            self._start_binary()
        else:
            self._stop = StandIn(self._cluster, self.settings).stop

    def stop(self):
        stop, self._stop = self._stop, None
        if stop:
            stop()

    def _start_binary(self):
        options = {
            "CONTROLLER_KUBE_CONFIG": self._cluster.lab_kubeconfig,
            "CONTROLLER_NAME": CONTROLLER,
            "CONTROLLER_NAMESPACE": self.settings.namespace,
            "CONTROLLER_NODE_NAME": "lab",
            "JOB_ACTIVE_DEADLINE_SECONDS": self.settings.deadline,
            "JOB_BACKOFF_LIMIT": self.settings.backoff_limit,
            "JOB_KUBECTL_IMAGE": KUBECTL_IMAGE,
            "JOB_KUBECTL_IMAGE_WINDOWS": KUBECTL_IMAGE,
            "JOB_TTL_SECONDS_AFTER_FINISH": self.settings.ttl,
        }
        env = {f"SYSTEM_UPGRADE_{name}": str(value) for name, value in options.items()}
        process = Process([self.binary], self._cluster.folder / "controller.log", env)
        self._stop = process.kill
        process.wait_until(lambda: "Kind=Plan controller" in process.output())
